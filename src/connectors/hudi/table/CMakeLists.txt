inlet_module(hudi_table SOURCES USES connectors hudi_services hudi_write)
