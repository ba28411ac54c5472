#include "cluster/worker/message_frames.h"

#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/ubsan.h>

#include "base/exceptions.h"
#include "base/variant_json.h"
#include "runtime/commit/split_json.h"
#include "runtime/status/status_json.h"
#include "sql/parser.h"

template <>
struct nlohmann::adl_serializer<inlet::Duration> {
  static void to_json(json& json, inlet::Duration time) { json = time.count(); }
  static void from_json(const json& json, inlet::Duration& time) {
    time = inlet::Duration(json.get<int64_t>());
  }
};

template <>
struct nlohmann::adl_serializer<arrow::Status> {
  static void to_json(json& json, const arrow::Status& status) {
    json = json::array({status.code(), status.message(), inlet::IsTransient(status)});
  }
  static void from_json(const json& json, arrow::Status& status) {
    const auto code = json.at(0).get<arrow::StatusCode>();
    if (code != arrow::StatusCode::OK) status = arrow::Status(code, json.at(1).get<std::string>());
    if (json.at(2).get<bool>()) status = inlet::MarkTransient(status);
  }
};

template <>
struct nlohmann::adl_serializer<inlet::Type> {
  static void to_json(json& json, const inlet::Type& type) { json = type.ToSerializedString(); }
  static void from_json(const json& json, inlet::Type& type) {
    const arrow::Status parsed = inlet::sql::ParseType(json.get<std::string>()).Value(&type);
    if (!parsed.ok()) throw std::invalid_argument(parsed.message());
  }
};

namespace inlet {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Field, name, type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Attempt, job_id, epoch, token, directory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReaderLayout, source, tables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AssignSplits, source, splits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sweep, families, kept)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TakeBarrier, last, metadata, sweeps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExchangedRows, sink, barriers, tag)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceEvent, task, body)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExchangedNote, source, note, split_id, watermark, barriers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReceiptRequest, sender)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SplitProgress, split, position_text, backlog, drained,
                                   snapshot_progress)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SplitReport, progress, watermark, quiet_since, quiet_for,
                                   rows_ahead)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceStop, reason, reopens)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskCounters, rows_read, rows_written, skipped_records,
                                   nulled_fields)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskReport, task, splits, counters, bad_records, open_partitions,
                                   last_error, satisfied, stop, flushed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskFailure, error)

}  // namespace inlet

namespace inlet::cluster {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BeginAttempt, attempt, reloading_sinks, added_columns, readers,
                                   tags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Letter, epoch, message)

namespace {

// The CBOR has its size before it, and is padded, so that the rows are read in place.
constexpr int64_t kSizeBytes = sizeof(int64_t);

/// Null for a letter that has no place for rows.
template <typename AnyLetter>
auto* RowsOf(AnyLetter& letter) {
  auto* message = std::get_if<TaskMessage>(&letter.message);
  if (auto* rows = std::get_if<ExchangedRows>(message)) return &rows->batch;
  auto* note = std::get_if<ExchangedNote>(message);
  return note != nullptr ? &note->note.rows : nullptr;
}

}  // namespace

Result<Frame> ToFrame(Frame::Kind kind, int32_t address, const Letter& letter) {
  std::vector<uint8_t> head = Json::to_cbor(letter);
  const int64_t head_size = std::ssize(head);
  head.resize(arrow::bit_util::RoundUpToMultipleOf8(head_size));
  const BatchPtr rows = RowsOf(letter) != nullptr ? *RowsOf(letter) : nullptr;
  const int64_t row_bytes = rows != nullptr ? arrow::util::TotalBufferSize(*rows) + 4096 : 0;
  ARROW_ASSIGN_OR_RAISE(const auto output, arrow::io::BufferOutputStream::Create(
                                               kSizeBytes + std::ssize(head) + row_bytes));
  ARROW_RETURN_NOT_OK(output->Write(&head_size, kSizeBytes));
  ARROW_RETURN_NOT_OK(output->Write(head.data(), std::ssize(head)));
  if (rows != nullptr) {
    ARROW_RETURN_NOT_OK(arrow::ipc::WriteRecordBatchStream(
        {rows}, arrow::ipc::IpcWriteOptions::Defaults(), output.get()));
  }
  ARROW_ASSIGN_OR_RAISE(auto payload, output->Finish());
  return Frame{kind, address, std::move(payload)};
}

Result<Letter> ToLetter(const Frame& frame) {
  ARROW_ASSIGN_OR_RAISE(const auto size, arrow::SliceBufferSafe(frame.payload, 0, kSizeBytes));
  const auto head_size = arrow::util::SafeLoadAs<int64_t>(size->data());
  ARROW_ASSIGN_OR_RAISE(const auto head,
                        arrow::SliceBufferSafe(frame.payload, kSizeBytes, head_size));
  ARROW_ASSIGN_OR_RAISE(Letter letter, CatchExceptions([&]() -> Result<Letter> {
                          return Json::from_cbor(std::string_view(*head)).get<Letter>();
                        }));
  BatchPtr* rows = RowsOf(letter);
  if (rows == nullptr) return letter;
  const int64_t start = kSizeBytes + arrow::bit_util::RoundUpToMultipleOf8(head_size);
  ARROW_ASSIGN_OR_RAISE(const auto body, arrow::SliceBufferSafe(frame.payload, start));
  if (body->size() == 0 &&
      std::holds_alternative<ExchangedNote>(std::get<TaskMessage>(letter.message)))
    return letter;
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchStreamReader::Open(
                                               std::make_shared<arrow::io::BufferReader>(body)));
  ARROW_ASSIGN_OR_RAISE(*rows, reader->Next());
  if (!*rows) return Error("a frame of rows holds none");
  return letter;
}

}  // namespace inlet::cluster
