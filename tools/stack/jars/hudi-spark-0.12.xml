<?xml version="1.0" encoding="UTF-8"?>
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>inlet.stack</groupId>
  <artifactId>hudi-spark-0.12</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <description>Hudi's bundle for the Spark of spark-3.1.xml.</description>
  <dependencies>
    <dependency>
      <groupId>org.apache.hudi</groupId>
      <artifactId>hudi-spark3.1-bundle_2.12</artifactId>
      <version>0.12.0</version>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
