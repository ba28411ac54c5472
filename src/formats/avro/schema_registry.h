#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "formats/avro/avro_schema.h"
#include "storage/remote/http.h"

namespace inlet {

/// A SchemaRegistry is a client of Confluent's schema registry. Only an error that IsInvalid is a
/// message's fault. It is thread-safe.
class SchemaRegistry {
 public:
  /// The URLs are tried in turn, and hold no secret. `authorization` is that header's value, or "".
  SchemaRegistry(std::vector<std::string> urls, std::string authorization)
      : urls_(std::move(urls)), authorization_(std::move(authorization)) {}

  Result<std::shared_ptr<const AvroSchema>> Fetch(uint32_t id);
  /// Registers the schema, unless it is known, and returns its id.
  Result<uint32_t> Register(const std::string& subject, const std::string& schema);

 private:
  /// Appends the schemas that the one at `path` refers to, and then that one.
  Status FetchTexts(const std::string& path, std::set<std::string>* seen,
                    std::vector<std::string>* texts);
  /// Sends a GET, or a POST if there is a body.
  Result<Json> Call(const std::string& path, const std::string& body);

  std::vector<std::string> urls_;
  std::string authorization_;
  HttpClient client_;
};

}  // namespace inlet
