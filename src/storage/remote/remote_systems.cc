#include "storage/remote/remote_systems.h"

#include <algorithm>
#include <ranges>

#include "base/environment.h"
#include "base/text.h"
#include "storage/hdfs/hdfs_storage.h"
#include "storage/local_storage.h"
#include "storage/s3/s3_storage.h"
#include "storage/site_file.h"
#include "storage/storage_router.h"
#include "storage/uri.h"

namespace inlet {
namespace {

const Option<std::string> kHadoopKeys({.name = "flink.hadoop.*",
                                       .help = "A Hadoop setting, over those of the site files."});
const Option<std::string> kConfDir(
    {.name = "env.hadoop.conf.dir",
     .old_names = {"fs.hdfs.hadoopconf"},
     .help = "The directory of core-site.xml and hdfs-site.xml, if HADOOP_CONF_DIR is not set."});

bool IsStorageKey(std::string_view key) {
  constexpr std::string_view kPrefixes[] = {"s3.", "s3a.",          "presto.",
                                            "fs.", "flink.hadoop.", "env.hadoop."};
  return std::ranges::any_of(kPrefixes, [&](auto prefix) { return key.starts_with(prefix); });
}

// Adds the directory's site files to `settings`. False if it has none.
Result<bool> ReadSites(Storage& storage, const std::string& directory, Properties& settings) {
  bool found = false;
  for (const char* name : {"core-site.xml", "hdfs-site.xml"}) {
    ARROW_ASSIGN_OR_RAISE(const auto site, ReadSiteFile(storage, JoinUri(directory, name)));
    if (site) settings.Merge(*site);
    found |= site.has_value();
  }
  return found;
}

// In Flink's order, from the weakest.
Result<Properties> ReadMachineSites(const Properties& session) {
  std::vector<std::string> directories;
  if (const auto home = FindEnvironment("HADOOP_HOME")) {
    directories = {JoinUri(*home, "conf"), JoinUri(*home, "etc/hadoop")};
  }
  if (const auto* entry = session.FindEntry(kConfDir)) directories.push_back(entry->value);
  if (const auto directory = FindEnvironment("HADOOP_CONF_DIR")) directories.push_back(*directory);
  Properties settings;
  for (const std::string& directory : directories) {
    ARROW_RETURN_NOT_OK(ReadSites(*MakeLocalStorage(), directory, settings));
  }
  return settings;
}

}  // namespace

void RemoteSystems::Configure(const Properties& settings) {
  Properties ours;
  for (const auto& [key, entry] : settings.entries()) {
    if (IsStorageKey(key)) ours.Set(key, entry.value, entry.key_span, entry.value_span);
  }
  const auto is_same = [](const auto& left, const auto& right) {
    return left.first == right.first && left.second.value == right.second.value;
  };
  const MutexLock lock(mutex_);
  if (std::ranges::equal(ours.entries(), session_.entries(), is_same)) return;
  session_ = std::move(ours);
  Forget();
}

Status RemoteSystems::AddHadoopConfDir(Storage& storage, const std::string& directory) {
  Properties settings;
  ARROW_ASSIGN_OR_RAISE(const bool found, ReadSites(storage, directory, settings));
  if (!found) return Error("'{}' has neither core-site.xml nor hdfs-site.xml", directory);
  const MutexLock lock(mutex_);
  const auto is_known = [&](const auto& site) { return site.first == directory; };
  if (std::ranges::any_of(catalog_sites_, is_known)) return Status::OK();
  catalog_sites_.emplace_back(directory, std::move(settings));
  Forget();
  return Status::OK();
}

Result<std::string> RemoteSystems::ResolveHdfs(const std::string& uri) {
  const MutexLock lock(mutex_);
  ARROW_ASSIGN_OR_RAISE(const HdfsCluster* cluster, ClusterOf(uri));
  return fmt::format("hdfs://{}{}", cluster->authority, SplitUri(uri).path);
}

Result<std::shared_ptr<Storage>> RemoteSystems::Find(const std::string& uri) {
  const MutexLock lock(mutex_);
  std::shared_ptr<Storage>& storage = started_[std::string(OriginOf(uri))];
  if (!storage) {
    ARROW_ASSIGN_OR_RAISE(storage, Start(uri));
  }
  return storage;
}

Result<std::shared_ptr<Storage>> RemoteSystems::Start(const std::string& uri) {
  const UriParts parts = SplitUri(uri);
  if (parts.scheme == "hdfs") {
    ARROW_ASSIGN_OR_RAISE(const HdfsCluster* cluster, ClusterOf(uri));
    return MakeHdfsStorage(*cluster);
  }
  if (parts.scheme != "s3a") {
    return Error("the file system '{}' is not supported; there are file, hdfs, s3 and s3a",
                 parts.scheme);
  }
  ARROW_ASSIGN_OR_RAISE(const auto configurations, HadoopConfigurations());
  Properties hadoop;
  for (const Properties& settings : configurations | std::views::reverse) hadoop.Merge(settings);
  ARROW_ASSIGN_OR_RAISE(S3Bucket bucket,
                        FindS3Bucket(hadoop, session_, std::string(parts.authority)));
  return MakeS3Storage(std::move(bucket));
}

Result<const HdfsCluster*> RemoteSystems::ClusterOf(const std::string& uri) {
  const UriParts parts = SplitUri(uri);
  const std::string authority(parts.authority);
  if (!clusters_.contains(authority)) {
    ARROW_ASSIGN_OR_RAISE(const auto configurations, HadoopConfigurations());
    Result<HdfsCluster> cluster = FindHdfsCluster(configurations, authority);
    // By its path alone, since a wrong authority may hold a password.
    ARROW_RETURN_NOT_OK(
        WithContext(cluster.status(), fmt::format("cannot use '{}' on HDFS", Excerpt(parts.path))));
    clusters_[authority] = std::move(*cluster);
  }
  return &clusters_[authority];
}

Result<std::vector<Properties>> RemoteSystems::HadoopConfigurations() const {
  std::vector<Properties> configurations;
  for (const auto& [directory, settings] : catalog_sites_) configurations.push_back(settings);
  ARROW_ASSIGN_OR_RAISE(configurations.emplace_back(), ReadMachineSites(session_));
  for (Properties& settings : configurations) {
    settings.Merge(session_.WithoutPrefix("flink.hadoop."));
    settings = ExpandVariables(settings);
  }
  return configurations;
}

void RemoteSystems::Forget() {
  clusters_.clear();
  started_.clear();
}

const OptionList& StorageSettings() {
  static const OptionList settings = [] {
    OptionList list = S3Settings();
    list.insert(list.end(), {&kHadoopKeys, &kConfDir});
    return list;
  }();
  return settings;
}

}  // namespace inlet
