#include "connectors/files/source/file_source.h"

#include <re2/re2.h>

#include "connectors/files/files_options.h"
#include "connectors/files/source/file_scan.h"
#include "connectors/files/source/file_split.h"
#include "runtime/api/abilities/survey.h"
#include "storage/uri.h"

namespace inlet::files {
namespace {

/// A watched directory goes on from one above or below it, so that no file is read twice.
class DirectorySurvey : public SourceSurvey {
 public:
  using SourceSurvey::SourceSurvey;

  bool Selects(const std::string& selector, const std::string& stream) const override {
    return IsWithin(stream, selector) || IsWithin(selector, stream);
  }

  Result<std::vector<Split>> Resume(const std::vector<ResumedStreams>& parts,
                                    const std::set<std::string>&) const override {
    const SavedPosition& saved = *parts.front().position;
    if (saved.selector == selector()) return saved.splits;
    std::vector<Split> finished;
    std::set<std::string> started;
    std::set<std::string> unfinished;
    for (const Split& split : saved.splits) {
      ARROW_ASSIGN_OR_RAISE(const FileSplit range, FileSplit::Parse(split));
      const std::string& file = range.file.uri;
      if (split.finished || range.position != 0) started.insert(file);
      if (!split.finished) unfinished.insert(file);
      if (started.contains(file) && unfinished.contains(file)) {
        return Error(
            "the job stopped in the middle of {}, so its path cannot change yet. Run its script "
            "once as it was, with --catch-up, and then edit it",
            file);
      }
      // Ids are relative to the path, so the old ones could meet new ones.
      if (split.finished) {
        finished.push_back(
            {fmt::format("{} from byte {}", file, range.begin), split.position, true});
      }
    }
    return finished;
  }
};

class FileSource : public Source, public SupportsSurvey {
 public:
  explicit FileSource(FileScan scan) : scan_(std::make_shared<FileScan>(std::move(scan))) {}

  SourceTraits traits() const override {
    const Format& format = *scan_->table.format;
    return {.identity = scan_->table.location,
            .split_noun = "file",
            .backlog_noun = "byte",
            .bounded = !scan_->monitor_interval,
            .changelog = format.is_changelog(),
            .may_repeat_changes = format.is_changelog(),
            .grows_by_splits = scan_->monitor_interval.has_value(),
            .skips_bad_records = format.ignores_errors(),
            .skip_hint = scan_->table.hive ? "" : SkipOption(format.name())};
  }

  Result<std::unique_ptr<SourceSurvey>> Survey() const override {
    if (!scan_->monitor_interval || scan_->table.hive)
      return std::make_unique<SourceSurvey>(scan_->table.location);
    return std::make_unique<DirectorySurvey>(scan_->table.location);
  }

  Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(const ReadContext&) const override {
    return scan_->is_hive_stream() ? MakeHiveStreamEnumerator(scan_) : MakeFileEnumerator(scan_);
  }

  Result<std::unique_ptr<SourceReader>> MakeReader(const ReadContext& context) const override {
    return MakeFileReader(scan_, context);
  }

 private:
  static std::string SkipOption(const std::string& format) {
    if (format != "csv" && !format.ends_with("json")) return "";
    return fmt::format("'{}.ignore-parse-errors'", format);
  }

  std::shared_ptr<const FileScan> scan_;
};

Status ReadFilesystemOptions(FileScan* scan) {
  const Properties& options = scan->table.options;
  ARROW_ASSIGN_OR_RAISE(scan->monitor_interval, options.Find(kMonitorInterval));
  if (scan->monitor_interval == Duration(0)) {
    return ErrorAt(options.SpanOf(kMonitorInterval),
                   "option '{}' must be above 0; leave it out to read the path once",
                   kMonitorInterval.name);
  }
  ARROW_ASSIGN_OR_RAISE(const std::optional<std::string> pattern, options.Find(kPathPattern));
  if (!pattern) return Status::OK();
  auto regex = std::make_shared<RE2>(*pattern, RE2::Quiet);
  if (!regex->ok()) {
    return ErrorAt(options.SpanOf(kPathPattern), "option '{}': {}", kPathPattern.name,
                   regex->error());
  }
  scan->path_filter = [regex](std::string_view uri) {
    return RE2::FullMatch(SplitUri(uri).path, *regex);
  };
  return Status::OK();
}

Status ReadHiveOptions(const TimeZone& zone, FileScan* scan) {
  const Properties& options = scan->table.options;
  ARROW_ASSIGN_OR_RAISE(const bool streaming, options.Get(kStreamingSource));
  if (!streaming) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(scan->order, PartitionOrder::Make(scan->table, zone));
  ARROW_ASSIGN_OR_RAISE(const std::string include, options.Get(kPartitionInclude));
  scan->reads_latest_partition = scan->is_lookup && include == "latest";
  ARROW_ASSIGN_OR_RAISE(const auto interval, options.Find(kStreamingInterval));
  if (interval == Duration(0)) {
    return ErrorAt(options.SpanOf(kStreamingInterval), "option '{}' must be above 0",
                   kStreamingInterval.name);
  }
  scan->monitor_interval = interval.value_or(std::chrono::minutes(scan->is_lookup ? 60 : 1));
  ARROW_ASSIGN_OR_RAISE(const std::string on_rewrite, options.Get(kOnRewrite));
  if (on_rewrite == "skip") scan->on_rewrite = FileScan::OnRewrite::kSkip;
  if (on_rewrite == "read") scan->on_rewrite = FileScan::OnRewrite::kRead;
  return Status::OK();
}

Status ReadScanOptions(const TableContext& context, FileScan* scan) {
  return scan->table.hive ? ReadHiveOptions(context.zone, scan) : ReadFilesystemOptions(scan);
}

Status CheckLookup(const FileScan& scan) {
  const FileTable& table = scan.table;
  if (table.format->is_changelog()) {
    return Error(
        "table {} cannot be looked up, since format '{}' holds changes; join it without FOR "
        "SYSTEM_TIME AS OF, or as of an event time",
        table.name.ToString(), table.format->name());
  }
  if (!table.hive) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::string include, table.options.Get(kPartitionInclude));
  if (include != "latest") return Status::OK();
  if (!scan.reads_latest_partition) {
    return ErrorAt(table.options.SpanOf(kPartitionInclude), "'{}' = 'latest' needs '{}' = 'true'",
                   kPartitionInclude.name, kStreamingSource.name);
  }
  if (table.options.FindEntry(kStartOffset) == nullptr) return Status::OK();
  return ErrorAt(table.options.SpanOf(kStartOffset),
                 "option '{}' does not go with '{}' = 'latest'; remove one of them",
                 kStartOffset.name, kPartitionInclude.name);
}

}  // namespace

std::vector<MetadataKey> FileMetadataKeys() {
  return {{.key = "file.path", .type = Type::String().WithNullable(false)},
          {.key = "file.name", .type = Type::String().WithNullable(false)},
          {.key = "file.size", .type = Type::Of(TypeId::kBigInt).WithNullable(false)},
          {.key = "file.modification-time", .type = Type::TimestampLtz(3).WithNullable(false)}};
}

Result<std::shared_ptr<const Source>> MakeFileSource(FileTable table, const TableContext& context,
                                                     const ScanRequest& request) {
  FileScan scan{.table = std::move(table), .request = request};
  ARROW_RETURN_NOT_OK(ReadScanOptions(context, &scan));
  if (context.batch_mode) scan.monitor_interval.reset();
  return std::make_shared<FileSource>(std::move(scan));
}

Result<Lookup> MakeFileLookup(FileTable table, const TableContext& context,
                              const ScanRequest& request) {
  FileScan scan{.table = std::move(table), .request = request, .is_lookup = true};
  ARROW_RETURN_NOT_OK(ReadScanOptions(context, &scan));
  ARROW_RETURN_NOT_OK(CheckLookup(scan));
  // A table that is followed as a stream is loaded as often as that would look for files.
  const std::optional<Duration> monitored = std::exchange(scan.monitor_interval, std::nullopt);
  ARROW_ASSIGN_OR_RAISE(Duration interval, scan.table.options.Get(kLookupTtl));
  if (monitored &&
      (scan.reads_latest_partition || scan.table.options.FindEntry(kLookupTtl) == nullptr)) {
    interval = *monitored;
  }
  return ReloadedLookup{std::make_shared<FileSource>(std::move(scan)), interval};
}

}  // namespace inlet::files
