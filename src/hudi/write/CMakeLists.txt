inlet_module(hudi_write SOURCES USES hudi_read)
