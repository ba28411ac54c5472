find_package(OpenSSL REQUIRED)
find_package(pugixml REQUIRED GLOBAL)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET GLOBAL libcurl)
# Comes with Arrow. Its own package files would add compile flags.
find_library(AWS_CORE aws-cpp-sdk-core REQUIRED)
find_library(AWS_CRT aws-crt-cpp REQUIRED)

inlet_module(storage
  SOURCES buffered_output.cc hadoop_user.cc local_storage.cc numbered_files.cc partition_path.cc
    path_limits.cc posix_file.cc site_file.cc site_file_registry.cc storage.cc storage_router.cc
    temp_file.cc uri.cc
    hdfs/failed_data_nodes.cc hdfs/hdfs_cluster.cc hdfs/hdfs_storage.cc hdfs/web_hdfs.cc
    remote/http.cc remote/remote_input.cc remote/remote_systems.cc remote/spooled_output.cc
    s3/aws_keys.cc s3/s3_bucket.cc s3/s3_client.cc s3/s3_protection.cc s3/s3_storage.cc
    s3/s3_upload.cc
  USES base security
  LIBRARIES OpenSSL::Crypto pugixml::pugixml PkgConfig::curl PkgConfig::re2 ${AWS_CORE} ${AWS_CRT}
  TESTS settings_test.cc storage_contract_test.cc)
