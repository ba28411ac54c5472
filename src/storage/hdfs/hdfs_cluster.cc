#include "storage/hdfs/hdfs_cluster.h"

#include <charconv>

#include "base/text.h"
#include "storage/uri.h"

namespace inlet {
namespace {

const std::string kRpcAddress = "dfs.namenode.rpc-address";
constexpr std::string_view kUsualRpcPort = "8020";

std::string_view HostOf(std::string_view authority) { return SplitAuthority(authority).first; }

std::string WithPort(std::string_view authority) {
  const auto [host, port] = SplitAuthority(authority);
  return fmt::format("{}:{}", ToLower(host), port.empty() ? kUsualRpcPort : port);
}

// Empty unless the default file system is HDFS.
std::string DefaultAuthority(const Properties& settings) {
  const std::string uri =
      settings.GetText("fs.defaultFS").value_or(settings.GetText("fs.default.name").value_or(""));
  const UriParts parts = SplitUri(uri);
  return std::string(parts.scheme == "hdfs" ? parts.authority : "");
}

bool IsOn(const Properties& settings, std::string_view key) {
  return EqualsIgnoreCase(settings.GetText(key).value_or(""), "true");
}

// Where the cluster serves both, HTTPS is chosen: requests carry data and delegation tokens.
bool ServesHttps(const Properties& settings) {
  const std::optional<std::string> policy = settings.GetText("dfs.http.policy");
  // Hadoop 2 also has an older key.
  return policy ? !EqualsIgnoreCase(Trim(*policy), "HTTP_ONLY")
                : IsOn(settings, "dfs.https.enable");
}

// Hadoop's own client encrypts data under these settings, and WebHDFS over HTTP would not.
Status CheckTransferProtection(const Properties& settings) {
  const auto qualities = SplitList(settings.GetText("dfs.data.transfer.protection").value_or(""));
  const bool is_private = qualities.size() == 1 && EqualsIgnoreCase(qualities[0], "privacy");
  const bool encrypts = IsOn(settings, "dfs.encrypt.data.transfer");
  if (ServesHttps(settings) || (!is_private && !encrypts)) return Status::OK();
  const std::string_view key =
      encrypts ? "dfs.encrypt.data.transfer" : "dfs.data.transfer.protection";
  return Error(
      "'{0}' asks for data to be encrypted on its way, but WebHDFS is served over HTTP only; set "
      "the cluster's 'dfs.http.policy' to HTTP_AND_HTTPS, or send data in the clear with "
      "`-D flink.hadoop.{0}={1}`",
      key, encrypts ? "false" : "authentication");
}

class ClusterFinder {
 public:
  explicit ClusterFinder(const Properties& settings)
      : settings_(settings),
        is_https_(ServesHttps(settings)),
        scheme_(is_https_ ? "https" : "http") {}

  HdfsCluster Find(std::string_view authority) {
    if (!FindNameService(std::string(HostOf(authority))) && !FindNameNode(authority)) {
      cluster_.authority = WithPort(authority);
      // The site may still have a web address for that host, or for any.
      const std::string web = Text(WebKey(""));
      cluster_.is_configured = HostOf(web) == HostOf(authority);
      const bool is_meant = cluster_.is_configured || HostOf(web) == "0.0.0.0";
      AddNameNode(HostOf(authority), is_meant ? web : "");
    }
    return cluster_;
  }

 private:
  std::string Text(const std::string& key) const { return settings_.GetText(key).value_or(""); }
  std::string WebKey(std::string_view suffix) const {
    return fmt::format("dfs.namenode.{}-address{}", scheme_, suffix);
  }

  bool FindNameService(const std::string& name) {
    std::vector<std::string> suffixes = {"." + name};
    for (const std::string& id : SplitList(Text("dfs.ha.namenodes." + name))) {
      suffixes.push_back(fmt::format(".{}.{}", name, id));
    }
    for (const std::string& suffix : suffixes) {
      const std::string rpc = Text(kRpcAddress + suffix);
      const std::string web = Text(WebKey(suffix));
      if (!rpc.empty() || !web.empty()) AddNameNode(HostOf(rpc), web);
    }
    cluster_.authority = name;
    return cluster_.is_configured = !cluster_.name_nodes.empty();
  }

  // Without a port, any NameNode on that host will do.
  bool FindNameNode(std::string_view authority) {
    const Properties addresses = settings_.WithoutPrefix(kRpcAddress);
    std::vector<std::pair<std::string, std::string>> known;
    for (const auto& [suffix, entry] : addresses.entries()) known.emplace_back(entry.value, suffix);
    known.emplace_back(DefaultAuthority(settings_), "");
    const bool has_port = !SplitAuthority(authority).second.empty();
    for (const auto& [address, suffix] : known) {
      if (!EqualsIgnoreCase(HostOf(address), HostOf(authority))) continue;
      if (has_port && WithPort(address) != WithPort(authority)) continue;
      cluster_.authority = WithPort(address);
      AddNameNode(HostOf(address), Text(WebKey(suffix)));
      return cluster_.is_configured = true;
    }
    return false;
  }

  void AddNameNode(std::string_view host, std::string_view web_address) {
    const auto [web_host, web_port] = SplitAuthority(web_address);
    if (!web_host.empty() && web_host != "0.0.0.0") host = web_host;
    const auto add = [&](std::string_view port) {
      cluster_.name_nodes.push_back(fmt::format("{}://{}:{}", scheme_, host, port));
    };
    if (!web_port.empty()) return add(web_port);
    // Hadoop 3, then Hadoop 2.
    add(is_https_ ? "9871" : "9870");
    add(is_https_ ? "50470" : "50070");
  }

  const Properties& settings_;
  const bool is_https_;
  const std::string scheme_;
  HdfsCluster cluster_;
};

// WebHDFS would use the DataNode's settings, and no umask.
Status AddCreationOptions(const Properties& settings, HdfsCluster& cluster) {
  if (const auto copies = settings.GetText("dfs.replication")) {
    cluster.file_options["replication"] = *copies;
  }
  const std::string text = settings.GetText("fs.permissions.umask-mode").value_or("022");
  unsigned umask = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), umask, 8);
  if (error != std::errc() || end != text.data() + text.size()) {
    return Error("'fs.permissions.umask-mode' is '{}'; write it in octal, as 022", Excerpt(text));
  }
  cluster.file_options["permission"] = fmt::format("{:o}", 0666 & ~umask);
  cluster.directory_options["permission"] = fmt::format("{:o}", 0777 & ~umask);
  return Status::OK();
}

Result<HdfsCluster> Complete(const Properties& settings, HdfsCluster cluster) {
  cluster.uses_kerberos =
      EqualsIgnoreCase(settings.GetText("hadoop.security.authentication").value_or(""), "kerberos");
  for (const std::string& url : cluster.name_nodes) {
    if (!IsHostAndPort(url.substr(url.find("//") + 2))) {
      return Error("'{}' in hdfs-site.xml is not a NameNode's host:port", Excerpt(url));
    }
  }
  ARROW_RETURN_NOT_OK(CheckTransferProtection(settings));
  ARROW_RETURN_NOT_OK(AddCreationOptions(settings, cluster));
  return cluster;
}

}  // namespace

Result<HdfsCluster> FindHdfsCluster(const std::vector<Properties>& configurations,
                                    std::string_view authority) {
  std::string wanted(authority);
  for (const Properties& settings : configurations) {
    if (wanted.empty()) wanted = DefaultAuthority(settings);
  }
  if (wanted.empty()) {
    return Error(
        "the path names no NameNode, and 'fs.defaultFS' names none; write hdfs://host:port/path, "
        "or set HADOOP_CONF_DIR to the directory of core-site.xml");
  }
  if (!IsHostAndPort(wanted)) {
    return Error("an HDFS path must start with hdfs://host:port or hdfs://nameservice");
  }
  for (const Properties& settings : configurations) {
    HdfsCluster cluster = ClusterFinder(settings).Find(wanted);
    if (cluster.is_configured) return Complete(settings, std::move(cluster));
  }
  return Complete(configurations.front(), ClusterFinder(configurations.front()).Find(wanted));
}

}  // namespace inlet
