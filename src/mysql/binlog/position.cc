#include "mysql/binlog/position.h"

#include <tuple>

#include "base/status.h"
#include "base/text.h"

namespace inlet::mysql {

std::string FilePosition::ToString() const { return fmt::format("{}:{}", Excerpt(file), offset); }

// The number that ends a file's name gets a seventh digit after 999999.
bool FilePosition::operator<(const FilePosition& other) const {
  return std::forward_as_tuple(file.size(), file, offset) <
         std::forward_as_tuple(other.file.size(), other.file, other.offset);
}

void to_json(Json& json, const Position& position) {
  json = {{"server", position.server},
          {"file", position.file_position.file},
          {"offset", position.file_position.offset}};
  if (position.gtids) json["gtids"] = position.gtids->ToString();
  if (const std::optional<Landmark>& mark = position.landmark) {
    json["landmark"] = {
        {"file", mark->end.file}, {"offset", mark->end.offset}, {"checksum", mark->checksum}};
  }
}

void from_json(const Json& json, Position& position) {
  position = {.server = json.at("server"), .file_position = {json.at("file"), json.at("offset")}};
  if (json.contains("landmark")) {
    const Json& mark = json["landmark"];
    position.landmark = Landmark{{mark.at("file"), mark.at("offset")}, mark.at("checksum")};
  }
  if (!json.contains("gtids")) return;
  position.gtids = GtidSet::Parse(json["gtids"].get<std::string>());
  if (!position.gtids) throw Json::other_error::create(501, "not a GTID set", &json);
}

}  // namespace inlet::mysql
