inlet_module(hudi_source SOURCES USES hudi_table)
