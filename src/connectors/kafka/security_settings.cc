#include "connectors/kafka/security_settings.h"

#include <re2/re2.h>

#include "base/text.h"

namespace inlet::kafka {
namespace {

const Option<std::string> kProtocol({
    .name = "security.protocol",
    .default_value = "PLAINTEXT",
    .choices = {"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"},
});
const Option<std::string> kMechanism({.name = "sasl.mechanism", .default_value = "GSSAPI"});
const Option<std::string> kJaasConfig({.name = "sasl.jaas.config"});
const Option<std::string> kServiceName({.name = "sasl.kerberos.service.name"});
const Option<std::string> kHostCheck({.name = "ssl.endpoint.identification.algorithm"});
const Option<std::string> kTlsVersions({.name = "ssl.enabled.protocols"});
const Option<std::string> kCipherSuites({.name = "ssl.cipher.suites"});
const Option<std::string> kTrustStore({.name = "ssl.truststore.location"});
const Option<std::string> kTrustStoreType({.name = "ssl.truststore.type", .default_value = "JKS"});
const Option<std::string> kKeyStore({.name = "ssl.keystore.location"});
const Option<std::string> kKeyStoreType({.name = "ssl.keystore.type", .default_value = "JKS"});

// Java's keys that hold PEM text, and librdkafka's.
constexpr std::pair<const char*, const char*> kPemKeys[] = {
    {"ssl.truststore.certificates", "ssl.ca.pem"},
    {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
    {"ssl.keystore.key", "ssl.key.pem"},
};
// Taken as they are. All but the last are librdkafka's own.
constexpr const char* kLoginKeys[] = {"sasl.username", "sasl.password"};
constexpr const char* kTlsKeys[] = {"ssl.ca.location", "ssl.certificate.location",
                                    "ssl.key.location", "ssl.key.password"};

template <typename Keys>
void CopyKeys(const Properties& properties, const Keys& keys, NativeSettings& native) {
  for (const char* key : keys) {
    if (const auto value = properties.GetText(key)) native[key] = *value;
  }
}

// Java allows any white space where OpenSSL needs line breaks.
std::string RestorePemLines(std::string_view text) {
  static const RE2 piece_pattern(R"([\s\\]*(-----[^-]+-----|[^\s\\-]+))");
  std::string lines;
  absl::string_view rest = text;
  absl::string_view piece;
  while (RE2::Consume(&rest, piece_pattern, &piece)) lines.append(piece).push_back('\n');
  return lines;
}

// The `name=value` options of a JAAS entry, whose values may be quoted, with backslash escapes.
std::map<std::string, std::string> ParseJaasOptions(std::string_view text) {
  static const RE2 option_pattern(
      R"re(([\w.]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+)))re");
  static const RE2 escape_pattern(R"(\\(.))");
  std::map<std::string, std::string> options;
  absl::string_view rest = text;
  std::string name;
  std::string forms[3];
  while (RE2::FindAndConsume(&rest, option_pattern, &name, &forms[0], &forms[1], &forms[2])) {
    std::string value = forms[0] + forms[1] + forms[2];
    RE2::GlobalReplace(&value, escape_pattern, R"(\1)");
    options[name] = value;
  }
  return options;
}

Status TranslateKerberos(const Properties& properties, const Span& span, ClientSettings& settings) {
  auto jaas = ParseJaasOptions(properties.GetText(kJaasConfig.name).value_or(""));
  const std::string service = properties.GetText(kServiceName.name).value_or(jaas["serviceName"]);
  if (service.empty()) {
    return ErrorAt(span,
                   "SASL mechanism 'GSSAPI' needs 'properties.{}', which is usually 'kafka'; for a "
                   "password, set 'properties.{}' to 'PLAIN', 'SCRAM-SHA-256' or 'SCRAM-SHA-512'",
                   kServiceName.name, kMechanism.name);
  }
  settings.native[kServiceName.name] = service;
  // librdkafka would run `kinit` through a shell.
  settings.native["sasl.kerberos.min.time.before.relogin"] = "0";
  if (!EqualsIgnoreCase(jaas["useKeyTab"], "true")) {
    settings.kerberos = {.ticket_cache = jaas["ticketCache"]};
    return Status::OK();
  }
  settings.kerberos = {.principal = jaas["principal"], .keytab = jaas["keyTab"]};
  if (!jaas["principal"].empty() && !jaas["keyTab"].empty()) return Status::OK();
  return ErrorAt(span, "useKeyTab in 'properties.{}' needs keyTab=\"...\" and principal=\"...\"",
                 kJaasConfig.name);
}

Status TranslateLogin(const Properties& properties, ClientSettings& settings) {
  NativeSettings& native = settings.native;
  ARROW_ASSIGN_OR_RAISE(const std::string written, properties.Get(kMechanism));
  const std::string mechanism = ToUpper(Trim(written));
  const Span span = properties.SpanOf(properties.FindEntry(kMechanism) ? kMechanism : kProtocol);
  native["sasl.mechanism"] = mechanism;
  if (mechanism == "GSSAPI") return TranslateKerberos(properties, span, settings);
  if (mechanism != "PLAIN" && mechanism != "SCRAM-SHA-256" && mechanism != "SCRAM-SHA-512") {
    return ErrorAt(span,
                   "SASL mechanism '{}' is not supported; set 'properties.sasl.mechanism' to "
                   "'GSSAPI', 'PLAIN', 'SCRAM-SHA-256' or 'SCRAM-SHA-512'",
                   Excerpt(mechanism));
  }
  for (const auto& [name, value] :
       ParseJaasOptions(properties.GetText(kJaasConfig.name).value_or(""))) {
    if (name == "username" || name == "password") native["sasl." + name] = value;
    if (EqualsIgnoreCase(name, "tokenauth") && EqualsIgnoreCase(value, "true")) {
      return ErrorAt(span, "delegation tokens ('tokenauth' in 'properties.{}') are not supported",
                     kJaasConfig.name);
    }
  }
  CopyKeys(properties, kLoginKeys, native);
  if (native.contains("sasl.username") && native.contains("sasl.password")) return Status::OK();
  return ErrorAt(span,
                 "SASL mechanism '{}' needs 'properties.{}' with username=\"...\" and "
                 "password=\"...\"",
                 mechanism, kJaasConfig.name);
}

// Nothing for PEM, which librdkafka reads by itself.
Result<std::optional<KeyStore>> FindStore(const Properties& properties, const std::string& path,
                                          const Option<std::string>& type_option,
                                          const std::string& password_key) {
  ARROW_ASSIGN_OR_RAISE(const std::string type, properties.Get(type_option));
  if (EqualsIgnoreCase(type, "PEM")) return std::nullopt;
  if (!EqualsIgnoreCase(type, "JKS") && !EqualsIgnoreCase(type, "PKCS12")) {
    return ErrorAt(properties.SpanOf(type_option),
                   "a store of type {} is not supported; use PKCS12 or PEM", Excerpt(type));
  }
  return KeyStore{path, properties.GetText(password_key).value_or("")};
}

Status TranslateStores(const Properties& properties, ClientSettings& settings) {
  NativeSettings& native = settings.native;
  if (const auto path = properties.GetText(kTrustStore.name)) {
    ARROW_ASSIGN_OR_RAISE(settings.trust_store,
                          FindStore(properties, *path, kTrustStoreType, "ssl.truststore.password"));
    if (!settings.trust_store) native["ssl.ca.location"] = *path;
  }
  if (const auto path = properties.GetText(kKeyStore.name)) {
    ARROW_ASSIGN_OR_RAISE(settings.key_store,
                          FindStore(properties, *path, kKeyStoreType, "ssl.keystore.password"));
    if (!settings.key_store)
      native["ssl.certificate.location"] = native["ssl.key.location"] = *path;
  }
  return Status::OK();
}

// OpenSSL chooses among TLS 1.2 and 1.3 by itself, so a narrower choice would not be kept.
Status CheckTlsLimits(const Properties& properties) {
  if (properties.FindEntry(kCipherSuites) != nullptr) {
    return ErrorAt(properties.SpanOf(kCipherSuites),
                   "option 'properties.{}' is not supported; limit the ciphers on the broker",
                   kCipherSuites.name);
  }
  const auto versions = properties.GetText(kTlsVersions.name);
  if (versions && versions->find("TLSv1.2") == std::string::npos) {
    return ErrorAt(properties.SpanOf(kTlsVersions),
                   "option 'properties.{}' is supported only if it allows TLSv1.2; limit the "
                   "versions on the broker",
                   kTlsVersions.name);
  }
  return Status::OK();
}

Status TranslateTls(const Properties& properties, ClientSettings& settings) {
  NativeSettings& native = settings.native;
  ARROW_RETURN_NOT_OK(CheckTlsLimits(properties));
  ARROW_RETURN_NOT_OK(TranslateStores(properties, settings));
  for (const auto& [key, native_key] : kPemKeys) {
    if (const auto text = properties.GetText(key)) native[native_key] = RestorePemLines(*text);
  }
  CopyKeys(properties, kTlsKeys, native);
  if (const auto check = properties.GetText(kHostCheck.name)) {
    native[kHostCheck.name] = Trim(*check).empty() || *check == "none" ? "none" : "https";
  }
  return Status::OK();
}

}  // namespace

std::vector<std::string> SecurityKeys() {
  std::vector<std::string> keys = {"ssl.keystore.password", "ssl.truststore.password"};
  for (const auto* option :
       {&kProtocol, &kMechanism, &kJaasConfig, &kServiceName, &kHostCheck, &kTlsVersions,
        &kCipherSuites, &kTrustStore, &kTrustStoreType, &kKeyStore, &kKeyStoreType}) {
    keys.push_back(option->name);
  }
  for (const auto& [key, native_key] : kPemKeys) keys.emplace_back(key);
  keys.insert(keys.end(), std::begin(kLoginKeys), std::end(kLoginKeys));
  keys.insert(keys.end(), std::begin(kTlsKeys), std::end(kTlsKeys));
  return keys;
}

Status TranslateSecuritySettings(const Properties& properties, ClientSettings& settings) {
  ARROW_ASSIGN_OR_RAISE(const std::string protocol, properties.Get(kProtocol));
  settings.native[kProtocol.name] = ToLower(protocol);
  if (protocol.starts_with("SASL")) ARROW_RETURN_NOT_OK(TranslateLogin(properties, settings));
  if (protocol.ends_with("SSL")) ARROW_RETURN_NOT_OK(TranslateTls(properties, settings));
  return Status::OK();
}

}  // namespace inlet::kafka
