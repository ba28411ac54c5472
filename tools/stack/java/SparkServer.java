import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.to_json;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Serves {"sql", "settings"}, and for Hudi {"read": path, "options"} and {"write": path, "options",
 * "schema", "rows"}. Rows are JSON text both ways. Argument: the port.
 */
public final class SparkServer {
  private static final Map<String, String> JSON_OPTIONS =
      Map.of("ignoreNullFields", "false", "timestampFormat", "yyyy-MM-dd HH:mm:ss.SSSSSS",
             "timestampNTZFormat", "yyyy-MM-dd HH:mm:ss.SSSSSS");

  public static void main(String[] args) throws Exception {
    SparkSession spark = SparkSession.builder().enableHiveSupport().getOrCreate();
    JsonServer.serve(args[0], request -> run(spark, request));
  }

  private static List<String> run(SparkSession spark, JsonNode request) {
    spark.sessionState().catalog().invalidateAllCachedTables();
    if (request.has("sql")) {
      request.path("settings")
          .fields()
          .forEachRemaining(each -> spark.conf().set(each.getKey(), each.getValue().asText()));
      return collect(spark.sql(request.get("sql").asText()));
    }
    Map<String, String> options = new HashMap<>();
    request.get("options").fields().forEachRemaining(
        option -> options.put(option.getKey(), option.getValue().asText()));
    if (request.has("read")) {
      return collect(
          spark.read().format("hudi").options(options).load(request.get("read").asText()));
    }
    List<String> rows = new ArrayList<>();
    request.get("rows").forEach(row -> rows.add(row.asText()));
    spark.read()
        .schema(request.get("schema").asText())
        .option("mode", "FAILFAST")
        .json(spark.createDataset(rows, Encoders.STRING()))
        .write()
        .format("hudi")
        .options(options)
        .mode("append")
        .save(request.get("write").asText());
    return List.of();
  }

  private static List<String> collect(Dataset<Row> result) {
    if (result.columns().length == 0) {
      return List.of();
    }
    return result.select(to_json(struct("*"), JSON_OPTIONS)).as(Encoders.STRING()).collectAsList();
  }
}
