import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.util.StringUtils;

/**
 * Runs {"statements", "settings", "limit", "seconds"} in a new session, and gives the rows of the
 * last statement as text. Argument: a port to serve, or the file of one request, whose reply goes
 * beside it. With "drain", a job is stopped into that directory once it exists.
 */
public final class HudiFlink {
  private static final Map<String, String> LOOPBACK =
      Map.of(
          "rest.bind-address", "127.0.0.1",
          "jobmanager.bind-host", "127.0.0.1",
          "taskmanager.bind-host", "127.0.0.1");

  public static void main(String[] args) throws Exception {
    if (args[0].matches("\\d+")) {
      JsonServer.serve(args[0], HudiFlink::run);
    }
    try {
      List<?> rows = run(JsonServer.JSON.readTree(new File(args[0])));
      JsonServer.JSON.writeValue(new File(args[0] + ".reply"), rows);
    } catch (Exception failure) {
      failure.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  private static List<?> run(JsonNode request) throws Exception {
    Configuration settings = Configuration.fromMap(LOOPBACK);
    request
        .get("settings")
        .fields()
        .forEachRemaining(entry -> settings.setString(entry.getKey(), entry.getValue().asText()));
    TableEnvironment flink = TableEnvironment.create(settings);
    long seconds = request.get("seconds").asLong();
    List<?> rows = List.of();
    for (JsonNode statement : request.get("statements")) {
      TableResult result = flink.executeSql(statement.asText());
      // A job that hangs must not hold up the requests after it.
      CompletableFuture.delayedExecutor(seconds, TimeUnit.SECONDS).execute(() -> cancel(result));
      if (request.has("drain") && result.getJobClient().isPresent()) {
        drain(result.getJobClient().get(), new File(request.get("drain").asText()));
        return rows;
      }
      rows = collect(result, request.path("limit").asInt(Integer.MAX_VALUE));
    }
    return rows;
  }

  private static List<?> collect(TableResult result, int limit) throws Exception {
    List<String> names = result.getResolvedSchema().getColumnNames();
    List<Map<String, String>> rows = new ArrayList<>();
    for (var iterator = result.collect(); rows.size() < limit && iterator.hasNext(); ) {
      Row row = iterator.next();
      Map<String, String> cells = new LinkedHashMap<>();
      cells.put("_kind", row.getKind().shortString());
      for (int i = 0; i < names.size(); i++) {
        Object value = row.getField(i);
        cells.put(names.get(i), value == null ? null : StringUtils.arrayAwareToString(value));
      }
      rows.add(cells);
    }
    cancel(result);
    return rows;
  }

  private static void drain(JobClient job, File directory) throws Exception {
    while (!directory.exists()) {
      Thread.sleep(50);
    }
    job.stopWithSavepoint(true, directory.toURI().toString(), SavepointFormatType.CANONICAL).get();
  }

  private static void cancel(TableResult result) {
    try {
      result.getJobClient().ifPresent(JobClient::cancel);
    } catch (IllegalStateException alreadyEnded) {
      // Its cluster is gone, which is the usual case.
    }
  }
}
