package inlet.flink;

import java.io.IOException;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/** The far end of the shuffle: gives other tasks' Arrow batches to the task beside it. */
final class PeerSink extends FrameSink {
  private static final long serialVersionUID = 1;

  @Override
  public SinkWriter<byte[]> createWriter(WriterInitContext subtask) {
    return new SinkWriter<byte[]>() {
      private TaskReader task;

      @Override
      public void write(byte[] frame, Context context) throws IOException, InterruptedException {
        // No rows are sent before every task has started.
        if (task == null) task = TaskReader.beside(subtask.metricGroup(), Frames.address(frame));
        task.deliver(frame);
      }

      @Override
      public void flush(boolean endOfInput) {}

      @Override
      public void close() {}
    };
  }
}
