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
    if (!scan_->monitor_interval) return std::make_unique<SourceSurvey>(scan_->table.location);
    return std::make_unique<DirectorySurvey>(scan_->table.location);
  }

  Result<std::unique_ptr<SplitEnumerator>> MakeEnumerator(const ReadContext&) const override {
    return MakeFileEnumerator(scan_);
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

Status CheckHiveOptions(const Properties& options) {
  ARROW_ASSIGN_OR_RAISE(const bool streaming, options.Get(kStreamingSource));
  if (!streaming) return Status::OK();
  return ErrorAt(options.SpanOf(kStreamingSource),
                 "'{0}' is not supported; read the table once with /*+ OPTIONS('{0}'='false') */, "
                 "or follow its directory with 'connector'='filesystem' and '{1}'",
                 kStreamingSource.name, kMonitorInterval.name);
}

}  // namespace

std::vector<MetadataKey> FileMetadataKeys() {
  return {{.key = "file.path", .type = Type::String().WithNullable(false)},
          {.key = "file.name", .type = Type::String().WithNullable(false)},
          {.key = "file.size", .type = Type::Of(TypeId::kBigInt).WithNullable(false)},
          {.key = "file.modification-time", .type = Type::TimestampLtz(3).WithNullable(false)}};
}

Result<std::shared_ptr<const Source>> MakeFileSource(FileTable table, const ScanRequest& request) {
  FileScan scan{.table = std::move(table), .request = request};
  ARROW_RETURN_NOT_OK(scan.table.hive ? CheckHiveOptions(scan.table.options)
                                      : ReadFilesystemOptions(&scan));
  return std::make_shared<FileSource>(std::move(scan));
}

}  // namespace inlet::files
