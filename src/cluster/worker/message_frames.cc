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
#include "runtime/checkpoint/split_json.h"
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
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AssignSplits, source, splits, is_last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sweep, families, kept)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SinkState, directory, restored)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AttemptState, sinks, ids)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AttemptSpec, attempt, added_columns, readers, tags,
                                   sweeping_sinks, finished_queries, state)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TriggerCheckpoint, is_last, metadata, sweeps, drains)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rows, tag)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Watermark, millis, is_idle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WatermarkControl, limit, of_later_splits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ControlWatermarks, sources)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerEvent, body, split_id, watermark)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChannelMessage, gate, from, content)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SplitProgress, split, position_text, backlog, drained,
                                   snapshot_progress)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SplitReport, progress, watermark, quiet_since, quiet_for,
                                   rows_ahead)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceStop, reason, reopens)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskCounters, rows_read, rows_written, literal_rows,
                                   skipped_records, nulled_fields)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OperatorReport, rows_in, rows_out, late_rows, state_bytes,
                                   watermark, output_watermark, awaited_watermark, next_timer,
                                   held_rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskReport, task, assignments, splits, counters, operators,
                                   bad_records, open_partitions, last_error, ended_operators,
                                   have_sinks_ended, stop, flushed, states)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TaskFailure, error)

}  // namespace inlet

namespace inlet::cluster {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Envelope, epoch, message)

namespace {

// The CBOR has its size before it, and is padded, so that the rows are read in place.
constexpr int64_t kSizeBytes = sizeof(int64_t);

/// Returns where the envelope's message keeps its rows, or null if it has no place for any.
template <typename AnyEnvelope>
auto* RowsOf(AnyEnvelope& envelope) {
  auto* message = std::get_if<ChannelMessage>(std::get_if<TaskMessage>(&envelope.message));
  auto* element = message != nullptr ? std::get_if<StreamElement>(&message->content) : nullptr;
  if (auto* rows = std::get_if<Rows>(element)) return &rows->batch;
  auto* event = std::get_if<WorkerEvent>(element);
  return event != nullptr ? &event->rows : nullptr;
}

}  // namespace

Result<Frame> ToFrame(Frame::Kind kind, int32_t address, const Envelope& envelope) {
  std::vector<uint8_t> head = Json::to_cbor(envelope);
  const int64_t head_size = std::ssize(head);
  head.resize(arrow::bit_util::RoundUpToMultipleOf8(head_size));
  const BatchPtr rows = RowsOf(envelope) != nullptr ? *RowsOf(envelope) : nullptr;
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

Result<Envelope> ToEnvelope(const Frame& frame) {
  ARROW_ASSIGN_OR_RAISE(const auto size, arrow::SliceBufferSafe(frame.payload, 0, kSizeBytes));
  const auto head_size = arrow::util::SafeLoadAs<int64_t>(size->data());
  ARROW_ASSIGN_OR_RAISE(const auto head,
                        arrow::SliceBufferSafe(frame.payload, kSizeBytes, head_size));
  ARROW_ASSIGN_OR_RAISE(Envelope envelope, CatchExceptions([&]() -> Result<Envelope> {
                          return Json::from_cbor(std::string_view(*head)).get<Envelope>();
                        }));
  BatchPtr* rows = RowsOf(envelope);
  if (rows == nullptr) return envelope;
  const int64_t start = kSizeBytes + arrow::bit_util::RoundUpToMultipleOf8(head_size);
  ARROW_ASSIGN_OR_RAISE(const auto body, arrow::SliceBufferSafe(frame.payload, start));
  const auto& content = std::get<ChannelMessage>(std::get<TaskMessage>(envelope.message)).content;
  const bool is_event = std::holds_alternative<WorkerEvent>(std::get<StreamElement>(content));
  if (is_event && body->size() == 0) return envelope;
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchStreamReader::Open(
                                               std::make_shared<arrow::io::BufferReader>(body)));
  ARROW_ASSIGN_OR_RAISE(*rows, reader->Next());
  if (!*rows) return Error("a frame of rows holds none");
  return envelope;
}

}  // namespace inlet::cluster
