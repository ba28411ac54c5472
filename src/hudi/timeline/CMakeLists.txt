inlet_module(hudi_timeline SOURCES USES formats)
