#include "connectors/connector.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace inlet {

const Option<bool> kSchemaEvolution(
    {.name = "inlet.schema-evolution",
     .default_value = "false",
     .help = "Whether a column that is added in MySQL reaches a Hudi table that `SELECT *` fills, "
             "while the job runs. Set it for the session, or on either table."});
const Option<Duration> kScanIdleTimeout{
    {.name = "scan.watermark.idle-timeout",
     .help = "This table's own `table.exec.source.idle-timeout`."}};
const Option<std::string> kEmitStrategy{
    {.name = "scan.watermark.emit.strategy",
     .default_value = "on-periodic",
     .choices = {"on-periodic", "on-event"},
     .help = "Whether windows and joins get the watermark every "
             "`pipeline.auto-watermark-interval`, or after each row."}};
const Option<std::string> kAlignmentGroup{
    {.name = "scan.watermark.alignment.group",
     .help = "A split of this table waits while its watermark is too far ahead of the slowest in "
             "this group."}};
const Option<Duration> kAlignmentDrift{{.name = "scan.watermark.alignment.max-drift",
                                        .help = "How far ahead of its group a split may be."}};

namespace {

const Option<std::string> kConnector{
    {.name = "connector", .old_names = {"connector.type"}, .help = "What kind of table this is."}};
const Option<Duration> kAlignmentInterval{
    {.name = "scan.watermark.alignment.update-interval",
     .help = "No effect: a split goes on as soon as its group has caught up."}};
const Option<int64_t> kSinkParallelism{
    {.name = "sink.parallelism", .help = "No effect: every task of the job writes."}};

}  // namespace

Result<std::vector<MetadataKey>> Connector::ListMetadata(const TableContext&) const {
  return std::vector<MetadataKey>();
}

Result<SourceInfo> Connector::DescribeSource(const TableContext& context) const {
  ARROW_ASSIGN_OR_RAISE(const auto source, MakeSource(context, {}));
  return SourceInfo(source->traits());
}

Result<std::shared_ptr<const Source>> Connector::MakeSource(const TableContext& context,
                                                            const ScanRequest&) const {
  return Error("table {} cannot be read: connector '{}' only writes",
               context.table.name.name.ToString(), name());
}

Result<Lookup> Connector::MakeLookup(const TableContext& context, const LookupRequest&) const {
  return Error(
      "table {} cannot be looked up, since connector '{}' does not find rows by key; join it "
      "without FOR SYSTEM_TIME AS OF, or as of an event time",
      context.table.name.name.ToString(), name());
}

Result<std::shared_ptr<const Sink>> Connector::MakeSink(const TableContext& context,
                                                        const WriteRequest&) const {
  return Error("table {} cannot be written: connector '{}' only reads",
               context.table.name.name.ToString(), name());
}

Status Connector::CheckOptionKeys(const TableContext& context) const {
  OptionList known = CommonTableOptions();
  std::ranges::copy(options(), std::back_inserter(known));
  return context.table.definition.options.CheckKeys(known, fmt::format("connector '{}'", name()));
}

void ConnectorRegistry::Add(std::unique_ptr<Connector> connector) {
  connectors_.push_back(std::move(connector));
}

Result<const Connector*> ConnectorRegistry::Find(const ResolvedTable& table) const {
  const Properties::Entry* wanted = table.definition.options.FindEntry(kConnector);
  std::vector<std::string> names;
  for (const auto& connector : connectors_) {
    if (wanted != nullptr && connector->name() == wanted->value) return connector.get();
    names.push_back(connector->name());
  }
  if (wanted == nullptr) {
    return Error("table {} has no 'connector' option; give it one of {}",
                 table.name.name.ToString(), fmt::join(names, ", "));
  }
  return ErrorAt(wanted->value_span, "connector '{}' is not supported (there are {}){}",
                 Excerpt(wanted->value), fmt::join(names, ", "), DidYouMean(wanted->value, names));
}

const OptionList& CommonTableOptions() {
  static const OptionList options = {&kConnector,       &kScanIdleTimeout, &kEmitStrategy,
                                     &kAlignmentGroup,  &kAlignmentDrift,  &kAlignmentInterval,
                                     &kSinkParallelism, &kSchemaEvolution};
  return options;
}

Fields PhysicalColumns(const TableDefinition& table) {
  Fields fields;
  for (const Column& column : table.columns) {
    if (column.kind == Column::Kind::kPhysical) fields.push_back({column.name, column.type});
  }
  return fields;
}

}  // namespace inlet
