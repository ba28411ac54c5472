<?xml version="1.0" encoding="UTF-8"?>
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>inlet.stack</groupId>
  <artifactId>hudi-hive-0.10</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <description>Hudi's input formats, for the Hive 2.3 in spark-3.1.xml.</description>
  <dependencies>
    <dependency>
      <groupId>org.apache.hudi</groupId>
      <artifactId>hudi-hadoop-mr-bundle</artifactId>
      <version>0.10.1</version>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
