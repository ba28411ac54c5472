#include "cluster/worker/message_frames.h"

#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/ubsan.h>

#include "base/exceptions.h"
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

/// The index of the alternative, and its fields if it has any.
template <typename... Types>
struct nlohmann::adl_serializer<std::variant<Types...>> {
  using Variant = std::variant<Types...>;

  static void to_json(json& json, const Variant& value) {
    json = json::array({value.index()});
    std::visit(
        [&]<typename T>(const T& held) {
          if constexpr (!std::is_empty_v<T>) json.push_back(held);
        },
        value);
  }
  static void from_json(const json& json, Variant& value) {
    value = std::array<Variant, sizeof...(Types)>{Types{}...}.at(json.at(0).get<size_t>());
    std::visit(
        [&]<typename T>(T& held) {
          if constexpr (!std::is_empty_v<T>) json.at(1).get_to(held);
        },
        value);
  }
};

namespace inlet {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Field, name, type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Attempt, job_id, epoch, token, directory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AssignSplits, source, splits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TakeBarrier, last, announcements)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExchangedRows, sink, barriers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SplitProgress, split, place, backlog, drained, snapshot_progress)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SplitReport, progress, watermark, quiet_since, quiet_for)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceStop, reason, reopens)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskCounters, rows_read, rows_written, skipped_records,
                                   nulled_fields)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskReport, task, splits, counters, bad_records, open_partitions,
                                   trouble, satisfied, stop, flushed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskFailure, error)

}  // namespace inlet

namespace inlet::cluster {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BeginAttempt, attempt, reloading_sinks, added_columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Letter, epoch, message)

namespace {

// The CBOR has its size before it, and is padded, so that the rows are read in place.
constexpr int64_t kSizeBytes = sizeof(int64_t);

template <typename AnyLetter>
auto* RowsOf(AnyLetter& letter) {
  return std::get_if<ExchangedRows>(std::get_if<TaskMessage>(&letter.message));
}

}  // namespace

Result<Frame> ToFrame(Frame::Kind kind, int32_t address, const Letter& letter) {
  std::vector<uint8_t> head = Json::to_cbor(letter);
  const int64_t head_size = std::ssize(head);
  head.resize(arrow::bit_util::RoundUpToMultipleOf8(head_size));
  const ExchangedRows* rows = RowsOf(letter);
  const int64_t row_bytes = rows != nullptr ? arrow::util::TotalBufferSize(*rows->batch) + 4096 : 0;
  ARROW_ASSIGN_OR_RAISE(const auto output, arrow::io::BufferOutputStream::Create(
                                               kSizeBytes + std::ssize(head) + row_bytes));
  ARROW_RETURN_NOT_OK(output->Write(&head_size, kSizeBytes));
  ARROW_RETURN_NOT_OK(output->Write(head.data(), std::ssize(head)));
  if (rows != nullptr) {
    ARROW_RETURN_NOT_OK(arrow::ipc::WriteRecordBatchStream(
        {rows->batch}, arrow::ipc::IpcWriteOptions::Defaults(), output.get()));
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
  ExchangedRows* rows = RowsOf(letter);
  if (rows == nullptr) return letter;
  const int64_t start = kSizeBytes + arrow::bit_util::RoundUpToMultipleOf8(head_size);
  ARROW_ASSIGN_OR_RAISE(const auto body, arrow::SliceBufferSafe(frame.payload, start));
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchStreamReader::Open(
                                               std::make_shared<arrow::io::BufferReader>(body)));
  ARROW_ASSIGN_OR_RAISE(rows->batch, reader->Next());
  if (!rows->batch) return Error("a frame of rows holds none");
  return letter;
}

}  // namespace inlet::cluster
