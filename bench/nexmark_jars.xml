<?xml version="1.0" encoding="UTF-8"?>
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>inlet.bench</groupId>
  <artifactId>nexmark</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <description>What Nexmark needs beyond the stack's flink.xml: RocksDB and CSV.</description>
  <properties>
    <flink.version>1.20.1</flink.version>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-statebackend-rocksdb</artifactId>
      <version>${flink.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-csv</artifactId>
      <version>${flink.version}</version>
    </dependency>
  </dependencies>
</project>
