inlet_module(hudi_catalog SOURCES USES hudi_table hudi_sync)
