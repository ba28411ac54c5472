#include "connectors/kafka/sink/refused_records.h"

#include "base/log.h"
#include "base/text.h"
#include "runtime/api/dead_letters.h"

namespace inlet::kafka {
namespace {

constexpr int64_t kMostExamples = 3;

// A dead letter has a column for the value only.
std::string DescribeOtherParts(const RecordView& record) {
  const auto whole = [](std::string_view bytes) { return Excerpt(bytes, bytes.size()); };
  std::string text;
  if (record.key.data() != nullptr) text += fmt::format("; its key is '{}'", whole(record.key));
  if (record.millis != 0) text += fmt::format("; its timestamp is {}", record.millis);
  for (const auto& [name, value] : record.headers) {
    text += fmt::format("; its header '{}' is '{}'", whole(name), whole(value));
  }
  return text;
}

}  // namespace

Status RefusedRecords::Add(const arrow::RecordBatch& records,
                           const std::vector<UnfitRecord>& unfit) {
  RecordColumns columns(target_, records);
  std::vector<RejectedRecord> letters;
  for (const auto& [row, topic, error] : unfit) {
    const RecordView& record = columns.At(row);
    if (++count_ <= kMostExamples) {
      examples_ += fmt::format("\n  {}; the record is: {}", error, Excerpt(record.value, 200));
    }
    letters.push_back({.bytes = std::string(record.value),
                       .error = error + DescribeOtherParts(record),
                       .origin = topic,
                       .offset = kUnknownOffset});
  }
  if (letters.empty() || !target_.refused_rows.Takes(cause_)) return Status::OK();
  if (!draft_) {
    ARROW_ASSIGN_OR_RAISE(draft_, target_.refused_rows.StartDraft(name_));
  }
  return WriteDeadLetters(letters, *draft_);
}

Status RefusedRecords::Close() {
  if (count_ == 0) return Status::OK();
  if (!draft_) {
    return Error(
        "Kafka will not take {} of the saved checkpoint:{}\nIf you can mend the cause, run again. "
        "{}",
        Count(count_, "record"), examples_, target_.refused_rows.Advice(cause_));
  }
  LogWarning("moving {} of the saved checkpoint to the dead letters:{}", Count(count_, "record"),
             examples_);
  return draft_->Close();
}

}  // namespace inlet::kafka
