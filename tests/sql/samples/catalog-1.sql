-- A catalog.db of format 1, as a dump. Never change it: every later build must open it.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE databases (db TEXT PRIMARY KEY, location TEXT NOT NULL, record TEXT NOT NULL);
INSERT INTO "databases" VALUES('shop','./warehouse/shop.db','{"comment":"sample","properties":{"owner":"sales"}}');
CREATE TABLE partitions (db TEXT, tbl TEXT, part TEXT, location TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (db, tbl, part));
INSERT INTO "partitions" VALUES('shop','orders','a%2Fb','./warehouse/shop.db/orders/dt=a%2Fb','{"bucket_count":0,"input_format":"org.apache.hadoop.mapred.TextInputFormat","output_format":"org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat","serde":"org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe","serde_parameters":{"field.delim":"|","serialization.format":"|"}}');
CREATE TABLE tables (db TEXT, tbl TEXT, location TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (db, tbl));
INSERT INTO "tables" VALUES('shop','orders','./warehouse/shop.db/orders','{"external":true,"options":{"connector":"hive","sink.partition-commit.delay":"1 h"},"schema":{"comment":"订单","partition.keys.0.name":"dt","schema.0.comment":"the key","schema.0.data-type":"BIGINT","schema.0.name":"id","schema.1.data-type":"DECIMAL(10, 2)","schema.1.name":"price","schema.2.data-type":"VARCHAR(2147483647)","schema.2.name":"dt"},"storage":{"bucket_count":0,"input_format":"org.apache.hadoop.mapred.TextInputFormat","output_format":"org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat","serde":"org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe","serde_parameters":{"field.delim":"|","serialization.format":"|"}}}');
COMMIT;
