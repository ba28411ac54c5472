#include "formats/avro/schema_registry.h"

#include <arrow/util/uri.h>

#include "base/exceptions.h"
#include "base/text.h"

namespace inlet {
namespace {

constexpr size_t kMaxReferences = 200;

std::string VersionsPath(const std::string& subject) {
  return fmt::format("/subjects/{}/versions", arrow::util::UriEscape(subject));
}

Result<Json> ReadAnswer(const std::string& url, const std::string& path,
                        const HttpResponse& response) {
  Json json = Json::parse(response.body, nullptr, /*allow_exceptions=*/false);
  if (response.ok() && json.is_object()) return json;
  const bool has_message = json.is_object() && json["message"].is_string();
  const std::string text =
      fmt::format("the schema registry at {} answered {} for {}: {}", url, response.status, path,
                  Excerpt(has_message ? json["message"].get<std::string>() : response.body, 400));
  if (response.status >= 500 || response.status == 408 || response.status == 429) {
    return TransientError("{}", text);
  }
  if (response.status == 401 || response.status == 403) {
    return Status::IOError(text, "; check 'basic-auth.user-info' or 'bearer-auth.token'");
  }
  constexpr int kNoSuchSchema = 40403;
  if (has_message && json["error_code"] == kNoSuchSchema) return Error("{}", text);
  return Status::IOError(text);
}

}  // namespace

Result<std::shared_ptr<const AvroSchema>> SchemaRegistry::Fetch(uint32_t id) {
  std::set<std::string> seen;
  std::vector<std::string> texts;
  ARROW_RETURN_NOT_OK(CatchExceptions(
      [&] { return FetchTexts(fmt::format("/schemas/ids/{}", id), &seen, &texts); }));
  return AvroSchema::Parse(texts);
}

Result<uint32_t> SchemaRegistry::Register(const std::string& subject, const std::string& schema) {
  ARROW_ASSIGN_OR_RAISE(Json answer, Call(VersionsPath(subject), Json{{"schema", schema}}.dump()));
  if (answer["id"].is_number_unsigned()) return answer["id"].get<uint32_t>();
  return Status::IOError("the schema registry gave no id for subject '", Excerpt(subject), "'");
}

Status SchemaRegistry::FetchTexts(const std::string& path, std::set<std::string>* seen,
                                  std::vector<std::string>* texts) {
  if (!seen->insert(path).second) return Status::OK();
  if (seen->size() > kMaxReferences + 1) {
    return Error("the schema refers to more than the limit of {} others", kMaxReferences);
  }
  ARROW_ASSIGN_OR_RAISE(Json answer, Call(path, ""));
  if (const std::string type = answer.value("schemaType", "AVRO"); type != "AVRO") {
    return Error("the schema at {} is {}, not Avro", path, Excerpt(type));
  }
  for (const Json& reference : answer["references"]) {
    const std::string versions = VersionsPath(reference.at("subject").get<std::string>());
    const int version = reference.at("version").get<int>();
    ARROW_RETURN_NOT_OK(FetchTexts(fmt::format("{}/{}", versions, version), seen, texts));
  }
  texts->push_back(answer.at("schema").get<std::string>());
  return Status::OK();
}

Result<Json> SchemaRegistry::Call(const std::string& path, const std::string& body) {
  HttpRequest request{.idle_timeout = std::chrono::seconds(20)};
  if (!authorization_.empty()) request.headers.push_back("Authorization: " + authorization_);
  if (!body.empty()) {
    request.method = "POST";
    request.headers.emplace_back("Content-Type: application/vnd.schemaregistry.v1+json");
    request.payload = Payload::Of(body);
  }
  Result<Json> answer;
  for (const std::string& url : urls_) {
    request.url = url + path;
    if (const Result<HttpResponse> response = client_.Send(request); response.ok()) {
      answer = ReadAnswer(url, path, *response);
    } else {
      const Status failure = Status::IOError("cannot reach the schema registry at ", url, ": ",
                                             response.status().message());
      answer = IsTransient(response.status()) ? MarkTransient(failure) : failure;
    }
    if (!IsTransient(answer.status())) break;
  }
  return answer;
}

}  // namespace inlet
