#include "connectors/kafka/sink/kafka_sink.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "base/memory_budget.h"
#include "connectors/kafka/requests.h"
#include "connectors/kafka/sink/checked_encoder.h"
#include "connectors/kafka/sink/committer.h"
#include "connectors/kafka/sink/staging.h"
#include "runtime/api/abilities/inspection.h"
#include "runtime/api/abilities/spilling.h"

namespace inlet::kafka {
namespace {

// More records on their way than this make nothing faster.
constexpr int64_t kMaxUnflushedBytes = 32 << 20;

/// Sends each row at once. After a crash, those since the checkpoint are sent again.
class DirectWriter : public SinkWriter, public SupportsSpilling {
 public:
  DirectWriter(std::shared_ptr<const Target> target, const WriteContext& context,
               CheckedEncoder encoder)
      : target_(std::move(target)),
        task_index_(context.task_index),
        encoder_(std::move(encoder)),
        memory_(context.memory, MemoryReservation::Kind::kSpillable) {}

  Status Check(const BatchPtr& batch) override { return encoder_.Check(batch); }

  Status Write(const BatchPtr& batch) override {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr records, encoder_.Encode(batch));
    ARROW_RETURN_NOT_OK(FitProducer());
    record_count_ += records->num_rows();
    producer_->set_memory_bytes(std::min(memory_.allowance(), kMaxUnflushedBytes));
    ARROW_RETURN_NOT_OK(Explain(producer_->Send(*records, task_index_)));
    memory_.Resize(producer_->unflushed_bytes());
    return Status::OK();
  }

  Result<Json> Flush(const Barrier&) override {
    if (record_count_ == 0) return Json();
    ARROW_RETURN_NOT_OK(FlushProducer());
    return Json(Flushed{.records = std::exchange(record_count_, 0)});
  }

  Status SpillExcess() override {
    return memory_.bytes() > memory_.allowance() ? FlushProducer() : Status::OK();
  }

 private:
  Status FlushProducer() {
    memory_.Resize(0);
    return Explain(producer_->Flush());
  }

  // A topic that a row names may take smaller batches than those before it.
  Status FitProducer() {
    const int64_t batch_bytes = encoder_.record_check().batch_bytes();
    if (producer_ && sizes_.batch_bytes <= batch_bytes) return Status::OK();
    if (producer_) ARROW_RETURN_NOT_OK(FlushProducer());
    sizes_.batch_bytes = batch_bytes;
    return Producer::Make(*target_, sizes_).Value(&producer_);
  }

  // If a topic's limits have changed, the next attempt checks the same rows against the new ones.
  Status Explain(const Status& sent) {
    if (sent.ok() || IsTransient(sent)) return sent;
    return encoder_.record_check().Refresh().ValueOr(false) ? MarkTransient(sent) : sent;
  }

  const std::shared_ptr<const Target> target_;
  const int task_index_;
  CheckedEncoder encoder_;
  MemoryReservation memory_;
  Producer::Sizes sizes_;
  std::unique_ptr<Producer> producer_;
  int64_t record_count_ = 0;
};

class KafkaSink : public Sink, public SupportsInspection {
 public:
  explicit KafkaSink(Target target) : target_(std::make_shared<const Target>(std::move(target))) {}

  SinkTraits traits() const override {
    return {.identity = target_->topics.identity(),
            .accepts_changes = target_->layout.is_changelog(),
            .records_changes = target_->layout.is_changelog(),
            .records_upserts = target_->layout.upserts};
  }

  Result<std::unique_ptr<SinkWriter>> MakeWriter(const WriteContext& context) const override {
    if (target_->exactly_once) return MakeStagingWriter(target_, context);
    ARROW_ASSIGN_OR_RAISE(CheckedEncoder encoder, CheckedEncoder::Make(*target_));
    return std::make_unique<DirectWriter>(target_, context, std::move(encoder));
  }

  Result<std::unique_ptr<SinkCommitter>> MakeCommitter(
      const CommitterContext& context) const override {
    return kafka::MakeCommitter(target_, context.attempt);
  }

  Result<SinkContent> Inspect(bool) const override {
    ARROW_ASSIGN_OR_RAISE(const auto client, Client::Make(target_->client));
    ARROW_ASSIGN_OR_RAISE(std::string cluster, AwaitClusterId(*client));
    return SinkContent{.server = std::move(cluster)};
  }

 private:
  const std::shared_ptr<const Target> target_;
};

Status ReadPartitioner(const Properties& options, Target& target) {
  ARROW_ASSIGN_OR_RAISE(const std::string partitioner, options.Get(kPartitioner));
  target.fixed_partitions = partitioner == "fixed";
  if (partitioner != "round-robin" || !target.layout.key.format) return Status::OK();
  return ErrorAt(options.SpanOf(kPartitioner),
                 "'round-robin' is for records without a key; remove it or '{}'", kKeyFields.name);
}

Status ReadGuarantee(const Properties& options, Target& target) {
  const Option<std::string>& option = options.FindEntry(kSemantic) ? kSemantic : kDeliveryGuarantee;
  ARROW_ASSIGN_OR_RAISE(const std::string guarantee, options.Get(option));
  target.exactly_once = guarantee == "exactly-once";
  if (!target.exactly_once) return Status::OK();
  // Scripts from before the prefix existed have 'sink.semantic', and none.
  target.transaction_prefix = options.GetText(kTransactionalIdPrefix.name).value_or("inlet");
  if (target.client.AllowsIdempotence()) return Status::OK();
  return ErrorAt(options.SpanOf(option),
                 "'exactly-once' needs 'properties.acks' = 'all', 'properties.enable.idempotence' "
                 "= 'true' and at most 5 for 'properties.max.in.flight.requests.per.connection', "
                 "which are the defaults");
}

}  // namespace

Result<std::shared_ptr<const Sink>> MakeKafkaSink(const Properties& options, RecordLayout layout,
                                                  const WriteRequest& request,
                                                  const TableContext& context) {
  if (request.overwrite) return Error("a Kafka topic cannot be overwritten; use INSERT INTO");
  Target target{.layout = std::move(layout), .request = request, .storage = context.storage};
  ARROW_ASSIGN_OR_RAISE(target.refused_rows, RefusedRows::Make(context));
  ARROW_ASSIGN_OR_RAISE(target.topics, TopicSelection::Parse(options));
  if (target.topics.names().size() != 1 &&
      std::ranges::count(request.metadata, kTopicColumn) == 0) {
    return ErrorAt(options.SpanOf(target.topics.is_pattern() ? kTopicPattern : kTopic),
                   "a table of several topics can be written only with a column that says which: "
                   "`topic` STRING METADATA");
  }
  ARROW_ASSIGN_OR_RAISE(target.client, TranslateClientSettings(options, Role::kProducer));
  ARROW_RETURN_NOT_OK(ReadPartitioner(options, target));
  ARROW_RETURN_NOT_OK(ReadGuarantee(options, target));
  // A format refuses the types that it cannot write when it is asked for an encoder.
  ARROW_RETURN_NOT_OK(RecordEncoder::Make(target));
  return std::make_shared<KafkaSink>(std::move(target));
}

}  // namespace inlet::kafka
