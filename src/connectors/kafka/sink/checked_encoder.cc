#include "connectors/kafka/sink/checked_encoder.h"

#include <arrow/record_batch.h>

#include <utility>

#include "runtime/api/transform.h"

namespace inlet::kafka {

Result<CheckedEncoder> CheckedEncoder::Make(const Target& target) {
  ARROW_ASSIGN_OR_RAISE(RecordEncoder encoder, RecordEncoder::Make(target));
  ARROW_ASSIGN_OR_RAISE(RecordCheck check, RecordCheck::Make(target));
  return CheckedEncoder(std::move(encoder), std::move(check));
}

Status CheckedEncoder::Check(const BatchPtr& rows) {
  rows_.reset();
  const Status encoded = encoder_.Encode(*rows).Value(&records_);
  if (!encoded.ok()) return encoded.IsInvalid() ? MarkBadRow(encoded) : encoded;
  ARROW_ASSIGN_OR_RAISE(const auto unfit, record_check_.Find(*records_, /*most=*/1));
  if (!unfit.empty()) return MarkBadRow(Error("{}", unfit.front().error));
  rows_ = rows;
  return Status::OK();
}

Result<BatchPtr> CheckedEncoder::Encode(const BatchPtr& rows) {
  if (std::exchange(rows_, nullptr) == rows) return std::exchange(records_, nullptr);
  return encoder_.Encode(*rows);
}

}  // namespace inlet::kafka
