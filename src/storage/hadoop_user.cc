#include "storage/hadoop_user.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "base/environment.h"

namespace inlet {

std::string HadoopUser() {
  if (auto name = FindEnvironment("HADOOP_USER_NAME")) return *name;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : FindEnvironment("USER").value_or("inlet");
}

}  // namespace inlet
