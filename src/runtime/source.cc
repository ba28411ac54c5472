#include "runtime/source.h"

#include "base/text.h"

namespace inlet {

std::string DescribeRejected(const RejectedRecord& record) {
  const std::string place = record.partition
                                ? fmt::format("topic {}, partition {}, offset {}", record.origin,
                                              *record.partition, record.offset)
                                : fmt::format("{}, line {}", record.origin, record.offset);
  return fmt::format("{}: {}; the record is: {}", place, record.error, Excerpt(record.bytes, 200));
}

}  // namespace inlet
