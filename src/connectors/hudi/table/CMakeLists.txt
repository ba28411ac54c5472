inlet_module(hudi_table
  SOURCES class_names.cc hudi_table.cc option_checks.cc options.cc write_layout.cc
  USES connectors hudi_services hudi_sync hudi_write)
