#include "runtime/sink.h"

#include "storage/uri.h"

namespace inlet {

Result<std::unique_ptr<SinkCommitter>> Sink::MakeCommitter(const Attempt&) const {
  return std::unique_ptr<SinkCommitter>();
}

std::unique_ptr<Router> Sink::MakeRouter(int) const { return nullptr; }

Result<SinkContent> Sink::Inspect(const std::string&) const {
  return Status::NotImplemented("a sink with a location must be able to inspect it");
}

std::string JobDirectory(const std::string& location, const std::string& job_id) {
  return JoinUri(JoinUri(location, "_inlet"), job_id);
}

}  // namespace inlet
