inlet_module(hudi_read SOURCES USES hudi_files hudi_timeline)
