<?xml version="1.0" encoding="UTF-8"?>
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>inlet.stack</groupId>
  <artifactId>spark-3.1</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <description>The newest Spark that Hudi 0.10 runs on.</description>
  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-hive_2.12</artifactId>
      <version>3.1.2</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-avro_2.12</artifactId>
      <version>3.1.2</version>
    </dependency>
    <!-- The Scala that Spark 3.1 ships cannot deserialise a lambda on Java 17. -->
    <dependency>
      <groupId>org.scala-lang</groupId>
      <artifactId>scala-library</artifactId>
      <version>2.12.18</version>
    </dependency>
  </dependencies>
</project>
