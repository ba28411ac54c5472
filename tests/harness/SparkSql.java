import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.to_json;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Answers each line {"query", "settings"} with a line {"rows"} or {"error"}, until input ends. */
public final class SparkSql {
  private static final Map<String, String> JSON_OPTIONS =
      Map.of(
          "ignoreNullFields", "false",
          "timestampFormat", "yyyy-MM-dd HH:mm:ss.SSSSSS",
          "timestampNTZFormat", "yyyy-MM-dd HH:mm:ss.SSSSSS");

  public static void main(String[] args) throws Exception {
    PrintStream replies = System.out;
    System.setOut(System.err);
    SparkSession spark = SparkSession.builder().enableHiveSupport().getOrCreate();
    ObjectMapper json = new ObjectMapper();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = requests.readLine()) != null; ) {
      Map<String, Object> reply;
      try {
        reply = Map.of("rows", run(spark, json.readTree(line)));
      } catch (Exception | LinkageError failure) {
        failure.printStackTrace();
        reply = Map.of("error", failure.toString());
      }
      replies.println(json.writeValueAsString(reply));
      replies.flush();
    }
    System.exit(0);
  }

  private static List<String> run(SparkSession spark, JsonNode request) {
    request
        .get("settings")
        .fields()
        .forEachRemaining(s -> spark.conf().set(s.getKey(), s.getValue().asText()));
    spark.sessionState().catalog().invalidateAllCachedTables();
    Dataset<Row> result = spark.sql(request.get("query").asText());
    if (result.columns().length == 0) {
      return List.of();
    }
    return result.select(to_json(struct("*"), JSON_OPTIONS)).as(Encoders.STRING()).collectAsList();
  }
}
