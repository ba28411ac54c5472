#include "storage/hdfs/failed_data_nodes.h"

#include <fmt/ranges.h>
#include <netdb.h>

#include <memory>
#include <ranges>
#include <vector>

namespace inlet {
namespace {

/// By default, a NameNode takes a silent DataNode for dead after this long.
constexpr std::chrono::seconds kExclusionTime{630};

// A NameNode redirects to a DataNode's name, but finds the one to exclude by its IPv4 address.
std::vector<std::string> NameAndAddresses(const std::string& host) {
  std::vector<std::string> names = {host};
  const addrinfo hints{.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &first) != 0) return names;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  for (const addrinfo* found = first; found != nullptr; found = found->ai_next) {
    char address[NI_MAXHOST];
    if (getnameinfo(found->ai_addr, found->ai_addrlen, address, sizeof address, nullptr, 0,
                    NI_NUMERICHOST) == 0) {
      names.emplace_back(address);
    }
  }
  return names;
}

}  // namespace

void FailedDataNodes::Add(const std::string& host) {
  // The NameNode would read the colons of an IPv6 address as the start of a port.
  if (host.find(':') != std::string::npos) return;
  const std::vector<std::string> names = NameAndAddresses(host);
  const MutexLock lock(mutex_);
  for (const std::string& name : names) failures_[name] = std::chrono::steady_clock::now();
}

void FailedDataNodes::Clear() {
  const MutexLock lock(mutex_);
  failures_.clear();
}

std::string FailedDataNodes::Exclusions() {
  const auto oldest = std::chrono::steady_clock::now() - kExclusionTime;
  const MutexLock lock(mutex_);
  std::erase_if(failures_, [&](const auto& failure) { return failure.second < oldest; });
  return fmt::to_string(fmt::join(failures_ | std::views::keys, ","));
}

}  // namespace inlet
