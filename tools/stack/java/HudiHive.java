import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Timestamp;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.ql.exec.Utilities;
import org.apache.hadoop.hive.ql.exec.mr.ExecMapper;
import org.apache.hadoop.hive.ql.io.IOContextMap;
import org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat;
import org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe;
import org.apache.hadoop.hive.ql.plan.MapredWork;
import org.apache.hadoop.hive.ql.plan.PartitionDesc;
import org.apache.hadoop.hive.ql.plan.TableDesc;
import org.apache.hadoop.hive.serde2.objectinspector.ListObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.MapObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.InputFormat;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Scans a table as Hive 2.3 does for SELECT *: as its fetch task, or with "combine" as a map task
 * under HoodieCombineHiveInputFormat. Serves {"format", "combine", "properties"} with either
 * "partitions", each location's values by column, or a "path" to search for them. Argument: the
 * port.
 */
public final class HudiHive {
  private static final String COMBINE = "org.apache.hudi.hadoop.hive.HoodieCombineHiveInputFormat";
  private static final DateTimeFormatter TIMESTAMP =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSSSSS");

  private final JobConf job = new JobConf();
  private final ParquetHiveSerDe serde = new ParquetHiveSerDe();
  private final Properties properties = new Properties();
  private final Map<Path, JsonNode> partitions = new LinkedHashMap<>();
  private final List<Map<String, Object>> rows = new ArrayList<>();
  private final TableDesc table;

  public static void main(String[] args) throws Exception {
    JsonServer.serve(
        args[0],
        request -> {
          HudiHive scan = new HudiHive(request);
          return request.get("combine").asBoolean() ? scan.combined() : scan.fetched();
        });
  }

  private HudiHive(JsonNode request) throws Exception {
    request
        .get("properties")
        .fields()
        .forEachRemaining(entry -> properties.put(entry.getKey(), entry.getValue().asText()));
    properties.put("serialization.lib", ParquetHiveSerDe.class.getName());
    var format = Class.forName(request.get("format").asText()).asSubclass(InputFormat.class);
    table = new TableDesc(format, MapredParquetOutputFormat.class, properties);
    serde.initialize(job, properties);
    Utilities.copyTableJobPropertiesToConf(table, job);
    String columns = properties.getProperty("columns");
    job.set("hive.io.file.read.all.columns", "false");
    job.set("hive.io.file.readcolumn.names", columns);
    job.set(
        "hive.io.file.readcolumn.ids",
        IntStream.range(0, columns.split(",").length)
            .mapToObj(String::valueOf)
            .collect(Collectors.joining(",")));
    if (request.has("path")) {
      findPartitions(new Path(request.get("path").asText()));
    }
    request
        .path("partitions")
        .fields()
        .forEachRemaining(entry -> partitions.put(new Path(entry.getKey()), entry.getValue()));
  }

  private void findPartitions(Path folder) throws IOException {
    for (FileStatus entry : folder.getFileSystem(job).listStatus(folder)) {
      String name = entry.getPath().getName();
      if (name.equals(".hoodie_partition_metadata")) {
        partitions.put(entry.getPath().getParent(), JsonServer.JSON.createObjectNode());
      } else if (entry.isDirectory() && !name.equals(".hoodie")) {
        findPartitions(entry.getPath());
      }
    }
  }

  private List<?> fetched() throws Exception {
    for (Path partition : partitions.keySet()) {
      FileInputFormat.setInputPaths(job, partition);
      scan(table.getInputFileFormatClass(), partition);
    }
    return rows;
  }

  private List<?> combined() throws Exception {
    if (partitions.isEmpty()) {
      return rows;
    }
    MapredWork plan = new MapredWork();
    for (Path partition : partitions.keySet()) {
      plan.getMapWork().addPathToAlias(partition, "t");
      LinkedHashMap<String, String> values = new LinkedHashMap<>();
      partitions
          .get(partition)
          .fields()
          .forEachRemaining(entry -> values.put(entry.getKey(), entry.getValue().asText()));
      plan.getMapWork().addPathToPartitionInfo(partition, new PartitionDesc(table, values));
    }
    job.set("mapred.mapper.class", ExecMapper.class.getName());
    job.set("mapreduce.input.fileinputformat.split.maxsize", "256000000");
    job.setBoolean(Utilities.HAS_MAP_WORK, true);
    Utilities.setMapRedWork(job, plan, new Path(Files.createTempDirectory("plan").toUri()));
    FileInputFormat.setInputPaths(job, partitions.keySet().toArray(Path[]::new));
    scan(Class.forName(COMBINE), null);
    return rows;
  }

  /** Without a partition, the reader tells which file each row is from. */
  @SuppressWarnings("unchecked")
  private void scan(Class<?> formatClass, Path partition) throws Exception {
    var format = (InputFormat<Object, Writable>) ReflectionUtils.newInstance(formatClass, job);
    for (InputSplit split : format.getSplits(job, 1)) {
      JobConf task = new JobConf(job);
      RecordReader<Object, Writable> reader = format.getRecordReader(split, task, Reporter.NULL);
      Object key = reader.createKey();
      Writable value = reader.createValue();
      while (reader.next(key, value)) {
        var row = (Map<String, Object>) plain(serde.deserialize(value), serde.getObjectInspector());
        Path folder =
            partition != null ? partition : IOContextMap.get(task).getInputPath().getParent();
        partitions.get(folder).fields().forEachRemaining(e -> row.put(e.getKey(), e.getValue()));
        rows.add(row);
      }
      reader.close();
    }
  }

  /** The value as something that Jackson writes the way Spark's to_json does. */
  private static Object plain(Object value, ObjectInspector type) {
    if (value == null) {
      return null;
    }
    if (type instanceof StructObjectInspector struct) {
      Map<String, Object> fields = new LinkedHashMap<>();
      for (var field : struct.getAllStructFieldRefs()) {
        Object member = struct.getStructFieldData(value, field);
        fields.put(field.getFieldName(), plain(member, field.getFieldObjectInspector()));
      }
      return fields;
    }
    if (type instanceof ListObjectInspector list) {
      ObjectInspector element = list.getListElementObjectInspector();
      List<?> items = list.getList(value);
      return items == null ? null : items.stream().map(item -> plain(item, element)).toList();
    }
    if (type instanceof MapObjectInspector map) {
      Map<?, ?> stored = map.getMap(value);
      if (stored == null) {
        return null;
      }
      Map<String, Object> entries = new LinkedHashMap<>();
      stored.forEach(
          (key, item) ->
              entries.put(
                  String.valueOf(plain(key, map.getMapKeyObjectInspector())),
                  plain(item, map.getMapValueObjectInspector())));
      return entries;
    }
    Object scalar = ((PrimitiveObjectInspector) type).getPrimitiveJavaObject(value);
    if (scalar instanceof Timestamp timestamp) {
      return TIMESTAMP.format(timestamp.toLocalDateTime());
    }
    if (scalar instanceof HiveDecimal decimal) {
      return decimal.doubleValue();
    }
    return scalar instanceof java.sql.Date ? scalar.toString() : scalar;
  }
}
