# What the local stack, the end-to-end tests and the Python linters need.
name: inlet-tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - psutil=7.2
  # Servers. Kafka, Hive, Hadoop, Spark, Flink and Hudi are jars, listed in stack/jars/.
  - openjdk=17.0
  - maven=3.9
  - seaweedfs=4.18
  - krb5
  # Tests
  - pytest=9.1
  - pytest-timeout=2.4
  - pytest-xdist=3.8
  - websocket-client  # to drive Chromium
  - curl  # to log in to HDFS with Kerberos
  - prometheus_client  # to parse /metrics
  - pyyaml
  - pyte=0.8  # a terminal emulator, for the shell
  - fastavro=1.12
  - cramjam=2.11  # fastavro's Snappy
  - pyarrow=25.0
  - python-confluent-kafka=2.14
  - python-duckdb=1.5
  - pymysql=1.1
  - psycopg=3.2
  - cryptography  # for PyMySQL to log in, and for the tests' certificates
  - pyiceberg=0.11  # for hive_metastore, the Thrift client generated from Hive's own IDL
  - thrift=0.20
  - pip
  - pip:
      - hudi==0.5.0  # hudi-rs, a reader that shares no code with Hudi's Java
  # Linters
  - mypy=1.20
  - ruff=0.16
  - types-psutil=7.2
