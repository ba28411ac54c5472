inlet_module(hudi_sync SOURCES USES catalog hudi_files hudi_timeline)
