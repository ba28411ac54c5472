#include "connectors/hudi/hudi_connector.h"

#include "base/log.h"
#include "connectors/hudi/sink/hudi_sink.h"
#include "connectors/hudi/source/hudi_source.h"
#include "connectors/hudi/table/option_checks.h"

namespace inlet {
namespace hudi {
namespace {

class HudiConnector : public Connector {
 public:
  std::string name() const override { return "hudi"; }
  std::string summary() const override {
    return "Reads and writes an Apache Hudi table, copy-on-write or merge-on-read.";
  }
  OptionList options() const override { return HudiOptions(); }

  Result<std::vector<MetadataKey>> ListMetadata(const TableContext&) const override {
    return HudiMetadataKeys();
  }

  Result<SourceInfo> DescribeSource(const TableContext& context) const override {
    ARROW_ASSIGN_OR_RAISE(HudiTable table, DescribeHudiTable(context));
    return DescribeHudiSource(std::move(table), context);
  }

  Result<std::shared_ptr<const Source>> MakeSource(const TableContext& context,
                                                   const ScanRequest& request) const override {
    ARROW_ASSIGN_OR_RAISE(HudiTable table, DescribeHudiTable(context));
    return MakeHudiSource(std::move(table), context, request);
  }

  Result<Lookup> MakeLookup(const TableContext& context,
                            const LookupRequest& request) const override {
    ARROW_ASSIGN_OR_RAISE(HudiTable table, DescribeHudiTable(context));
    return MakeHudiLookup(std::move(table), context, request.scan);
  }

  Result<std::shared_ptr<const Sink>> MakeSink(const TableContext& context,
                                               const WriteRequest& request) const override {
    ARROW_ASSIGN_OR_RAISE(HudiTable table, DescribeHudiTable(context));
    return MakeHudiSink(std::move(table), context, request);
  }

  Result<std::optional<SinkKey>> FindSinkKey(const TableContext& context) const override {
    const ScopedLogSilence silence;  // MakeSink warns.
    ARROW_ASSIGN_OR_RAISE(const HudiTable table, DescribeHudiTable(context));
    return FindHudiSinkKey(table);
  }

  bool adds_columns() const override { return true; }
};

}  // namespace
}  // namespace hudi

std::unique_ptr<Connector> MakeHudiConnector() { return std::make_unique<hudi::HudiConnector>(); }

}  // namespace inlet
