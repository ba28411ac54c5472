package inlet.flink;

import java.nio.charset.StandardCharsets;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Its readers drive the native tasks. Positions are in Inlet's checkpoint, which alone decides a
 * commit, so Flink's state is only the job's id: it says whose checkpoint a savepoint stands for.
 */
final class TaskSource implements Source<byte[], FrameEvent, String> {
  private static final long serialVersionUID = 1;

  private final String jobId;

  TaskSource(String jobId) {
    this.jobId = jobId;
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<byte[], FrameEvent> createReader(SourceReaderContext context)
      throws Exception {
    return new TaskReader(context);
  }

  @Override
  public SplitEnumerator<FrameEvent, String> createEnumerator(
      SplitEnumeratorContext<FrameEvent> context) {
    return new TaskEnumerator(context, jobId, jobId);
  }

  @Override
  public SplitEnumerator<FrameEvent, String> restoreEnumerator(
      SplitEnumeratorContext<FrameEvent> context, String savedId) {
    return new TaskEnumerator(context, jobId, savedId);
  }

  @Override
  public SimpleVersionedSerializer<FrameEvent> getSplitSerializer() {
    return new FrameEvent.Serializer();
  }

  @Override
  public SimpleVersionedSerializer<String> getEnumeratorCheckpointSerializer() {
    return new SimpleVersionedSerializer<String>() {
      @Override
      public int getVersion() {
        return 1;
      }

      @Override
      public byte[] serialize(String id) {
        return id.getBytes(StandardCharsets.UTF_8);
      }

      @Override
      public String deserialize(int version, byte[] bytes) {
        return new String(bytes, StandardCharsets.UTF_8);
      }
    };
  }
}
