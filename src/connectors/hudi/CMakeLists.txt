add_subdirectory(table)
add_subdirectory(sync)
add_subdirectory(source)
add_subdirectory(sink)
add_subdirectory(catalog)

inlet_module(hudi SOURCES hudi_connector.cc USES hudi_sink hudi_source)
