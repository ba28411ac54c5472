<?xml version="1.0" encoding="UTF-8"?>
<project>
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>inlet.stack</groupId>
    <artifactId>hadoop-client</artifactId>
    <version>0</version>
    <relativePath>hadoop-client.xml</relativePath>
  </parent>
  <artifactId>spark</artifactId>
  <packaging>pom</packaging>
  <description>Spark, whose jars also hold a Hive 2.3 metastore.</description>
  <dependencies>
    <!-- RocksDB is large, and only for streaming state and the history server. -->
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-hive_2.12</artifactId>
      <version>3.5.10</version>
      <exclusions>
        <exclusion><groupId>org.rocksdb</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
