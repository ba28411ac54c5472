#include "storage/s3/s3_protection.h"

#include <arrow/util/base64.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/md5.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "storage/s3/s3_option.h"

namespace inlet {
namespace {

const auto kSseEnabled = DeclareS3Option<bool>(
    {"sse.enabled"},
    {.help = "Whether S3 encrypts new files. By default it does if a type or a key is set."});
const auto kSseType = DeclareS3Option<std::string>(
    {"sse.type", "encryption.algorithm", "server-side-encryption-algorithm"},
    {.choices = {"S3", "KMS", "CUSTOMER", "NONE", "AES256", "SSE-KMS", "DSSE-KMS", "SSE-C"},
     .help = "Whose key encrypts new files, in Presto's words or in Hadoop's."});
const auto kKmsKey = DeclareS3Option<std::string>(
    {"sse.kms-key-id"}, {.help = "The key in KMS. Without it, the account's own for S3."});
const auto kEncryptionKey = DeclareS3Option<std::string>(
    {"encryption.key", "server-side-encryption.key", "sse.customer-key"},
    {.help = "For SSE-C, a key of 256 bits in base64. Otherwise, the key in KMS."});
const auto kEncryptionContext = DeclareS3Option<std::string>(
    {"encryption.context"}, {.help = "The context for KMS, as `name=value,name=value`."});
const auto kAcl = DeclareS3Option<std::string>(
    {"upload-acl-type", "acl.default", "canned-acl"},
    {.help = "The canned ACL of new files, such as BUCKET_OWNER_FULL_CONTROL."});

constexpr std::string_view kUseRoleKeys =
    "remove it, and give the role's temporary keys in 's3.access-key', 's3.secret-key' and "
    "'s3.session.token', or a web identity in AWS_ROLE_ARN and AWS_WEB_IDENTITY_TOKEN_FILE";
constexpr std::string_view kEncryptOnServer =
    "Inlet does not encrypt files itself; remove it, and set 's3.sse.type' to have S3 do so";

/// Each stands for every key that starts so and is not declared above.
constexpr std::pair<std::string_view, std::string_view> kRefusedPrefixes[] = {
    {"s3.iam-role", kUseRoleKeys},
    {"s3.assumed.role.arn", kUseRoleKeys},
    {"s3.kms-key-id", kEncryptOnServer},
    {"s3.cse.", kEncryptOnServer},
    {"s3.encryption", kEncryptOnServer},
    {"s3.sse.", "there are 's3.sse.enabled', 's3.sse.type' and 's3.sse.kms-key-id'"},
    {"s3.server-side-encryption", "remove it, and set 's3.sse.type'"},
    {"s3.accesspoint.", "remove it, and use the access point's alias as the bucket's name"},
    {"s3.proxy.host", "remove it, and name a gateway in 's3.endpoint'"}};

Status RefuseUnsupportedKeys(const Properties& settings) {
  for (const auto& [key, entry] : settings.entries()) {
    if (std::ranges::count(S3ProtectionSettings(), key, &OptionSpec::name) > 0) continue;
    for (const auto& [prefix, advice] : kRefusedPrefixes) {
      if (!key.starts_with(prefix)) continue;
      return ErrorAt(entry.key_span, "the setting '{0}' (or 'fs.s3a{1}') is not supported; {2}",
                     Excerpt(key), Excerpt(key.substr(2)), advice);
    }
  }
  return Status::OK();
}

Status AddAcl(const Properties& settings, S3Protection& protection) {
  constexpr std::string_view kAcls[] = {
      "private",       "public-read",       "public-read-write",         "authenticated-read",
      "aws-exec-read", "bucket-owner-read", "bucket-owner-full-control", "log-delivery-write"};
  // Presto writes PUBLIC_READ, and Hadoop PublicRead.
  const auto letters = [](std::string_view name) {
    std::string lower = ToLower(name);
    std::erase_if(lower, [](char c) { return c == '_' || c == '-'; });
    return lower;
  };
  const std::optional<std::string> name = settings.GetText(kAcl.name);
  if (!name || letters(*name) == "none") return Status::OK();
  const auto* acl = std::ranges::find(kAcls, letters(*name), letters);
  if (acl == std::end(kAcls)) {
    return ErrorAt(settings.SpanOf(kAcl), "option '{}': '{}' is not one of {}", kAcl.name,
                   Excerpt(*name), fmt::join(kAcls, ", "));
  }
  protection.creation.push_back(fmt::format("x-amz-acl: {}", *acl));
  return Status::OK();
}

Status AddCustomerKey(const Properties& settings, S3Protection& protection) {
  static const RE2 base64_of_256_bits("[A-Za-z0-9+/]{43}=");
  const std::string key = settings.GetText(kEncryptionKey.name).value_or("");
  if (!RE2::FullMatch(key, base64_of_256_bits)) {
    return ErrorAt(settings.SpanOf(kEncryptionKey), "SSE-C needs '{}', a key of 256 bits in base64",
                   kEncryptionKey.name);
  }
  ARROW_ASSIGN_OR_RAISE(const std::string bytes, arrow::util::base64_decode(key));
  std::string digest(MD5_DIGEST_LENGTH, '\0');
  if (EVP_Digest(bytes.data(), bytes.size(), reinterpret_cast<uint8_t*>(digest.data()), nullptr,
                 EVP_md5(), nullptr) != 1) {
    return Error("SSE-C needs MD5, which OpenSSL's configuration forbids");
  }
  for (const std::string& part : {std::string("algorithm: AES256"), "key: " + key,
                                  "key-MD5: " + arrow::util::base64_encode(digest)}) {
    protection.customer_key.push_back("x-amz-server-side-encryption-customer-" + part);
  }
  protection.confirmation = "x-amz-server-side-encryption-customer-algorithm";
  return Status::OK();
}

Result<std::string> EncodeContext(const Properties::Entry& entry) {
  Json context = Json::object();
  for (const std::string& pair : SplitList(entry.value)) {
    const size_t sign = pair.find('=');
    if (sign == std::string::npos) {
      return ErrorAt(entry.value_span, "write '{}' as name=value,name=value",
                     kEncryptionContext.name);
    }
    context[std::string(Trim(pair.substr(0, sign)))] = Trim(pair.substr(sign + 1));
  }
  return arrow::util::base64_encode(ToJsonLine(context));
}

Status AddEncryption(const Properties& settings, S3Protection& protection) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<bool> enabled, settings.Find(kSseEnabled));
  ARROW_ASSIGN_OR_RAISE(std::optional<std::string> type, settings.Find(kSseType));
  const Properties::Entry* context = settings.FindEntry(kEncryptionContext);
  const Properties::Entry* key = settings.FindEntry(kKmsKey);
  if (!type && key != nullptr) type = "KMS";
  if (type.value_or("NONE") == "NONE" && enabled == true) type = "S3";
  if (enabled == false || type == "NONE") return Status::OK();
  if (type == "CUSTOMER" || type == "SSE-C") return AddCustomerKey(settings, protection);

  if (key == nullptr) key = settings.FindEntry(kEncryptionKey);
  const bool uses_kms = type && type->ends_with("KMS");
  if (!uses_kms && (key != nullptr || context != nullptr)) {
    return ErrorAt((key != nullptr ? key : context)->key_span,
                   "a key or a context for encrypting files on S3 needs '{}' to be KMS or SSE-C",
                   kSseType.name);
  }
  if (!type) return Status::OK();
  const std::string header = protection.confirmation = "x-amz-server-side-encryption";
  const std::string_view algorithm = type == "DSSE-KMS" ? "aws:kms:dsse"
                                     : uses_kms         ? "aws:kms"
                                                        : "AES256";
  protection.creation.push_back(fmt::format("{}: {}", header, algorithm));
  if (key != nullptr) protection.creation.push_back(header + "-aws-kms-key-id: " + key->value);
  if (context == nullptr) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::string encoded, EncodeContext(*context));
  protection.creation.push_back(header + "-context: " + encoded);
  return Status::OK();
}

}  // namespace

Result<S3Protection> ReadS3Protection(const Properties& settings) {
  Properties given;
  for (const auto& [key, entry] : settings.entries()) {
    if (!entry.value.empty()) given.Set(key, entry.value, entry.key_span, entry.value_span);
  }
  ARROW_RETURN_NOT_OK(RefuseUnsupportedKeys(given));
  S3Protection protection;
  ARROW_RETURN_NOT_OK(AddAcl(given, protection));
  ARROW_RETURN_NOT_OK(AddEncryption(given, protection));
  return protection;
}

const OptionList& S3ProtectionSettings() {
  static const OptionList settings = {&kSseEnabled,    &kSseType,           &kKmsKey,
                                      &kEncryptionKey, &kEncryptionContext, &kAcl};
  return settings;
}

}  // namespace inlet
