inlet_module(hudi_sync
  SOURCES hive_partitions.cc hive_record.cc hive_schema.cc hive_sync.cc sync_options.cc
  USES catalog hudi_files hudi_timeline
  LIBRARIES metastore_client)
