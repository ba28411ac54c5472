// Any bytes are refused, or are a checkpoint that survives being written and read again.
#include <zlib.h>

#include <cstdint>
#include <cstdlib>

#include "runtime/checkpoint/checkpoint.h"

namespace {

void Check(std::string_view bytes) {
  const auto checkpoint = inlet::DecodeCheckpoint(bytes, "ab12");
  if (!checkpoint.ok()) return;
  const auto again =
      inlet::DecodeCheckpoint(inlet::EncodeCheckpoint(*checkpoint).ValueOrDie(), "ab12");
  if (!again.ok() || !again->SameProgress(*checkpoint)) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  Check(bytes);
  // Again under a right header, since the checksum keeps nearly every mutation from the parser.
  const std::string_view body = bytes.substr(bytes.find('\n') + 1);
  const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  for (const int version : {1, 2}) {
    Check(fmt::format("inlet-checkpoint {} {:08x}\n{}", version, checksum, body));
  }
  return 0;
}
