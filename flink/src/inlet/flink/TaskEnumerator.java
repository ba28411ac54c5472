package inlet.flink;

import java.io.IOException;
import java.util.List;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;

/**
 * Gives the tasks the splits and barriers of the coordinator, which come through the first reader,
 * since Flink's records flow only the other way. All subtasks are in one failover region, so they
 * restart together, and a new coordinator assigns every split anew.
 */
final class TaskEnumerator implements SplitEnumerator<FrameEvent, String> {
  private final SplitEnumeratorContext<FrameEvent> context;
  private final String jobId;
  private final String savedId;

  TaskEnumerator(SplitEnumeratorContext<FrameEvent> context, String jobId, String savedId) {
    this.context = context;
    this.jobId = jobId;
    this.savedId = savedId;
  }

  @Override
  public void addReader(int subtask) {
    // Not at the restore, where Flink can miss a failure and leave the job hanging.
    if (!savedId.equals(jobId)) {
      throw Worker.forGood(new IOException(
          "the savepoint is of Inlet's job " + savedId + ", and this is job " + jobId
          + ", which reads or writes other tables; leave the savepoint out"));
    }
    if (!isComplete()) return;
    byte[] ready = Frames.of(Frames.READY, context.currentParallelism(), new byte[0]);
    context.sendEventToSourceReader(0, new FrameEvent(ready));
  }

  @Override
  public void handleSourceEvent(int subtask, SourceEvent event) {
    if (!isComplete()) return; // A restart is under way.
    FrameEvent frameEvent = (FrameEvent) event;
    int address = Frames.address(frameEvent.frame);
    if (Frames.kind(frameEvent.frame) == Frames.SPLITS) {
      context.assignSplit(frameEvent, address);
    } else if (address != Frames.EVERY_TASK && Frames.kind(frameEvent.frame) != Frames.END) {
      context.sendEventToSourceReader(address, frameEvent);
    } else {
      for (int task = 0; task < context.currentParallelism(); task++) {
        context.sendEventToSourceReader(task, frameEvent);
      }
    }
  }

  private boolean isComplete() {
    return context.registeredReaders().size() == context.currentParallelism();
  }

  @Override
  public String snapshotState(long checkpointId) {
    return jobId;
  }

  @Override
  public void start() {}

  @Override
  public void handleSplitRequest(int subtask, String host) {}

  @Override
  public void addSplitsBack(List<FrameEvent> splits, int subtask) {}

  @Override
  public void close() {}
}
