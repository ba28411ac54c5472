<?xml version="1.0" encoding="UTF-8"?>
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>inlet</groupId>
  <artifactId>inlet-flink</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <description>What the job is compiled against; the cluster provides it. `make flink` builds the jar.</description>
  <dependencies>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-streaming-java</artifactId>
      <version>1.20.1</version>
    </dependency>
  </dependencies>
</project>
