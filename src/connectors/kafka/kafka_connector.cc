#include "connectors/kafka/kafka_connector.h"

#include "connectors/kafka/kafka_source.h"
#include "connectors/kafka/record_metadata.h"
#include "connectors/kafka/sink/kafka_sink.h"

namespace inlet {
namespace kafka {
namespace {

class KafkaConnector : public Connector {
 public:
  explicit KafkaConnector(Flavor flavor) : flavor_(flavor) {}

  std::string name() const override { return flavor_ == Flavor::kPlain ? "kafka" : "upsert-kafka"; }

  std::string summary() const override {
    return flavor_ == Flavor::kPlain
               ? "Reads and writes Kafka topics."
               : "Reads and writes Kafka topics whose records replace or delete rows by key.";
  }

  OptionList options() const override { return TableOptions(flavor_); }

  Result<std::vector<MetadataKey>> ListMetadata(const TableContext& context) const override {
    ARROW_ASSIGN_OR_RAISE(const Table table, Check(context));
    std::vector<MetadataKey> keys;
    for (const RecordMetadata& metadata : AllRecordMetadata()) keys.push_back(metadata.key);
    for (const Field& field : table.layout.value.format->metadata()) {
      keys.push_back({std::string(kValueMetadataPrefix) + field.name, field.type});
    }
    return keys;
  }

  Result<std::shared_ptr<const Source>> MakeSource(const TableContext& context,
                                                   const ScanRequest& request) const override {
    ARROW_ASSIGN_OR_RAISE(Table table, Check(context));
    return MakeKafkaSource(table.options, std::move(table.layout), request, context.batch_mode);
  }

  Result<std::shared_ptr<const Sink>> MakeSink(const TableContext& context,
                                               const WriteRequest& request) const override {
    ARROW_ASSIGN_OR_RAISE(Table table, Check(context));
    return MakeKafkaSink(table.options, std::move(table.layout), request, context);
  }

 private:
  struct Table {
    Properties options;
    RecordLayout layout;
  };

  Result<Table> Check(const TableContext& context) const {
    const TableDefinition& definition = context.table.definition;
    Table table;
    ARROW_ASSIGN_OR_RAISE(table.options, CheckTableOptions(definition.options, flavor_));
    ARROW_ASSIGN_OR_RAISE(table.layout, RecordLayout::Make(definition, table.options, flavor_));
    return table;
  }

  const Flavor flavor_;
};

}  // namespace
}  // namespace kafka

std::unique_ptr<Connector> MakeKafkaConnector() {
  return std::make_unique<kafka::KafkaConnector>(kafka::Flavor::kPlain);
}

std::unique_ptr<Connector> MakeUpsertKafkaConnector() {
  return std::make_unique<kafka::KafkaConnector>(kafka::Flavor::kUpsert);
}

}  // namespace inlet
