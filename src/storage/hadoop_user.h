#pragma once

#include <string>

namespace inlet {

/// Returns the user that HDFS and the metastore are told: HADOOP_USER_NAME, else the login name.
std::string HadoopUser();

}  // namespace inlet
