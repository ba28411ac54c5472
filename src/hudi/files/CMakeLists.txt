inlet_module(hudi_files SOURCES USES formats)
