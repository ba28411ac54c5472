#include "storage/s3/s3_bucket.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "storage/remote/http.h"
#include "storage/site_file.h"
#include "storage/uri.h"

namespace inlet {
namespace {

// From the weakest.
constexpr std::string_view kPrefixes[] = {"fs.s3a.", "s3a.", "s3."};

// The first of `names` is the usual one. Each can follow any of the prefixes.
template <typename T>
Option<T> Declare(std::initializer_list<std::string_view> names, OptionSpec spec) {
  spec.name = fmt::format("s3.{}", *names.begin());
  for (const std::string_view name : names) {
    for (const std::string_view prefix : kPrefixes) {
      std::string key = fmt::format("{}{}", prefix, name);
      if (key != spec.name) spec.old_names.push_back(std::move(key));
    }
  }
  return Option<T>(std::move(spec));
}

const auto kEndpoint = Declare<std::string>(
    {"endpoint"}, {.help = "The S3 service, as a URL or a host. Without it, Amazon's."});
const auto kRegion = Declare<std::string>(
    {"endpoint.region", "region"},
    {.help = "The region to sign for. Without it, the endpoint's, AWS_REGION or us-east-1."});
const auto kAccessKey = Declare<std::string>(
    {"access-key", "access.key"},
    {.help = "The access key. Without it, keys are found as AWS's tools find them."});
const auto kSecretKey =
    Declare<std::string>({"secret-key", "secret.key"}, {.help = "The secret of the access key."});
const auto kSessionToken =
    Declare<std::string>({"session.token"}, {.help = "The token of temporary keys."});
const auto kPathStyle = Declare<bool>(
    {"path.style.access", "path-style-access"},
    {.default_value = "false", .help = "Put the bucket in the URL's path, not in its host."});
const auto kUseTls = Declare<bool>(
    {"connection.ssl.enabled", "ssl.enabled"},
    {.default_value = "true", .help = "Use HTTPS for an endpoint that has no scheme."});
const auto kUploadPart = Declare<MemorySize>(
    {"multipart.size"},
    {.default_value = "64MB", .help = "A larger file is uploaded in parts of this size."});
const auto kCopyPart = Declare<MemorySize>(
    {"multipart.threshold"},
    {.default_value = "1GB", .help = "A larger file is published by copying parts of this size."});
const auto kPerBucket = Declare<std::string>(
    {"bucket.*"}, {.help = "A setting for one bucket alone, as in `s3.bucket.logs.endpoint`."});

// Ignoring one would write files with other protection, as another user or by another route.
constexpr std::pair<std::string_view, std::string_view> kRefused[] = {
    {"server-side-encryption-algorithm", "turn on the bucket's default encryption"},
    {"encryption.algorithm", "turn on the bucket's default encryption"},
    {"acl.default", "grant access with a bucket policy"},
    {"assumed.role.arn", "give the role's temporary keys, or a web identity"},
    {"proxy.host", "name a gateway in 's3.endpoint'"}};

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
  Overlay(hadoop, "fs.s3a.", general);
  for (const std::string_view prefix : kPrefixes) Overlay(session, prefix, general);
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
  for (const auto& [key, instead] : kRefused) {
    if (settings.GetText(fmt::format("s3.{}", key)).value_or("").empty()) continue;
    return Error("'fs.s3a.{}' is not supported; {}", key, instead);
  }
  S3Bucket bucket{.name = name};
  ARROW_RETURN_NOT_OK(ReadEndpoint(settings, bucket));
  ARROW_RETURN_NOT_OK(ReadRegion(settings, bucket));
  ARROW_ASSIGN_OR_RAISE(bucket.keys, ReadKeys(settings));
  ARROW_ASSIGN_OR_RAISE(bucket.upload_part_size, ReadPartSize(settings, kUploadPart));
  ARROW_ASSIGN_OR_RAISE(bucket.copy_part_size, ReadPartSize(settings, kCopyPart));
  return bucket;
}

const OptionList& S3Settings() {
  static const OptionList settings = {&kEndpoint,     &kRegion,    &kAccessKey, &kSecretKey,
                                      &kSessionToken, &kPathStyle, &kUseTls,    &kUploadPart,
                                      &kCopyPart,     &kPerBucket};
  return settings;
}

}  // namespace inlet
