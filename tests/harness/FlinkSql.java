import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/** Runs the statements of one JSON file, and writes the rows of each, as text, to another. */
public final class FlinkSql {
  public static void main(String[] args) throws Exception {
    ObjectMapper json = new ObjectMapper();
    TableEnvironment flink = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
    List<List<String[]>> answers = new ArrayList<>();
    for (String statement : json.readValue(new File(args[0]), String[].class)) {
      List<String[]> rows = new ArrayList<>();
      for (var result = flink.executeSql(statement).collect(); result.hasNext(); ) {
        var row = result.next();
        String[] cells = new String[row.getArity()];
        for (int i = 0; i < cells.length; i++) {
          cells[i] = row.getField(i) == null ? null : row.getField(i).toString();
        }
        rows.add(cells);
      }
      answers.add(rows);
    }
    json.writeValue(new File(args[1]), answers);
    System.exit(0);
  }
}
