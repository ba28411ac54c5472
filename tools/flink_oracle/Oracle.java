import java.io.*;
import java.util.*;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.*;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.api.*;
import org.apache.flink.types.*;
import org.apache.flink.util.*;

/** Reads one request a line, as JSON, and writes its answer. All jobs share one local cluster. */
public class Oracle {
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
    MiniCluster cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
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
    try {
      TableEnvironment session = TableEnvironment.create(settings);
      List<List<Object>> rows = List.of();
      for (Object statement : (List<?>) request.get("statements")) {
        rows = finalRows(session.executeSql("" + statement));
      }
      return Map.of("rows", rows);
    } catch (Exception | AssertionError error) {
      return Map.of("error", ExceptionUtils.stringifyException(error));
    }
  }

  static List<List<Object>> finalRows(TableResult result) throws Exception {
    List<List<Object>> rows = new ArrayList<>();
    try (CloseableIterator<Row> changes = result.collect()) {
      changes.forEachRemaining(change -> {
        List<Object> row = new ArrayList<>();
        for (int i = 0; i < change.getArity(); i++) row.add(change.getField(i));
        RowKind kind = change.getKind();
        if (kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER) rows.add(row);
        else rows.remove(row);
      });
    }
    return rows;
  }
}
