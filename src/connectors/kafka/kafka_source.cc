#include "connectors/kafka/kafka_source.h"

#include "connectors/kafka/enumerator.h"
#include "connectors/kafka/reader.h"
#include "connectors/kafka/record_decoder.h"
#include "connectors/kafka/survey.h"

namespace inlet::kafka {
namespace {

// The option of that part's format that skips bad records, or "" if it has none.
std::string SkipOption(const RecordPart& part) {
  constexpr std::string_view kName = "ignore-parse-errors";
  for (const FormatInfo& format : ListFormats()) {
    if (format.name != part.format->name()) continue;
    for (const OptionSpec* option : format.options) {
      if (option->name.ends_with(kName)) return fmt::format("'{}{}'", part.option_prefix, kName);
    }
  }
  return {};
}

class KafkaSource : public Source, public SupportsSurvey {
 public:
  explicit KafkaSource(Scan scan) : scan_(std::make_shared<const Scan>(std::move(scan))) {}

  SourceTraits traits() const override {
    const RecordLayout& layout = scan_->layout;
    return {
        .identity = scan_->topics.identity(),
        .startup = scan_->start.ToString(),
        .split_noun = "Kafka partition",
        .bounded = scan_->stop.has_value(),
        .changelog = layout.is_changelog(),
        .omits_old_rows = layout.upserts,
        .may_repeat_changes = layout.is_changelog() && !layout.upserts,
        .reads_parts_of_rows = layout.value.format->decodes_parts_of_rows() && !layout.key.format,
        .skips_bad_records = layout.value.format->ignores_errors() ||
                             (layout.key.format && layout.key.format->ignores_errors()),
        .skip_hint = SkipOption(layout.value)};
  }

  Result<std::unique_ptr<SourceSurvey>> Survey() const override { return SurveyTopics(scan_); }

  Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(
      const ReadContext& context) const override {
    return kafka::MakeEnumerator(scan_, context);
  }

  Result<std::unique_ptr<SourceReader>> MakeReader(const ReadContext& context) const override {
    return kafka::MakeReader(scan_, context);
  }

 private:
  const std::shared_ptr<const Scan> scan_;
};

}  // namespace

Result<std::shared_ptr<const Source>> MakeKafkaSource(const Properties& options,
                                                      RecordLayout layout,
                                                      const ScanRequest& request, bool batch_mode) {
  Scan scan{.layout = std::move(layout), .request = request};
  ARROW_ASSIGN_OR_RAISE(scan.topics, TopicSelection::Parse(options));
  ARROW_ASSIGN_OR_RAISE(scan.client, TranslateClientSettings(options, Role::kConsumer));
  if (!scan.layout.upserts) {
    ARROW_ASSIGN_OR_RAISE(scan.start, ParseStart(options, scan.topics, scan.client));
  }
  ARROW_ASSIGN_OR_RAISE(scan.stop, ParseStop(options, scan.topics, scan.client));
  if (batch_mode && !scan.stop) {
    scan.stop = {.kind = Boundary::Kind::kLatest};
    // The group belongs to the stream, and the next batch run must read the same records.
    scan.client.commits_offsets = false;
  }
  ARROW_ASSIGN_OR_RAISE(scan.discovery_interval, options.Get(kDiscoveryInterval));
  ARROW_ASSIGN_OR_RAISE(const std::string on_gap, options.Get(kOnGap));
  scan.skips_gaps = on_gap == "skip";
  // A format refuses the types that it cannot read when it is asked for a decoder.
  ARROW_RETURN_NOT_OK(RecordDecoder::Make(scan.layout, request));
  return std::make_shared<KafkaSource>(std::move(scan));
}

}  // namespace inlet::kafka
