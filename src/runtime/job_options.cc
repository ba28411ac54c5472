#include "runtime/job_options.h"

#include "base/text.h"
#include "storage/uri.h"

namespace inlet {

const Option<int64_t> kParallelism{
    {.name = "parallelism.default",
     .old_names = {"execution.parallelism"},
     .default_value = "1",
     .help = "The tasks that read, decode and write: threads, or slots of a cluster."}};
const Option<Duration> kIdleTimeout{
    {.name = "table.exec.source.idle-timeout",
     .default_value = "1 min",
     .help = "A split with nothing to read for this long stops holding the watermark back. "
             "0 means never, as in Flink. So does no value, in a job that drops late rows."}};
const Option<Duration> kWatermarkMaxAhead{
    {.name = "inlet.watermark.max-ahead",
     .default_value = "1 d",
     .help = "A row whose event time is further ahead of the clock is kept, but does not move the "
             "watermark."}};

namespace {

const Option<std::string> kName{
    {.name = "pipeline.name", .help = "The job's label in the log and in `inlet status`."}};
const Option<std::string> kJobId{
    {.name = "inlet.job.id",
     .help = "Names a separate job, whose positions no script without this name inherits."}};
const Option<Duration> kInterval{{.name = "execution.checkpointing.interval",
                                  .default_value = "10 s",
                                  .help = "How often rows are committed."}};
const Option<Duration> kPause{{.name = "execution.checkpointing.min-pause",
                               .default_value = "0",
                               .help = "The least time from one commit's end to the next."}};
const Option<std::string> kDirectory{
    {.name = "execution.checkpointing.dir",
     .old_names = {"state.checkpoints.dir", "state.backend.fs.checkpointdir"},
     .help = "Where checkpoints go, instead of the sink's `_inlet` folder."}};
const Option<Duration> kLeaseTimeout{
    {.name = "inlet.lease.timeout",
     .default_value = "30 s",
     .help = "How long a silent instance keeps its job before another may take it over."}};
const Option<MemorySize> kMemoryLimit{
    {.name = "inlet.memory.limit",
     .default_value = "512 mb",
     .help = "The memory of one job; on a cluster, of each task. Buffers are sized from it, and "
             "the source slows to fit."}};
const Option<int64_t> kBatchRows{
    {.name = "inlet.batch.rows", .default_value = "8192", .help = "The most rows in a batch."}};
const Option<Duration> kWatermarkInterval{
    {.name = "pipeline.auto-watermark-interval",
     .default_value = "200 ms",
     .help =
         "How often a source tells windows and joins its watermark. 0 means after each batch."}};
const Option<std::string> kScratchParent{
    {.name = "io.tmp.dirs",
     .old_names = {"state.backend.rocksdb.localdir"},
     .help = "The local directory for spilled rows and the working copy of the state; the first, "
             "if it is a list. The default is `$TMPDIR`, or `/tmp`."}};

Status CheckRange(const Properties& settings, const OptionSpec& option, int64_t value,
                  int64_t least, int64_t most, std::string_view range) {
  if (value >= least && value <= most) return Status::OK();
  return ErrorAt(settings.SpanOf(option), "'{}' must be {}", option.name, range);
}

// The upper bound keeps a deadline within the clock's range.
Result<Duration> GetTime(const Properties& settings, const Option<Duration>& option,
                         Duration least) {
  ARROW_ASSIGN_OR_RAISE(const Duration time, settings.Get(option));
  ARROW_RETURN_NOT_OK(CheckRange(settings, option, time.count(), least.count(),
                                 Duration(std::chrono::days(3650)).count(),
                                 fmt::format("from {} ms to 3650 days", least.count())));
  return time;
}

}  // namespace

OptionList JobSettings() {
  OptionList list = {
      &kName,      &kJobId,         &kParallelism,       &kInterval,     &kPause,
      &kDirectory, &kIdleTimeout,   &kWatermarkMaxAhead, &kLeaseTimeout, &kMemoryLimit,
      &kBatchRows, &kScratchParent, &kWatermarkInterval};
  for (const OptionSpec* option : RestartPolicy::Settings()) list.push_back(option);
  return list;
}

Result<JobOptions> JobOptions::Make(const Properties& settings) {
  JobOptions options;
  ARROW_ASSIGN_OR_RAISE(options.name, settings.Find(kName));
  options.job_id = Trim(settings.GetText(kJobId.name).value_or(""));
  ARROW_ASSIGN_OR_RAISE(const int64_t parallelism, settings.Get(kParallelism));
  ARROW_RETURN_NOT_OK(CheckRange(settings, kParallelism, parallelism, 1, 1024, "from 1 to 1024"));
  options.parallelism = static_cast<int>(parallelism);

  ARROW_ASSIGN_OR_RAISE(options.checkpoint_interval, GetTime(settings, kInterval, Duration(10)));
  ARROW_ASSIGN_OR_RAISE(options.checkpoint_pause, GetTime(settings, kPause, Duration(0)));
  ARROW_ASSIGN_OR_RAISE(const auto directory, settings.Find(kDirectory));
  if (directory) {
    ARROW_ASSIGN_OR_RAISE(options.checkpoint_directory,
                          Locate(NormalizeUri(*directory), settings.SpanOf(kDirectory)));
  }

  ARROW_ASSIGN_OR_RAISE(options.idle_timeout, settings.Get(kIdleTimeout));
  options.sets_idle_timeout = settings.FindEntry(kIdleTimeout) != nullptr;
  ARROW_ASSIGN_OR_RAISE(options.watermark_interval,
                        GetTime(settings, kWatermarkInterval, Duration(0)));
  ARROW_ASSIGN_OR_RAISE(options.watermark_max_ahead, settings.Get(kWatermarkMaxAhead));
  ARROW_ASSIGN_OR_RAISE(options.lease_timeout, GetTime(settings, kLeaseTimeout, Duration(500)));
  ARROW_ASSIGN_OR_RAISE(const MemorySize memory, settings.Get(kMemoryLimit));
  ARROW_RETURN_NOT_OK(
      CheckRange(settings, kMemoryLimit, memory.bytes, 128 << 20, INT64_MAX, "at least 128 mb"));
  options.memory_bytes = memory.bytes;
  ARROW_ASSIGN_OR_RAISE(options.batch_rows, settings.Get(kBatchRows));
  ARROW_RETURN_NOT_OK(
      CheckRange(settings, kBatchRows, options.batch_rows, 1, 1 << 20, "from 1 to 1048576"));
  ARROW_ASSIGN_OR_RAISE(const auto scratch, settings.Find(kScratchParent));
  if (scratch) {
    const std::string_view paths =
        std::string_view(*scratch).substr(scratch->starts_with("file:") ? 5 : 0);
    options.scratch_parent = Trim(paths.substr(0, paths.find_first_of(",:|")));
  }
  ARROW_ASSIGN_OR_RAISE(options.restart, RestartPolicy::Make(settings));
  return options;
}

}  // namespace inlet
