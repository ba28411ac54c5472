find_package(pugixml REQUIRED GLOBAL)

inlet_module(storage
  SOURCES buffered_output.cc local_storage.cc posix_file.cc site_file.cc storage.cc
    storage_router.cc uri.cc
  USES base
  LIBRARIES pugixml::pugixml)
