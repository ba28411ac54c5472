inlet_module(hudi_catalog
  SOURCES catalog_table.cc dfs_catalog.cc hms_catalog.cc hms_table.cc hudi_catalogs.cc
    synced_view.cc
  USES hudi_table hudi_sync
  LIBRARIES metastore_client)
