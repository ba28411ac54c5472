package inlet.flink;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * The Flink job that hosts one of Inlet's. docs/internals/cluster.md has its picture.
 *
 * <p>Arguments: the job's id; "shuffle" if tasks exchange rows or notes, else "forward"; its name.
 */
public final class InletJob {
  private static final String TOGETHER = "inlet";
  private static final int MOST_TASKS = 1024;

  private InletJob() {}

  public static void main(String[] arguments) throws Exception {
    StreamExecutionEnvironment environment =
        StreamExecutionEnvironment.getExecutionEnvironment(requiredSettings());
    environment.setRuntimeMode(RuntimeExecutionMode.STREAMING);
    environment.setMaxParallelism(MOST_TASKS);
    // A frame is a whole batch, or a message that a commit waits for.
    environment.setBufferTimeout(0);

    DataStream<byte[]> frames =
        environment
            .fromSource(new TaskSource(arguments[0]), WatermarkStrategy.noWatermarks(),
                        "Inlet task", PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO)
            .uid("inlet-task");
    frames.getTransformation().setCoLocationGroupKey(TOGETHER);
    DataStream<byte[]> reports = frames;
    if (arguments[1].equals("shuffle")) {
      DataStream<byte[]> rows =
          frames.filter(frame -> Frames.kind(frame) == Frames.TO_PEER)
              .name("rows")
              .partitionCustom((Integer task, int tasks) -> task, Frames::address);
      besideTasks(rows, new PeerSink(), "Inlet shuffle", frames.getParallelism());
      reports = frames.filter(frame -> Frames.kind(frame) != Frames.TO_PEER).name("reports");
    }
    besideTasks(reports.global(), new CoordinatorSink(), "Inlet committer", 1);
    environment.execute(arguments[2]);
  }

  /** Puts each of the sink's subtasks in the JVM of the task with the same index. */
  private static void besideTasks(DataStream<byte[]> input, Sink<byte[]> sink, String name,
                                  int parallelism) {
    // Flink renames the co-location group of a sink, so a step before it holds the key.
    DataStream<byte[]> placed = input.map(frame -> frame).name(name).setParallelism(parallelism);
    placed.getTransformation().setCoLocationGroupKey(TOGETHER);
    placed.sinkTo(sink).name("worker").setParallelism(parallelism);
  }

  private static Configuration requiredSettings() {
    return new Configuration()
        .set(PipelineOptions.OBJECT_REUSE, true)
        .set(PipelineOptions.OPERATOR_CHAINING, true)
        // Frames in flight belong to workers that do not survive a restart.
        .set(CheckpointingOptions.ENABLE_UNALIGNED, false)
        // After a restart every task must run again, even one that had been told of the end.
        .set(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH, false)
        // No row depends on a checkpoint of Flink's.
        .set(CheckpointingOptions.TOLERABLE_FAILURE_NUMBER, Integer.MAX_VALUE);
  }
}
