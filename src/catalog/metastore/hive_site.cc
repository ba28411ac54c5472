#include "catalog/metastore/hive_site.h"

#include <algorithm>
#include <random>

#include "base/environment.h"
#include "base/text.h"
#include "storage/site_file.h"
#include "storage/uri.h"

namespace inlet {
namespace {

// From version 3, Hive also takes most keys without `hive.`.
template <typename T>
Option<T> Key(const std::string& name, std::optional<std::string> default_value = std::nullopt) {
  return Option<T>(
      {.name = "hive." + name, .old_names = {name}, .default_value = std::move(default_value)});
}

Result<std::string> FindSiteFile(const std::string& directory) {
  if (!directory.empty()) return JoinUri(directory, "hive-site.xml");
  if (const auto conf = FindEnvironment("HIVE_CONF_DIR")) return JoinUri(*conf, "hive-site.xml");
  if (const auto home = FindEnvironment("HIVE_HOME")) return JoinUri(*home, "conf/hive-site.xml");
  return Error("set 'hive-conf-dir', or HIVE_CONF_DIR, to the directory of hive-site.xml");
}

Result<HiveSite::Address> ParseAddress(const std::string& uri) {
  const UriParts parts = SplitUri(uri);
  const auto [host, port] = SplitAuthority(parts.authority);
  const int64_t number = port.empty() ? 9083 : ParseInteger(port).value_or(0);
  if (parts.scheme != "thrift" || host.empty() || number < 1 || number > 65535) {
    return Error("'{}' in 'hive.metastore.uris' is not of the form thrift://host:port",
                 Excerpt(uri));
  }
  const bool is_bracketed = host.starts_with('[');
  return HiveSite::Address{std::string(is_bracketed ? host.substr(1, host.size() - 2) : host),
                           static_cast<int>(number)};
}

Result<std::vector<HiveSite::Address>> ReadAddresses(const Properties& settings) {
  const std::string uris = settings.GetText("hive.metastore.uris")
                               .value_or(settings.GetText("metastore.thrift.uris").value_or(""));
  std::vector<HiveSite::Address> addresses;
  for (const std::string& uri : SplitList(uris)) {
    ARROW_ASSIGN_OR_RAISE(addresses.emplace_back(), ParseAddress(uri));
  }
  if (addresses.empty()) {
    return Error("'hive.metastore.uris' is not set; give it the metastore's thrift://host:port");
  }
  ARROW_ASSIGN_OR_RAISE(const std::string selection,
                        settings.Get(Key<std::string>("metastore.uri.selection", "RANDOM")));
  if (EqualsIgnoreCase(selection, "RANDOM")) std::ranges::shuffle(addresses, std::random_device());
  return addresses;
}

Status RefuseUnsupported(const Properties& settings) {
  const Option<bool> key = Key<bool>("metastore.use.SSL", "false");
  ARROW_ASSIGN_OR_RAISE(const bool is_on, settings.Get(key));
  return is_on ? Error("a metastore with TLS ('{}') is not supported", key.name) : Status::OK();
}

Result<std::string> ReadKerberosPrincipal(const Properties& settings) {
  const Option<bool> sasl = Key<bool>("metastore.sasl.enabled", "false");
  ARROW_ASSIGN_OR_RAISE(const bool is_on, settings.Get(sasl));
  if (!is_on) return std::string();
  const auto key = Key<std::string>("metastore.kerberos.principal", "");
  ARROW_ASSIGN_OR_RAISE(const std::string principal, settings.Get(key));
  if (!principal.empty()) return principal;
  return Error("'{}' needs '{}', such as hive/_HOST@EXAMPLE.COM", sasl.name, key.name);
}

Result<std::optional<Duration>> ReadSocketTimeout(const Properties& settings) {
  const auto key = Key<std::string>("metastore.client.socket.timeout");
  ARROW_ASSIGN_OR_RAISE(const auto text, settings.Find(key));
  if (!text) return std::nullopt;
  const Result<Duration> timeout = ParseDuration(ParseInteger(*text) ? *text + "s" : *text);
  ARROW_RETURN_NOT_OK(WithContext(timeout.status(), key.name));
  // Zero is for ever, and Inlet never waits for ever.
  return timeout->count() > 0 ? std::optional(*timeout) : std::nullopt;
}

}  // namespace

Result<HiveSite> MakeHiveSite(const Properties& settings) {
  ARROW_RETURN_NOT_OK(RefuseUnsupported(settings));
  HiveSite site;
  ARROW_ASSIGN_OR_RAISE(site.addresses, ReadAddresses(settings));
  ARROW_ASSIGN_OR_RAISE(site.socket_timeout, ReadSocketTimeout(settings));
  ARROW_ASSIGN_OR_RAISE(site.is_framed, settings.Get(Key<bool>(
                                            "metastore.thrift.framed.transport.enabled", "false")));
  ARROW_ASSIGN_OR_RAISE(
      site.is_compact,
      settings.Get(Key<bool>("metastore.thrift.compact.protocol.enabled", "false")));
  ARROW_ASSIGN_OR_RAISE(site.sends_user,
                        settings.Get(Key<bool>("metastore.execute.setugi", "true")));
  ARROW_ASSIGN_OR_RAISE(site.kerberos_principal, ReadKerberosPrincipal(settings));
  ARROW_ASSIGN_OR_RAISE(const auto batch,
                        settings.Find(Key<int64_t>("metastore.batch.retrieve.max")));
  if (batch > 0) site.batch_size = *batch;
  site.default_partition_name =
      settings.GetText("hive.exec.default.partition.name").value_or(site.default_partition_name);
  ARROW_ASSIGN_OR_RAISE(const std::string managed,
                        settings.Get(Key<std::string>("metastore.warehouse.dir", "")));
  ARROW_ASSIGN_OR_RAISE(
      site.warehouse, settings.Get(Key<std::string>("metastore.warehouse.external.dir", managed)));
  return site;
}

bool EnvironmentNamesHiveSite() { return FindSiteFile("").ok(); }

std::string HiveSite::Address::ToString() const {
  return host.find(':') == std::string::npos ? fmt::format("thrift://{}:{}", host, port)
                                             : fmt::format("thrift://[{}]:{}", host, port);
}

Result<HiveSite> ReadHiveSite(Storage& storage, const std::string& directory,
                              const Properties& overrides) {
  ARROW_ASSIGN_OR_RAISE(const std::string uri, FindSiteFile(directory));
  ARROW_ASSIGN_OR_RAISE(const auto settings, ReadSiteFile(storage, uri));
  if (!settings) {
    return Error("'{}' does not exist; name the directory of hive-site.xml", uri);
  }
  Properties expanded = ExpandVariables(*settings);
  expanded.Merge(overrides);
  Result<HiveSite> site = MakeHiveSite(expanded);
  ARROW_RETURN_NOT_OK(WithContext(site.status(), uri));
  return site;
}

}  // namespace inlet
