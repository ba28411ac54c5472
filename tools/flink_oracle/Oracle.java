import static org.apache.flink.core.execution.SavepointFormatType.CANONICAL;

import java.io.*;
import java.net.URI;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import org.apache.flink.api.common.*;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.*;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.api.*;
import org.apache.flink.types.*;
import org.apache.flink.util.*;

/**
 * Reads one request a line, as JSON, and writes its answer. All jobs share one local cluster.
 *
 * <p>The action "run" runs statements to their end, and "start" leaves the last one's job running.
 * Then "savepoint" gives the metadata of a new savepoint, and "drain" ends the job with its result.
 */
public class Oracle {
  static MiniCluster cluster;
  static JobID job;
  static FutureTask<Map<String, Object>> jobResult;

  public static void main(String[] arguments) throws Exception {
    PrintStream answers = System.out;
    System.setOut(System.err);
    Configuration shared = new Configuration();
    for (String key : List.of("rest.address", "rest.bind-address", "jobmanager.bind-host",
        "jobmanager.rpc.address", "taskmanager.bind-host", "taskmanager.host")) {
      shared.setString(key, "127.0.0.1");
    }
    shared.setString("rest.bind-port", "0");
    shared.setString("parallelism.default", "1");
    cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
        .setConfiguration(shared).setNumSlotsPerTaskManager(4).build());
    cluster.start();
    shared.setString("execution.target", "remote");
    shared.setString("rest.port", "" + cluster.getRestAddress().get().getPort());

    ObjectMapper json = new ObjectMapper();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = requests.readLine()) != null; ) {
      Map<?, ?> request = json.readValue(line, Map.class);
      answers.println(json.writeValueAsString(answer(request, new Configuration(shared))));
    }
    cluster.close();
    System.exit(0);
  }

  static Map<String, Object> answer(Map<?, ?> request, Configuration settings) {
    ((Map<?, ?>) request.get("settings")).forEach((k, v) -> settings.setString("" + k, "" + v));
    List<?> statements = (List<?>) request.get("statements");
    try {
      return switch ("" + request.get("action")) {
        case "start" -> start(statements, settings);
        case "savepoint" -> savepoint();
        case "drain" -> drain();
        default -> collect(execute(statements, settings));
      };
    } catch (Exception | AssertionError error) {
      return Map.of("error", ExceptionUtils.stringifyException(error));
    }
  }

  /** Runs the statements, and returns without waiting for the last. */
  static TableResult execute(List<?> statements, Configuration settings) throws Exception {
    TableEnvironment session = TableEnvironment.create(settings);
    TableResult result = null;
    for (Object statement : statements) {
      if (result != null) collect(result);
      result = session.executeSql("" + statement);
    }
    return result;
  }

  static Map<String, Object> start(List<?> statements, Configuration settings) throws Exception {
    if (job != null && !jobResult.isDone()) cluster.cancelJob(job);
    TableResult result = execute(statements, settings);
    job = result.getJobClient().get().getJobID();
    jobResult = new FutureTask<>(() -> collect(result));
    new Thread(jobResult).start();
    return Map.of();
  }

  static Map<String, Object> savepoint() throws Exception {
    File folder = Files.createTempDirectory("savepoint").toFile();
    try {
      String path = cluster.triggerSavepoint(job, "" + folder.toURI(), false, CANONICAL).get();
      return Map.of("metadata", Files.readAllBytes(Path.of(URI.create(path + "/_metadata"))));
    } catch (ExecutionException notRunning) {
      // Either the job has failed, or it is still starting and the caller will ask again.
      if (jobResult.isDone()) jobResult.get();
      return Map.of("metadata", "");
    } finally {
      FileUtils.deleteDirectory(folder);
    }
  }

  static Map<String, Object> drain() throws Exception {
    File folder = Files.createTempDirectory("savepoint").toFile();
    try {
      cluster.stopWithSavepoint(job, "" + folder.toURI(), true, CANONICAL).get();
      return jobResult.get();
    } finally {
      FileUtils.deleteDirectory(folder);
    }
  }

  /** Returns every change, with its kind first, and the rows that are left after the last. */
  static Map<String, Object> collect(TableResult result) throws Exception {
    List<List<Object>> rows = new ArrayList<>();
    List<List<Object>> changes = new ArrayList<>();
    try (CloseableIterator<Row> iterator = result.collect()) {
      iterator.forEachRemaining(change -> {
        List<Object> row = new ArrayList<>();
        for (int i = 0; i < change.getArity(); i++) row.add(change.getField(i));
        RowKind kind = change.getKind();
        if (kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER) rows.add(row);
        else rows.remove(row);
        List<Object> withKind = new ArrayList<>(row);
        withKind.add(0, kind.shortString());
        changes.add(withKind);
      });
    }
    return new TreeMap<>(Map.of("rows", rows, "changes", changes));
  }
}
