#include "runtime/source.h"

#include "base/text.h"

namespace inlet {

Status SourceReader::OnNote(const ReaderNote&) {
  return Status::NotImplemented("this reader takes no notes");
}

Result<std::unique_ptr<SourceReader>> Source::MakeHelper(const ReadContext&) const {
  return Status::NotImplemented("this source has no helpers");
}

Result<std::shared_ptr<const Source>> Source::Join(
    const std::vector<std::shared_ptr<const Source>>&) const {
  return Status::NotImplemented("this source cannot be joined with others");
}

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
