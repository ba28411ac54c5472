inlet_module(hudi_sink SOURCES USES hudi_table hudi_sync)
