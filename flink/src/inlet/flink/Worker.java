package inlet.flink;

import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An `inlet worker` process. Threads of its own wait on the pipes, so that a subtask's thread
 * waits only where Flink can interrupt it. The process ends when its input closes, which the
 * kernel sees to if this JVM dies.
 */
final class Worker implements AutoCloseable {
  /** Called on a thread of the worker. */
  interface Listener {
    void onFrame(byte[] frame) throws InterruptedException;

    void onFailure(Exception cause);
  }

  private interface Loop {
    void run() throws IOException, InterruptedException;
  }

  private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
  /** Longer than a worker gives itself once its input is closed. */
  private static final int EXIT_SECONDS = 5;
  /** The exit status of the dynamic loader. */
  private static final int CANNOT_LOAD = 127;

  private final MetricGroup metrics;
  private final Listener listener;
  private final Process process;
  private final BlockingQueue<byte[]> input = new ArrayBlockingQueue<>(4);
  private final Map<String, AtomicLong> gauges = new HashMap<>();
  private final Thread feeder;
  private final Thread reader;
  private volatile String lastLogLine = "";
  private volatile boolean isClosed;

  Worker(MetricGroup subtask, Listener listener, int tasks, String... role) throws IOException {
    this.metrics = subtask.addGroup("inlet");
    this.listener = listener;
    Path runtime = ShippedFiles.unpackRuntime();
    ProcessBuilder builder =
        new ProcessBuilder(runtime.resolve("bin/inlet").toString(), "worker",
                           "--flink-job=" + flinkJobId(subtask), "--tasks=" + tasks);
    Collections.addAll(builder.command(), role);
    builder.environment().put("LD_LIBRARY_PATH", runtime.resolve("lib/inlet/lib").toString());
    // Flink's images preload a jemalloc of their own.
    builder.environment().remove("LD_PRELOAD");
    input.add(Frames.of(Frames.JOB, 0, ShippedFiles.read(ShippedFiles.JOB)));
    try {
      process = builder.start();
    } catch (IOException refused) {
      // ENOENT, ENOEXEC and EACCES. Others, such as a lack of memory, may pass.
      if (!refused.getMessage().matches("(?s).*error=(2|8|13),.*")) throw refused;
      throw forGood(new IOException(
          refused.getMessage()
          + "; Inlet needs Linux on x86-64, and a java.io.tmpdir that allows programs"));
    }
    startThread("log", this::copyLog);
    feeder = startThread("input", this::feed);
    reader = startThread("output", this::read);
  }

  /** A failure that no restart would mend. */
  static RuntimeException forGood(Exception cause) {
    return new SuppressRestartsException(cause);
  }

  /** A source reader is told it in no other way. */
  static String flinkJobId(MetricGroup subtask) {
    return subtask.getAllVariables().get("<job_id>");
  }

  /** Any thread. Waits while the process is behind; drops the frame once that has ended. */
  void send(byte[] frame) throws InterruptedException {
    while (feeder.isAlive() && !input.offer(frame, 100, TimeUnit.MILLISECONDS)) continue;
  }

  @Override
  public void close() {
    isClosed = true;
    feeder.interrupt();
    reader.interrupt();
    // Flink interrupts a subtask to cancel it, and the coordinator should still release its lease.
    boolean wasInterrupted = Thread.interrupted();
    try {
      process.waitFor(EXIT_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException again) {
      wasInterrupted = true;
    }
    process.destroyForcibly();
    if (wasInterrupted) Thread.currentThread().interrupt();
  }

  private Thread startThread(String name, Loop loop) {
    Thread thread = new Thread(() -> {
      try {
        loop.run();
      } catch (IOException | InterruptedException ended) {
        LOG.debug("The {} of Inlet's worker has ended", name, ended);
      }
    }, "inlet-worker-" + name);
    thread.setUncaughtExceptionHandler((dead, cause) -> listener.onFailure(new IOException(cause)));
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  private void feed() throws IOException, InterruptedException {
    try (DataOutputStream pipe = new DataOutputStream(process.getOutputStream())) {
      while (true) {
        byte[] frame = input.take();
        pipe.writeInt(frame.length);
        pipe.write(frame);
        pipe.flush();
      }
    }
  }

  private void read() throws InterruptedException {
    try (DataInputStream pipe = new DataInputStream(process.getInputStream())) {
      while (!isClosed) {
        byte[] frame = new byte[pipe.readInt()];
        pipe.readFully(frame);
        if (!handle(frame)) return;
      }
    } catch (IOException ended) {
      int status = process.waitFor();
      if (isClosed) return;
      Exception exit = new IOException("Inlet's worker exited with status " + status
                                       + "; its last words: " + lastLogLine);
      listener.onFailure(status == CANNOT_LOAD ? forGood(exit) : exit);
    }
  }

  /** False after a failure. */
  private boolean handle(byte[] frame) throws InterruptedException {
    switch (Frames.kind(frame)) {
      case Frames.RESTART:
        listener.onFailure(new IOException(Frames.text(frame)));
        return false;
      case Frames.FAIL:
        listener.onFailure(forGood(new IOException(Frames.text(frame))));
        return false;
      case Frames.METRICS:
        for (String line : Frames.text(frame).split("\n")) {
          String[] words = line.split(" ");
          gauges.computeIfAbsent(words[0], this::addGauge).set(Long.parseLong(words[1]));
        }
        return true;
      default:
        listener.onFrame(frame);
        return true;
    }
  }

  private AtomicLong addGauge(String name) {
    AtomicLong value = new AtomicLong();
    metrics.gauge(name, (Gauge<Long>) value::get);
    return value;
  }

  private void copyLog() throws IOException {
    try (BufferedReader log = new BufferedReader(
             new InputStreamReader(process.getErrorStream(), StandardCharsets.UTF_8))) {
      for (String line = log.readLine(); line != null; line = log.readLine()) {
        lastLogLine = line;
        LOG.info("{}", line);
      }
    }
  }
}
