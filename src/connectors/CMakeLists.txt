inlet_module(connectors SOURCES connector.cc lookup_cache_options.cc refused_rows.cc staging_folder.cc
  USES catalog formats runtime_api)

add_subdirectory(datagen)
add_subdirectory(files)
add_subdirectory(hudi)
add_subdirectory(jdbc)
add_subdirectory(kafka)
add_subdirectory(mysql)
add_subdirectory(print)
