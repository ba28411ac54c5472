#include "connectors/kafka/sink/staging.h"

#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>

#include <utility>

#include "base/text.h"
#include "connectors/kafka/sink/checked_encoder.h"

namespace inlet::kafka {
namespace {

class StagingWriter : public SinkWriter {
 public:
  StagingWriter(std::shared_ptr<const Target> target, const WriteContext& context,
                CheckedEncoder encoder)
      : target_(std::move(target)),
        task_index_(context.task_index),
        staging_(target_->storage, context.attempt),
        encoder_(std::move(encoder)) {}

  Status Check(const BatchPtr& batch) override { return encoder_.Check(batch); }

  Status Write(const BatchPtr& batch) override {
    if (batch->num_rows() == 0) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const BatchPtr records, encoder_.Encode(batch));
    if (!writer_) ARROW_RETURN_NOT_OK(StartFile(*records));
    flushed_.records += records->num_rows();
    return writer_->WriteRecordBatch(*records);
  }

  Result<Json> Flush(const Barrier&) override {
    if (!writer_) return Json();
    ARROW_RETURN_NOT_OK(std::exchange(writer_, nullptr)->Close());
    ARROW_RETURN_NOT_OK(std::exchange(file_, nullptr)->Close());
    ARROW_RETURN_NOT_OK(staging_.Sync());
    return Json(flushed_);
  }

 private:
  Status StartFile(const arrow::RecordBatch& records) {
    const ArrayPtr topics = records.GetColumnByName(kTopicColumn);
    flushed_ = {.file = staging_.NewName(),
                .task_index = task_index_,
                .topic = topics ? static_cast<const arrow::StringArray&>(*topics).GetString(0)
                                : target_->topics.text()};
    ARROW_ASSIGN_OR_RAISE(file_, target_->storage->Create(staging_.UriOf(flushed_.file)));
    return arrow::ipc::MakeStreamWriter(file_, records.schema()).Value(&writer_);
  }

  const std::shared_ptr<const Target> target_;
  const int task_index_;
  const Staging staging_;
  CheckedEncoder encoder_;
  Flushed flushed_;
  std::shared_ptr<arrow::io::OutputStream> file_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

// Null at the end.
Result<BatchPtr> NextValidBatch(arrow::RecordBatchReader& reader) {
  ARROW_ASSIGN_OR_RAISE(BatchPtr batch, reader.Next());
  if (batch) ARROW_RETURN_NOT_OK(batch->ValidateFull());
  return batch;
}

}  // namespace

Status Staging::Read(const Flushed& flushed,
                     const std::function<Status(const arrow::RecordBatch&)>& consume) const {
  const std::string uri = UriOf(flushed.file);
  const auto explain = [&](const Status& status) {
    return WithContext(status, fmt::format("cannot read the {} staged for Kafka in {}",
                                           Count(flushed.records, "record"), uri));
  };
  const auto file = storage().Open(uri);
  ARROW_RETURN_NOT_OK(explain(file.status()));
  const auto reader = arrow::ipc::RecordBatchStreamReader::Open(*file);
  ARROW_RETURN_NOT_OK(explain(reader.status()));
  int64_t count = 0;
  while (true) {
    const Result<BatchPtr> records = NextValidBatch(**reader);
    ARROW_RETURN_NOT_OK(explain(records.status()));
    if (!*records) break;
    count += (*records)->num_rows();
    ARROW_RETURN_NOT_OK(consume(**records));
  }
  return count == flushed.records ? Status::OK() : explain(Error("it holds {}", count));
}

Result<std::unique_ptr<SinkWriter>> MakeStagingWriter(std::shared_ptr<const Target> target,
                                                      const WriteContext& context) {
  ARROW_ASSIGN_OR_RAISE(CheckedEncoder encoder, CheckedEncoder::Make(*target));
  return std::make_unique<StagingWriter>(std::move(target), context, std::move(encoder));
}

}  // namespace inlet::kafka
