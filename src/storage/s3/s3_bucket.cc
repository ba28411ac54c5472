#include "storage/s3/s3_bucket.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "storage/remote/http.h"
#include "storage/s3/s3_option.h"
#include "storage/uri.h"

namespace inlet {
namespace {

const auto kEndpoint = DeclareS3Option<std::string>(
    {"endpoint"}, {.help = "The S3 service, as a URL or a host. Without it, Amazon's."});
const auto kRegion = DeclareS3Option<std::string>(
    {"endpoint.region", "region"},
    {.help = "The region to sign for. Without it, the endpoint's, AWS_REGION or us-east-1."});
const auto kAccessKey = DeclareS3Option<std::string>(
    {"access-key", "access.key"},
    {.help = "The access key. Without it, keys are found as AWS's tools find them."});
const auto kSecretKey = DeclareS3Option<std::string>({"secret-key", "secret.key"},
                                                     {.help = "The secret of the access key."});
const auto kSessionToken =
    DeclareS3Option<std::string>({"session.token"}, {.help = "The token of temporary keys."});
const auto kPathStyle = DeclareS3Option<bool>(
    {"path.style.access", "path-style-access"},
    {.default_value = "false", .help = "Put the bucket in the URL's path, not in its host."});
const auto kUseTls = DeclareS3Option<bool>(
    {"connection.ssl.enabled", "ssl.enabled"},
    {.default_value = "true", .help = "Use HTTPS for an endpoint that has no scheme."});
const auto kUploadPart = DeclareS3Option<MemorySize>(
    {"multipart.size"},
    {.default_value = "64MB", .help = "A larger file is uploaded in parts of this size."});
const auto kCopyPart = DeclareS3Option<MemorySize>(
    {"multipart.threshold"},
    {.default_value = "1GB", .help = "A larger file is published by copying parts of this size."});
const auto kPerBucket = DeclareS3Option<std::string>(
    {"bucket.*"}, {.help = "A setting for one bucket alone, as in `s3.bucket.logs.endpoint`."});

// Sets the keys under `prefix` in `settings`, each under its usual name.
void Overlay(const Properties& layer, std::string_view prefix, Properties& settings) {
  const Properties found = layer.WithoutPrefix(prefix);
  for (const auto& [suffix, entry] : found.entries()) {
    std::string key = "s3." + suffix;
    for (const OptionSpec* option : S3Settings()) {
      if (std::ranges::count(option->old_names, key) > 0) key = option->name;
    }
    settings.Set(key, std::string(Trim(entry.value)), entry.key_span, entry.value_span);
  }
}

Properties SettingsOf(const Properties& hadoop, const Properties& session,
                      const std::string& name) {
  Properties general;
  for (const std::string_view prefix : {"fs.s3a.", "presto.s3."}) Overlay(hadoop, prefix, general);
  // Presto spells only the keys of roles so.
  Overlay(session, "presto.hive.s3.", general);
  for (const std::string_view prefix : kS3Prefixes) Overlay(session, prefix, general);
  Properties settings = general;
  Overlay(general, fmt::format("s3.bucket.{}.", name), settings);
  return settings;
}

std::string TextOf(const Properties& settings, const OptionSpec& option) {
  return settings.GetText(option.name).value_or("");
}

Status ReadEndpoint(const Properties& settings, S3Bucket& bucket) {
  ARROW_ASSIGN_OR_RAISE(const bool use_tls, settings.Get(kUseTls));
  ARROW_ASSIGN_OR_RAISE(bucket.is_path_style, settings.Get(kPathStyle));
  bucket.scheme = use_tls ? "https" : "http";
  std::string url = TextOf(settings, kEndpoint);
  if (url.empty()) return Status::OK();
  if (url.find("://") == std::string::npos) url = bucket.scheme + "://" + url;
  const UriParts parts = SplitUri(url);
  bucket.scheme = ToLower(parts.scheme);
  if ((bucket.scheme != "http" && bucket.scheme != "https") || !IsHostAndPort(parts.authority) ||
      parts.path.size() > 1) {
    return ErrorAt(settings.SpanOf(kEndpoint), "'s3.endpoint' must be http[s]://host[:port]");
  }
  if (parts.authority != "s3.amazonaws.com") bucket.endpoint = parts.authority;
  // A bucket's name cannot be put before an address.
  static const RE2 address(R"([\d.]+|\[.*\])");
  bucket.is_path_style |= RE2::FullMatch(SplitAuthority(parts.authority).first, address);
  return Status::OK();
}

Status ReadRegion(const Properties& settings, S3Bucket& bucket) {
  static const RE2 in_host(R"([.-]([a-z]{2}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?amazonaws\.com)");
  bucket.region = TextOf(settings, kRegion);
  if (bucket.region.empty() && !RE2::PartialMatch(bucket.endpoint, in_host, &bucket.region)) {
    bucket.region = FindEnvironment("AWS_REGION")
                        .value_or(FindEnvironment("AWS_DEFAULT_REGION").value_or("us-east-1"));
  }
  if (IsPlainName(bucket.region)) return Status::OK();
  return ErrorAt(settings.SpanOf(kRegion), "'{}' is not a region's name", Excerpt(bucket.region));
}

Result<std::optional<S3Keys>> ReadKeys(const Properties& settings) {
  const S3Keys keys = {TextOf(settings, kAccessKey), TextOf(settings, kSecretKey),
                       TextOf(settings, kSessionToken)};
  if (keys.access_key.empty() != keys.secret_key.empty()) {
    return Error("set both 's3.access-key' and 's3.secret-key', or neither");
  }
  return keys.access_key.empty() ? std::nullopt : std::optional(keys);
}

Result<int64_t> ReadPartSize(const Properties& settings, const Option<MemorySize>& option) {
  ARROW_ASSIGN_OR_RAISE(const MemorySize size, settings.Get(option));
  // S3's limits. Hadoop also raises a smaller value.
  return std::clamp<int64_t>(size.bytes, 5 << 20, int64_t{5} << 30);
}

}  // namespace

bool IsPlainName(std::string_view name) {
  static const RE2 plain(R"(\w[\w.-]*)");
  return RE2::FullMatch(name, plain);
}

std::string S3Bucket::Url(const std::string& in_region) const {
  const std::string host = endpoint.empty() ? fmt::format("s3.{}.amazonaws.com{}", in_region,
                                                          in_region.starts_with("cn-") ? ".cn" : "")
                                            : endpoint;
  // No certificate covers a name with more dots.
  const bool fits_host = name.find_first_of("._") == std::string::npos && name == ToLower(name);
  if (is_path_style || !fits_host) return fmt::format("{}://{}/{}", scheme, host, name);
  return fmt::format("{}://{}.{}", scheme, name, host);
}

Result<S3Bucket> FindS3Bucket(const Properties& hadoop, const Properties& session,
                              const std::string& name) {
  if (!IsPlainName(name)) return Error("'{}' is not a bucket's name", Excerpt(name));
  const Properties settings = SettingsOf(hadoop, session, name);
  S3Bucket bucket{.name = name};
  ARROW_ASSIGN_OR_RAISE(bucket.protection, ReadS3Protection(settings));
  ARROW_RETURN_NOT_OK(ReadEndpoint(settings, bucket));
  ARROW_RETURN_NOT_OK(ReadRegion(settings, bucket));
  ARROW_ASSIGN_OR_RAISE(bucket.keys, ReadKeys(settings));
  ARROW_ASSIGN_OR_RAISE(bucket.upload_part_size, ReadPartSize(settings, kUploadPart));
  ARROW_ASSIGN_OR_RAISE(bucket.copy_part_size, ReadPartSize(settings, kCopyPart));
  return bucket;
}

const OptionList& S3Settings() {
  static const OptionList settings = [] {
    OptionList list = {&kEndpoint,  &kRegion, &kAccessKey,  &kSecretKey, &kSessionToken,
                       &kPathStyle, &kUseTls, &kUploadPart, &kCopyPart,  &kPerBucket};
    list.insert(list.end(), S3ProtectionSettings().begin(), S3ProtectionSettings().end());
    return list;
  }();
  return settings;
}

}  // namespace inlet
