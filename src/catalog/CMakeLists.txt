pkg_check_modules(sqlite3 REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
pkg_check_modules(thrift REQUIRED IMPORTED_TARGET GLOBAL thrift)
find_program(THRIFT_COMPILER thrift REQUIRED)

# The metastore's client. It waits on the network, so optimising it would only slow the build.
set(idl ${CMAKE_CURRENT_SOURCE_DIR}/metastore/hive_metastore.thrift)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(client Metastore.cpp Metastore.h hive_metastore_types.cpp hive_metastore_types.h)
list(TRANSFORM client PREPEND ${generated}/)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${client} DEPENDS ${idl}
  COMMAND ${THRIFT_COMPILER} --gen cpp:no_skeleton -out ${generated} ${idl})
add_library(metastore_client STATIC ${client})
target_compile_options(metastore_client PRIVATE -O0 -w)
# Lint reads unity files, and is not for generated code.
set_target_properties(metastore_client PROPERTIES UNITY_BUILD OFF)
target_include_directories(metastore_client SYSTEM PUBLIC ${generated})
target_link_libraries(metastore_client PUBLIC PkgConfig::thrift)

inlet_module(catalog
  SOURCES avro_literal.cc catalog_manager.cc flink_schema.cc hive_format.cc names.cc
    normal_form.cc secret_variables.cc
    embedded/embedded_catalog.cc embedded/memory_store.cc embedded/records.cc embedded/sqlite.cc
    embedded/sqlite_store.cc embedded/store_catalog.cc
    metastore/connection.cc metastore/hive_site.cc metastore/metastore_calls.cc
    metastore/metastore_catalog.cc metastore/partition_limits.cc metastore/sasl_transport.cc
    metastore/table_codec.cc
  USES sql storage
  LIBRARIES metastore_client PkgConfig::sqlite3
  TESTS catalog_contract_test.cc secret_variables_test.cc)
add_dependencies(lint_inputs metastore_client)
