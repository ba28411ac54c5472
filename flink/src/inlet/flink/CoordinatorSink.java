package inlet.flink;

import java.io.IOException;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/** Drives the native coordinator, which takes in the reports of all tasks. It has one subtask. */
final class CoordinatorSink extends FrameSink {
  private static final long serialVersionUID = 1;

  @Override
  public SinkWriter<byte[]> createWriter(WriterInitContext subtask) {
    return new Writer(subtask);
  }

  private static final class Writer implements SinkWriter<byte[]>, Worker.Listener {
    private final WriterInitContext subtask;
    private TaskReader firstTask;
    private Worker coordinator;

    Writer(WriterInitContext subtask) {
      this.subtask = subtask;
    }

    @Override
    public void write(byte[] frame, Context context) throws IOException, InterruptedException {
      if (Frames.kind(frame) == Frames.READY) {
        firstTask = TaskReader.beside(subtask.metricGroup(), 0);
        coordinator = new Worker(subtask.metricGroup(), this, Frames.address(frame));
      } else {
        coordinator.send(frame);
      }
    }

    @Override
    public void onFrame(byte[] frame) {
      firstTask.relay(frame);
    }

    @Override
    public void onFailure(Exception cause) {
      firstTask.onFailure(cause);
    }

    @Override
    public void flush(boolean endOfInput) {}

    @Override
    public void close() {
      if (coordinator != null) coordinator.close();
    }
  }
}
