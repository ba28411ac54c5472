inlet_module(hudi_services
  SOURCES
    archive.cc history.cc metadata_table.cc plans.cc publication.cc record_schemas.cc
    recovery.cc rollback.cc staging.cc table_services.cc
  USES hudi_files hudi_timeline
  TESTS plans_test.cc recovery_test.cc table_services_test.cc)
