#include "runtime/commit/checkpoint.h"

#include <zlib.h>

#include <algorithm>

#include "base/text.h"
#include "runtime/commit/split_json.h"

namespace inlet {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedSink, state, watermark, has_rows, has_files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checkpoint, number, series, epoch, time, statement_digest,
                                   finished, published, sources, sinks)

namespace {

constexpr std::string_view kMagic = "inlet-checkpoint";
constexpr int64_t kVersion = 1;

std::string Checksum(std::string_view body) {
  return fmt::format("{:08x}",
                     crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

}  // namespace

bool Checkpoint::HasRows() const {
  return std::ranges::any_of(sinks, [](const auto& sink) { return sink.second.has_rows; });
}

bool Checkpoint::SameProgress(const Checkpoint& other) const {
  return finished == other.finished && Json(sources) == Json(other.sources) &&
         Json(sinks) == Json(other.sinks);
}

Result<std::string> EncodeCheckpoint(const Checkpoint& checkpoint) {
  ARROW_ASSIGN_OR_RAISE(const std::string body, ToJsonText(checkpoint));
  return fmt::format("{} {} {}\n{}", kMagic, kVersion, Checksum(body), body);
}

Result<Checkpoint> DecodeCheckpoint(std::string_view bytes) {
  const size_t line_end = bytes.substr(0, 64).find('\n');
  if (line_end == std::string_view::npos) return Error("it has no header");
  const std::vector<std::string> header = SplitText(bytes.substr(0, line_end), ' ');
  if (header.size() < 2 || header[0] != kMagic) return Error("it has no header");
  if (ParseInteger(header[1]) != kVersion) {
    return Error("its format has version {}, and this release reads {}; a newer Inlet may read it",
                 Excerpt(header[1]), kVersion);
  }
  const std::string_view body = bytes.substr(line_end + 1);
  if (header.size() != 3 || header[2] != Checksum(body)) return Error("its checksum is wrong");
  return FromJsonText<Checkpoint>(body);
}

}  // namespace inlet
