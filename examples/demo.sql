-- Generated orders stream into an hourly Parquet table of the embedded catalog. Six hours of
-- event time pass in six seconds, and each hour commits once the watermark has left it.
SET 'execution.checkpointing.interval' = '500 ms';

CREATE TABLE orders_in (
  id INT,
  shop INT,
  amount DECIMAL(6, 2),
  placed_at AS TIMESTAMPADD(SECOND, id, TIMESTAMP '2026-03-01 09:00:00.000'),
  WATERMARK FOR placed_at AS placed_at - INTERVAL '5' SECOND
) WITH (
  'connector' = 'datagen',
  'rows-per-second' = '3600',
  'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '21599',
  'fields.shop.min' = '1', 'fields.shop.max' = '40',
  'fields.amount.min' = '1', 'fields.amount.max' = '200'
);

SET 'table.sql-dialect' = 'hive';
CREATE TABLE orders (id INT, shop INT, amount DECIMAL(6, 2))
PARTITIONED BY (dt STRING, hr STRING) STORED AS parquet TBLPROPERTIES (
  'partition.time-extractor.timestamp-pattern' = '$dt $hr:00:00',
  'sink.partition-commit.trigger' = 'partition-time',
  'sink.partition-commit.delay' = '1 h',
  'sink.partition-commit.policy.kind' = 'metastore,success-file'
);
SET 'table.sql-dialect' = 'default';

INSERT INTO orders
SELECT id, shop, amount, DATE_FORMAT(placed_at, 'yyyy-MM-dd'), DATE_FORMAT(placed_at, 'HH')
FROM orders_in;

SELECT dt, hr, COUNT(*) AS orders, SUM(amount) AS revenue
FROM orders GROUP BY dt, hr ORDER BY dt, hr;
