#include "connectors/kafka/sink/kafka_sink.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "connectors/kafka/sink/committer.h"
#include "connectors/kafka/sink/producer.h"
#include "connectors/kafka/sink/record_encoder.h"
#include "connectors/kafka/sink/staging.h"

namespace inlet::kafka {
namespace {

// More records on their way than this make nothing faster.
constexpr int64_t kMaxUnflushedBytes = 32 << 20;

/// Sends each row at once. After a crash, those since the checkpoint are sent again.
class DirectWriter : public SinkWriter {
 public:
  static Result<std::unique_ptr<SinkWriter>> Make(std::shared_ptr<const Target> target,
                                                  const WriteContext& context) {
    ARROW_ASSIGN_OR_RAISE(RecordEncoder encoder, RecordEncoder::Make(*target));
    ARROW_ASSIGN_OR_RAISE(
        auto producer, Producer::Make(*target, std::min(context.memory_bytes, kMaxUnflushedBytes)));
    return std::make_unique<DirectWriter>(std::move(target), context.task_index, std::move(encoder),
                                          std::move(producer));
  }

  DirectWriter(std::shared_ptr<const Target> target, int task_index, RecordEncoder encoder,
               std::unique_ptr<Producer> producer)
      : target_(std::move(target)),
        task_index_(task_index),
        encoder_(std::move(encoder)),
        producer_(std::move(producer)) {}

  Status Write(const BatchPtr& batch) override {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr records, encoder_.Encode(*batch));
    record_count_ += records->num_rows();
    return producer_->Send(*records, task_index_);
  }

  Result<Json> Flush() override {
    ARROW_RETURN_NOT_OK(producer_->Flush());
    if (record_count_ == 0) return Json();
    return Json(Flushed{.records = std::exchange(record_count_, 0)});
  }

 private:
  const std::shared_ptr<const Target> target_;
  const int task_index_;
  RecordEncoder encoder_;
  const std::unique_ptr<Producer> producer_;
  int64_t record_count_ = 0;
};

class KafkaSink : public Sink {
 public:
  explicit KafkaSink(Target target) : target_(std::make_shared<const Target>(std::move(target))) {}

  SinkTraits traits() const override {
    return {.identity = target_->topics.identity(),
            .accepts_changes = target_->layout.is_changelog()};
  }

  Result<std::unique_ptr<SinkWriter>> MakeWriter(const WriteContext& context) const override {
    return target_->exactly_once ? MakeStagingWriter(target_, context)
                                 : DirectWriter::Make(target_, context);
  }

  Result<std::unique_ptr<SinkCommitter>> MakeCommitter(const Attempt& attempt) const override {
    return kafka::MakeCommitter(target_, attempt);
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
                                                  std::shared_ptr<Storage> storage) {
  if (request.overwrite) return Error("a Kafka topic cannot be overwritten; use INSERT INTO");
  Target target{.layout = std::move(layout), .request = request, .storage = std::move(storage)};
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
