#include "state/database.h"

#include <rocksdb/cache.h>
#include <rocksdb/compaction_filter.h>
#include <rocksdb/db.h>
#include <rocksdb/file_system.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>

#include <fstream>
#include <map>
#include <thread>

#include "base/mutex.h"
#include "state/record.h"

namespace inlet {
namespace {

/// Every sorted run is one more filter for a look-up to ask, so writers wait above this many.
constexpr int kMostSortedRuns = 24;

Status FromRocks(const rocksdb::Status& status) {
  return status.ok() ? Status::OK() : Status::IOError(status.ToString());
}

using Ttls = std::map<std::string, Duration, std::less<>>;

class ExpiryFilter : public rocksdb::CompactionFilter {
 public:
  ExpiryFilter(Ttls ttls, int64_t now) : ttls_(std::move(ttls)), now_(now) {}

  const char* Name() const override { return "inlet.expiry"; }

  bool Filter(int /*level*/, const rocksdb::Slice& key, const rocksdb::Slice& record,
              std::string* /*new_value*/, bool* /*value_changed*/) const override {
    const auto ttl = ttls_.find(key.ToStringView().substr(0, kTablePrefixBytes));
    return ttl != ttls_.end() &&
           RecordHeader::Read(record.ToStringView()).written <= now_ - ttl->second.count();
  }

 private:
  const Ttls ttls_;
  const int64_t now_;
};

class ExpiryFilters : public rocksdb::CompactionFilterFactory {
 public:
  explicit ExpiryFilters(std::function<int64_t()> now) : now_(std::move(now)) {}

  const char* Name() const override { return "inlet.expiry"; }

  void Set(std::string_view table_prefix, Duration ttl) {
    const MutexLock lock(mutex_);
    ttls_[std::string(table_prefix)] = ttl;
  }

  std::unique_ptr<rocksdb::CompactionFilter> CreateCompactionFilter(
      const rocksdb::CompactionFilter::Context& /*context*/) override {
    const MutexLock lock(mutex_);
    return ttls_.empty() ? nullptr : std::make_unique<ExpiryFilter>(ttls_, now_());
  }

 private:
  const std::function<int64_t()> now_;
  Mutex mutex_;
  Ttls ttls_ GUARDED_BY(mutex_);
};

/// An unsynced file skips every sync, since no scratch file is read after a crash.
class UnsyncedFile : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  using FSWritableFileOwnerWrapper::FSWritableFileOwnerWrapper;

  rocksdb::IOStatus Sync(const rocksdb::IOOptions&, rocksdb::IODebugContext*) override {
    return {};
  }
  rocksdb::IOStatus Fsync(const rocksdb::IOOptions&, rocksdb::IODebugContext*) override {
    return {};
  }
};

class UnsyncedFileSystem : public rocksdb::FileSystemWrapper {
 public:
  UnsyncedFileSystem() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}

  const char* Name() const override { return "inlet.unsynced"; }

  rocksdb::IOStatus NewWritableFile(const std::string& name, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewWritableFile(name, options, file, debug);
    if (status.ok()) *file = std::make_unique<UnsyncedFile>(std::move(*file));
    return status;
  }

  // An ingested file is opened again only to sync it, which this answer spares.
  rocksdb::IOStatus ReopenWritableFile(const std::string&, const rocksdb::FileOptions&,
                                       std::unique_ptr<rocksdb::FSWritableFile>*,
                                       rocksdb::IODebugContext*) override {
    return rocksdb::IOStatus::NotSupported();
  }
};

class SilentLogger : public rocksdb::Logger {
 public:
  SilentLogger() : Logger(rocksdb::HEADER_LEVEL) {}
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

// Universal compaction merges files of like size, so that a small change rewrites, and a checkpoint
// uploads, no large file.
rocksdb::Options MakeRocksOptions(int64_t cache_bytes) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::LRUCacheOptions(cache_bytes, /*_num_shard_bits=*/0,
                                               /*_strict_capacity_limit=*/false,
                                               /*_high_pri_pool_ratio=*/0.9)
                          .MakeSharedCache();
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;
  // Checkpoints hold these files, so a newer RocksDB must not change their format unnoticed.
  table.format_version = 6;

  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.create_if_missing = true;
  options.db_host_id.clear();
  options.info_log = std::make_shared<SilentLogger>();
  options.stats_dump_period_sec = options.stats_persist_period_sec = 0;
  options.compaction_style = rocksdb::kCompactionStyleUniversal;
  options.compaction_options_universal.size_ratio = 30;
  options.compaction_options_universal.min_merge_width = 3;
  options.compaction_options_universal.max_size_amplification_percent = 300;
  options.level0_file_num_compaction_trigger = 8;
  options.periodic_compaction_seconds = 0;
  options.compression = rocksdb::kLZ4Compression;
  options.compaction_readahead_size = 256 << 10;
  options.max_manifest_file_size = 64 << 10;
  options.allow_fallocate = false;
  options.max_file_opening_threads = 1;
  return options;
}

class SortedFileWriter : public Database::Writer {
 public:
  SortedFileWriter(rocksdb::DB& db, const rocksdb::Options& options, std::string path)
      : db_(db),
        path_(std::move(path)),
        file_(rocksdb::EnvOptions(options), options, /*column_family=*/nullptr,
              /*invalidate_page_cache=*/false) {}

  void Put(std::string_view key, std::string_view record) override {
    if (Begin()) status_ = file_.Put(key, record);
  }
  void Delete(std::string_view key) override {
    if (Begin()) status_ = file_.Delete(key);
  }
  void DeleteRange(std::string_view first, std::string_view end) override {
    if (Begin()) status_ = file_.DeleteRange(first, end);
  }

  Status Finish() override {
    ARROW_RETURN_NOT_OK(FromRocks(status_));
    if (!is_open_) return Status::OK();
    ARROW_RETURN_NOT_OK(FromRocks(file_.Finish()));
    WaitForCompactions();
    rocksdb::IngestExternalFileOptions options;
    options.move_files = true;
    return FromRocks(db_.IngestExternalFile({path_}, options));
  }

 private:
  bool Begin() {
    if (!std::exchange(is_open_, true)) status_ = file_.Open(path_);
    return status_.ok();
  }

  // Ingestion knows no write stall. After a failed compaction none runs, and ingestion tells why.
  void WaitForCompactions() const {
    std::string runs;
    uint64_t running = 0;
    while (db_.GetProperty("rocksdb.num-files-at-level0", &runs) &&
           std::stoi(runs) > kMostSortedRuns &&
           db_.GetIntProperty("rocksdb.num-running-compactions", &running) && running > 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }

  rocksdb::DB& db_;
  const std::string path_;
  rocksdb::SstFileWriter file_;
  rocksdb::Status status_;
  bool is_open_ = false;
};

class RocksDatabase : public Database {
 public:
  RocksDatabase(std::filesystem::path directory, Options options)
      : directory_(std::move(directory)),
        env_(rocksdb::NewCompositeEnv(std::make_shared<UnsyncedFileSystem>())),
        expiry_(std::make_shared<ExpiryFilters>(std::move(options.now))),
        options_(MakeRocksOptions(options.cache_bytes)) {
    options_.env = env_.get();
    options_.compaction_filter_factory = expiry_;
  }

  ~RocksDatabase() override {
    db_.reset();
    std::error_code error;
    std::filesystem::remove_all(directory_, error);
  }

  Status Open() {
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(directory_, error)) {
      const std::string name = entry.path().filename();
      if (!name.starts_with("MANIFEST-")) continue;
      if (!(std::ofstream(directory_ / "CURRENT") << name << '\n' << std::flush)) {
        return Status::IOError("a file cannot be written");
      }
    }
    ARROW_RETURN_NOT_OK(FromRocks(rocksdb::DB::Open(options_, directory_, &db_)));
    // What the task writes is soon replaced or merged, so only compactions compress.
    options_.compression = rocksdb::kNoCompression;
    return Status::OK();
  }

  Result<bool> Get(std::string_view key, std::string* record) override {
    const rocksdb::Status status = db_->Get(rocksdb::ReadOptions(), key, record);
    if (status.IsNotFound()) return false;
    ARROW_RETURN_NOT_OK(FromRocks(status));
    return true;
  }

  Status Scan(std::string_view first, std::string_view end, const Visit& visit) override {
    const rocksdb::Slice bound(end);
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &bound;
    options.fill_cache = false;
    const std::unique_ptr<rocksdb::Iterator> at(db_->NewIterator(options));
    at->Seek(first);
    while (at->Valid() && visit(at->key().ToStringView(), at->value().ToStringView())) at->Next();
    return FromRocks(at->status());
  }

  std::unique_ptr<Writer> NewWriter() override {
    return std::make_unique<SortedFileWriter>(*db_, options_, directory_ / "incoming");
  }

  void SetTtl(std::string_view table_prefix, Duration ttl) override {
    expiry_->Set(table_prefix, ttl);
    // Files that nothing is merged into must be rewritten now and then, or they would never shrink.
    const auto period =
        std::max<int64_t>(std::chrono::ceil<std::chrono::seconds>(ttl).count(), 3600);
    if (period >= compaction_period_) return;
    compaction_period_ = period;
    db_->SetOptions({{"periodic_compaction_seconds", std::to_string(period)}})
        .PermitUncheckedError();
  }

  int64_t ApproximateBytes(std::string_view first, std::string_view end) override {
    const rocksdb::Range range(first, end);
    uint64_t bytes = 0;
    db_->GetApproximateSizes(&range, 1, &bytes).PermitUncheckedError();
    // That counts whole blocks, so a range within one has no size.
    constexpr uint64_t kBlockBytes = 4096;
    const auto add = [&](std::string_view key, std::string_view record) {
      return (bytes += key.size() + record.size()) < kBlockBytes;
    };
    if (bytes == 0) ARROW_UNUSED(Scan(first, end, add));
    return static_cast<int64_t>(bytes);
  }

  Result<std::vector<LiveFile>> PinFiles() override {
    ARROW_RETURN_NOT_OK(FromRocks(db_->DisableFileDeletions()));
    std::vector<rocksdb::LiveFileStorageInfo> all;
    ARROW_RETURN_NOT_OK(FromRocks(db_->GetLiveFilesStorageInfo({}, &all)));
    std::vector<LiveFile> files;
    for (const rocksdb::LiveFileStorageInfo& file : all) {
      if (file.file_type != rocksdb::kTableFile && file.file_type != rocksdb::kDescriptorFile) {
        continue;
      }
      files.push_back({directory_ / file.relative_filename, static_cast<int64_t>(file.size)});
    }
    return files;
  }

  Status UnpinFiles() override { return FromRocks(db_->EnableFileDeletions()); }

 private:
  const std::filesystem::path directory_;
  const std::unique_ptr<rocksdb::Env> env_;
  const std::shared_ptr<ExpiryFilters> expiry_;
  rocksdb::Options options_;
  std::unique_ptr<rocksdb::DB> db_;
  int64_t compaction_period_ = INT64_MAX;
};

}  // namespace

Result<std::unique_ptr<Database>> Database::Open(const std::filesystem::path& directory,
                                                 Options options) {
  auto database = std::make_unique<RocksDatabase>(directory, std::move(options));
  ARROW_RETURN_NOT_OK(database->Open());
  return database;
}

}  // namespace inlet
