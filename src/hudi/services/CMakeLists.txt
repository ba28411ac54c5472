inlet_module(hudi_services SOURCES USES hudi_files hudi_timeline)
