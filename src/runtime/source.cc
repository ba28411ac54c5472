#include "runtime/source.h"

#include "base/text.h"

namespace inlet {

std::string DescribeRejected(const RejectedRecord& record) {
  std::string place = record.origin;
  if (record.partition) {
    place =
        fmt::format("topic {}, partition {}, offset {}", place, *record.partition, record.offset);
  } else if (record.offset != kUnknownOffset) {
    place = fmt::format("{}, line {}", place, record.offset);
  }
  return fmt::format("{}: {}; the record is: {}", place, record.error, Excerpt(record.bytes, 200));
}

}  // namespace inlet
