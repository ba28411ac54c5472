#include "connectors/kafka/reader.h"

#include <algorithm>

#include "base/memory_budget.h"
#include "connectors/kafka/fetch_scheduler.h"
#include "connectors/kafka/probe.h"
#include "connectors/kafka/record_decoder.h"
#include "runtime/api/abilities/pausing.h"
#include "runtime/api/abilities/status_report.h"

namespace inlet::kafka {
namespace {

// Decodes what waits in one partition's queue, and moves its cursor past it.
struct QueuePoll {
  Cursor& cursor;
  RecordDecoder& decoder;
  RecordOrigins& trail;
  int64_t most_records;
  FetchScheduler::PollResult result;
  Status status;
  /// The first error that came through the queue. What follows it is not used.
  rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::string error_text;

  void Run() {
    result.queued = cursor.queue->waiting();
    cursor.queue->Drain([](rd_kafka_message_t* record,
                           void* poll) { static_cast<QueuePoll*>(poll)->Take(*record); },
                        this);
  }

  void Take(const rd_kafka_message_t& record) {
    if (!status.ok() || error != RD_KAFKA_RESP_ERR_NO_ERROR || cursor.drained()) return;
    int64_t& offset = cursor.position.offset;
    cursor.caught_up = record.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (record.err != RD_KAFKA_RESP_ERR_NO_ERROR && !cursor.caught_up) {
      error = record.err;
      error_text = rd_kafka_message_errstr(&record);
    } else if (cursor.caught_up || record.offset >= *cursor.limit) {
      // The offsets passed over are transaction markers, aborted, or compacted away.
      offset = std::clamp(record.offset, offset, *cursor.limit);
    } else if (record.offset >= offset) {
      status = decoder.Append(record, trail);
      offset = record.offset + 1;
      ++result.records;
      result.bytes += static_cast<int64_t>(record.len + record.key_len);
      if (result.records >= most_records || result.bytes >= kFullBatchBytes || decoder.full()) {
        cursor.queue->Interrupt();
      }
    }
  }
};

class Reader : public SourceReader, public SupportsStatusReport, public SupportsPausing {
 public:
  Reader(std::shared_ptr<const Scan> scan, const ReadContext& context,
         std::unique_ptr<RecordDecoder> decoder)
      : scan_(std::move(scan)),
        context_(context),
        memory_(context.memory, MemoryReservation::Kind::kPinned, context.max_buffer_bytes()),
        decoder_(std::move(decoder)),
        trail_(context.keeps_records) {}

  Status AddSplits(const std::vector<Split>& splits) override {
    for (const Split& split : splits) {
      ARROW_ASSIGN_OR_RAISE(Position position, Position::FromSplit(split));
      if (!scan_->stop) position.stop.reset();
      cursors_.push_back({.position = std::move(position)});
    }
    return splits.empty() ? Status::OK() : Connect();
  }

  Result<std::optional<SplitBatch>> Read(Duration timeout) override {
    const Clock::time_point deadline = Clock::now() + timeout;
    while (!drained()) {
      ARROW_RETURN_NOT_OK(must_reconnect_ ? Connect() : FollowProbe());
      if (must_reconnect_) continue;
      Cursor* cursor = NextWithRecords();
      if (cursor != nullptr) {
        ARROW_ASSIGN_OR_RAISE(std::optional<SplitBatch> batch, Poll(*cursor));
        if (batch) return batch;
      }
      if (Clock::now() >= deadline) break;
      if (cursor == nullptr) wakeup_.Wait(std::min(TimeUntil(deadline), Probe::kInterval / 2));
    }
    return std::nullopt;
  }

  std::vector<SplitProgress> Progress() override {
    std::vector<SplitProgress> progress;
    for (const Cursor& cursor : cursors_) {
      progress.push_back({.split = cursor.position.ToSplit(),
                          .position_text = fmt::format("offset {}", cursor.position.offset),
                          .backlog = Backlog(cursor),
                          .drained = cursor.drained()});
    }
    return progress;
  }

  bool drained() const override { return std::ranges::all_of(cursors_, &Cursor::drained); }

  void SetPaused(const std::string& split_id, bool is_paused) override {
    for (Cursor& cursor : cursors_) {
      if (cursor.position.topic_partition.ToString() == split_id) cursor.is_held = is_paused;
    }
  }

  StatusReport ReportStatus() const override { return {.last_error = last_error_}; }

  Result<std::optional<RejectedRecord>> Trace(int64_t row) override {
    RejectedRecord record = trail_.Find(row);
    record.origin = trail_partition_.topic;
    record.partition = trail_partition_.partition;
    return record;
  }

 private:
  // Starts afresh from the positions, with a client whose queues are sized for these partitions.
  Status Connect() {
    must_reconnect_ = true;
    for (Cursor& cursor : cursors_) cursor.queue.reset();
    probe_.reset();
    client_.reset();
    scheduler_.emplace(context_, cursors_);
    ARROW_ASSIGN_OR_RAISE(
        client_,
        Client::Make(scan_->client, FetchSettings(scan_->client, context_, scheduler_->limits())));
    probe_.emplace(*client_, wakeup_);
    ARROW_RETURN_NOT_OK(PrepareCursors(*client_, *scan_, context_.catch_up, cursors_));
    for (Cursor& cursor : cursors_) {
      if (cursor.drained() || cursor.deleted) continue;
      cursor.queue =
          std::make_unique<PartitionQueue>(*client_, cursor.position.topic_partition, wakeup_);
    }
    must_reconnect_ = false;
    missing_since_.reset();
    last_error_.clear();
    return scheduler_->ResumePaused();
  }

  Cursor* NextWithRecords() {
    for (size_t tried = 0; tried < cursors_.size(); ++tried) {
      Cursor& cursor = cursors_[poll_count_++ % cursors_.size()];
      // A held partition must not keep its slot from the one that it waits for.
      if (cursor.is_held && !scheduler_->some_wait_for_a_slot()) continue;
      if (cursor.queue && cursor.queue->waiting() > 0) return &cursor;
    }
    return nullptr;
  }

  // Nothing if the poll took no record.
  Result<std::optional<SplitBatch>> Poll(Cursor& cursor) {
    trail_.Clear();
    trail_partition_ = cursor.position.topic_partition;
    QueuePoll poll{.cursor = cursor,
                   .decoder = *decoder_,
                   .trail = trail_,
                   .most_records = context_.batch_rows};
    poll.Run();
    ARROW_RETURN_NOT_OK(poll.status);
    ARROW_RETURN_NOT_OK(HandleFetchError(poll));
    if (cursor.drained()) cursor.queue.reset();
    ARROW_RETURN_NOT_OK(scheduler_->AfterPoll(cursor, poll.result));
    if (poll.result.records == 0) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(DecodedBatch decoded, decoder_->Finish());
    return SplitBatch{.split_id = cursor.position.topic_partition.ToString(),
                      .decoded = std::move(decoded)};
  }

  Status HandleFetchError(const QueuePoll& poll) {
    if (poll.error == RD_KAFKA_RESP_ERR_NO_ERROR) return Status::OK();
    const Position& position = poll.cursor.position;
    must_reconnect_ = true;
    if (poll.error_text.find("truncation") != std::string::npos) {
      // A new leader lacks records that were read, and may have others at their offsets.
      return ReportGap(fmt::format("{}: {}", position.topic_partition.ToString(), poll.error_text),
                       scan_->skips_gaps);
    }
    // Connecting again finds the gap behind these, and its size.
    if (poll.error == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET ||
        poll.error == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION ||
        poll.error == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC ||
        poll.error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
        poll.error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_ID) {
      return Status::OK();
    }
    return client_->Explain(
        poll.error,
        fmt::format("read {} at offset {}", position.topic_partition.ToString(), position.offset),
        poll.error_text);
  }

  Status FollowProbe() {
    const Probe::Answers answers = probe_->Collect();
    if (answers.topics && answers.topics->ok()) NoteTopics(**answers.topics);
    if (answers.ends) {
      NoteEnds(*answers.ends);
      ARROW_RETURN_NOT_OK(scheduler_->ResumePaused());
    }
    if (!probe_->due()) return Status::OK();
    std::set<std::string> topics;
    std::vector<TopicPartition> partitions;
    for (const Cursor& cursor : cursors_) {
      if (!cursor.drained()) topics.insert(cursor.position.topic_partition.topic);
      if (cursor.queue) partitions.push_back(cursor.position.topic_partition);
    }
    probe_->Ask(topics, partitions);
    return Status::OK();
  }

  void NoteTopics(const Topics& topics) {
    const Cursor* missing = nullptr;
    for (const Cursor& cursor : cursors_) {
      if (cursor.drained()) continue;
      const auto topic = topics.find(cursor.position.topic_partition.topic);
      if (topic == topics.end() ||
          cursor.position.topic_partition.partition >= topic->second.partition_count) {
        if (!cursor.deleted) missing = &cursor;
      } else if (cursor.deleted || cursor.position.IsFromOtherTopic(topic->second.id)) {
        must_reconnect_ = true;
      }
    }
    if (missing == nullptr) return missing_since_.reset();
    // A broker that has just started may not know of every topic yet.
    last_error_ =
        fmt::format("Kafka no longer knows of {}", missing->position.topic_partition.ToString());
    if (!missing_since_) missing_since_ = Clock::now();
    if (Clock::now() > *missing_since_ + scan_->client.retry_timeout) must_reconnect_ = true;
  }

  void NoteEnds(const Result<Offsets>& ends) {
    const Status refusal = client_->Serve();
    if (!missing_since_)
      last_error_ = (ends.ok() || refusal.ok() ? ends.status() : refusal).message();
    if (!ends.ok()) return;
    for (Cursor& cursor : cursors_) {
      const auto end = ends->find(cursor.position.topic_partition);
      if (end != ends->end()) cursor.end = end->second;
    }
  }

  std::optional<int64_t> Backlog(const Cursor& cursor) const {
    if (cursor.drained() || cursor.deleted) return 0;
    if (!cursor.limit || !last_error_.empty() || must_reconnect_) return std::nullopt;
    const int64_t backlog = std::min(cursor.LatestEnd(), *cursor.limit) - cursor.position.offset;
    if (backlog > 0) return backlog;
    return probe_->fresh() ? std::optional<int64_t>(0) : std::nullopt;
  }

  const std::shared_ptr<const Scan> scan_;
  const ReadContext context_;
  /// librdkafka's queues are sized once, when the client is made.
  const MemoryReservation memory_;
  const std::unique_ptr<RecordDecoder> decoder_;
  /// Of the last batch.
  RecordOrigins trail_;
  TopicPartition trail_partition_;
  size_t poll_count_ = 0;
  bool must_reconnect_ = false;
  std::optional<Clock::time_point> missing_since_;
  std::string last_error_;

  // Each of these uses the ones above it.
  Wakeup wakeup_;
  std::unique_ptr<Client> client_;
  std::optional<Probe> probe_;
  std::vector<Cursor> cursors_;
  std::optional<FetchScheduler> scheduler_;
};

}  // namespace

Result<std::unique_ptr<SourceReader>> MakeReader(std::shared_ptr<const Scan> scan,
                                                 const ReadContext& context) {
  ARROW_ASSIGN_OR_RAISE(auto decoder,
                        RecordDecoder::Make(scan->layout, scan->request, context.keeps_records));
  return std::make_unique<Reader>(std::move(scan), context, std::move(decoder));
}

}  // namespace inlet::kafka
