package inlet.flink;

import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/** A sink that hands frames to a worker, and keeps none. */
abstract class FrameSink implements Sink<byte[]> {
  private static final long serialVersionUID = 1;

  @Override public abstract SinkWriter<byte[]> createWriter(WriterInitContext context);

  /** Flink 1.20 wants it declared, and calls only the other. */
  @Override
  @SuppressWarnings("deprecation")
  public final SinkWriter<byte[]> createWriter(InitContext context) {
    throw new UnsupportedOperationException("Inlet needs Flink 1.20");
  }
}
