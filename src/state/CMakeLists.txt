find_package(RocksDB REQUIRED)

inlet_module(state
  SOURCES
    database.cc map_page.cc map_table.cc record_table.cc state_files.cc state_restore.cc
    state_store.cc time_queue.cc
  USES storage types
  LIBRARIES RocksDB::rocksdb-shared
  TESTS state_test.cc)
target_link_libraries(inlet_state PUBLIC absl::btree absl::node_hash_map absl::flat_hash_map)
