package inlet.flink;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.MetricGroup;

/** Drives one native task. Its records are that task's reports, and its rows for other tasks. */
final class TaskReader implements SourceReader<byte[], FrameEvent>, Worker.Listener {
  /** The readers in this JVM, for the sinks' subtasks that are placed beside them. */
  private static final Map<String, TaskReader> LOCAL = new ConcurrentHashMap<>();

  private final SourceReaderContext context;
  private final Worker worker;
  private final BlockingQueue<byte[]> fromWorker = new ArrayBlockingQueue<>(4);
  private final Queue<byte[]> fromCoordinator = new ConcurrentLinkedQueue<>();
  private CompletableFuture<Void> available = new CompletableFuture<>();
  private volatile Exception failure;
  private boolean hasEnded;

  TaskReader(SourceReaderContext context) throws IOException {
    this.context = context;
    worker = new Worker(context.metricGroup(), this, context.currentParallelism(),
                        "--task=" + context.getIndexOfSubtask());
    LOCAL.put(keyOf(context.metricGroup(), context.getIndexOfSubtask()), this);
  }

  static TaskReader beside(MetricGroup subtask, int index) throws IOException {
    TaskReader reader = LOCAL.get(keyOf(subtask, index));
    if (reader == null) throw new IOException("Inlet's task " + index + " is not running here");
    return reader;
  }

  private static String keyOf(MetricGroup subtask, int index) {
    return Worker.flinkJobId(subtask) + "/" + index;
  }

  /** Any thread. Waits while the worker is behind. */
  void deliver(byte[] frame) throws InterruptedException {
    worker.send(frame);
  }

  /** Any thread. Passes a frame of the coordinator on to the enumerator. */
  void relay(byte[] frame) {
    fromCoordinator.add(frame);
    wake();
  }

  @Override
  public InputStatus pollNext(ReaderOutput<byte[]> output) throws Exception {
    if (failure != null) throw failure;
    if (hasEnded) return InputStatus.END_OF_INPUT;
    while (!fromCoordinator.isEmpty()) {
      context.sendSourceEventToCoordinator(new FrameEvent(fromCoordinator.remove()));
    }
    byte[] frame = fromWorker.poll();
    if (frame == null) return InputStatus.NOTHING_AVAILABLE;
    output.collect(frame);
    return InputStatus.MORE_AVAILABLE;
  }

  @Override
  public synchronized CompletableFuture<Void> isAvailable() {
    if (failure != null || hasEnded || !fromWorker.isEmpty() || !fromCoordinator.isEmpty()) {
      return CompletableFuture.completedFuture(null);
    }
    if (available.isDone()) available = new CompletableFuture<>();
    return available;
  }

  private synchronized void wake() {
    available.complete(null);
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    byte[] frame = ((FrameEvent) event).frame;
    try {
      if (Frames.kind(frame) == Frames.END) {
        hasEnded = true;
        wake();
      } else if (Frames.kind(frame) == Frames.READY) {
        onFrame(frame);
      } else {
        deliver(frame);
      }
    } catch (InterruptedException cancelled) {
      Thread.currentThread().interrupt();
      onFailure(cancelled);
    }
  }

  @Override
  public void addSplits(List<FrameEvent> splits) {
    splits.forEach(this::handleSourceEvents);
  }

  @Override
  public void onFrame(byte[] frame) throws InterruptedException {
    fromWorker.put(frame);
    wake();
  }

  @Override
  public void onFailure(Exception cause) {
    failure = cause;
    wake();
  }

  @Override
  public List<FrameEvent> snapshotState(long checkpointId) {
    return Collections.emptyList();
  }

  @Override
  public void start() {}

  @Override
  public void notifyNoMoreSplits() {}

  @Override
  public void close() {
    LOCAL.remove(keyOf(context.metricGroup(), context.getIndexOfSubtask()), this);
    worker.close();
  }
}
