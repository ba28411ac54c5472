#include "storage/s3/s3_upload.h"

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

namespace inlet {
namespace {

constexpr int64_t kMaxParts = 10'000;

// An object to write, of which `describe` says where each stretch comes from.
struct Parts {
  std::string key;
  int64_t size = 0;
  int64_t part_size = 0;
  std::function<S3Client::Call(int64_t offset, int64_t size)> describe;
};

Status SendParts(S3Client& client, const Parts& parts, const std::string& upload) {
  const int64_t part_size = std::max(parts.part_size, parts.size / kMaxParts + 1);
  pugi::xml_document manifest;
  pugi::xml_node list = manifest.append_child("CompleteMultipartUpload");
  for (int64_t offset = 0; offset < parts.size; offset += part_size) {
    const std::string number = std::to_string(offset / part_size + 1);
    S3Client::Call call = parts.describe(offset, std::min(part_size, parts.size - offset));
    call.query = {{"partNumber", number}, {"uploadId", upload}};
    ARROW_ASSIGN_OR_RAISE(const HttpResponse response, client.Send("write", call));
    const std::string copied = XmlText(response.body, "CopyPartResult/ETag");
    pugi::xml_node part = list.append_child("Part");
    part.append_child("PartNumber").text() = number.c_str();
    part.append_child("ETag").text() = (copied.empty() ? response.Header("etag") : copied).c_str();
  }
  std::ostringstream text;
  manifest.save(text, "", pugi::format_raw);
  ARROW_ASSIGN_OR_RAISE(const HttpResponse response,
                        client.Send("write", {.method = "POST",
                                              .key = parts.key,
                                              .query = {{"uploadId", upload}},
                                              .payload = Payload::Of(text.view())}));
  if (!XmlText(response.body, "CompleteMultipartUploadResult/Key").empty()) return Status::OK();
  return TransientError("cannot write '{}': S3 did not confirm it", client.UriOf(parts.key));
}

Status WriteInParts(S3Client& client, const Parts& parts) {
  ARROW_ASSIGN_OR_RAISE(
      const HttpResponse started,
      client.Send("write", {.method = "POST", .key = parts.key, .query = {{"uploads", ""}}}));
  const std::string upload = XmlText(started.body, "InitiateMultipartUploadResult/UploadId");
  if (upload.empty()) {
    return TransientError("cannot write '{}': S3 started no upload", client.UriOf(parts.key));
  }
  const Status status = SendParts(client, parts, upload);
  if (!status.ok()) {
    // Parts that stay are billed, but harm no reader.
    ARROW_UNUSED(client.Send(
        "give up", {.method = "DELETE", .key = parts.key, .query = {{"uploadId", upload}}}));
  }
  return status;
}

}  // namespace

Status UploadObject(S3Client& client, const std::string& key, const Payload& content) {
  const auto describe = [&](int64_t offset, int64_t size) {
    return S3Client::Call{.method = "PUT", .key = key, .payload = content.Slice(offset, size)};
  };
  const int64_t part_size = client.bucket().upload_part_size;
  if (content.size <= part_size) return client.Send("write", describe(0, content.size)).status();
  return WriteInParts(client, {key, content.size, part_size, describe});
}

Status CopyObject(S3Client& client, const std::string& from, int64_t size, const std::string& key) {
  const std::string source =
      fmt::format("x-amz-copy-source: /{}/{}", client.bucket().name, EscapePath(from));
  const int64_t part_size = client.bucket().copy_part_size;
  if (size > part_size) {
    const auto describe = [&](int64_t offset, int64_t count) {
      const std::string range =
          fmt::format("x-amz-copy-source-range: bytes={}-{}", offset, offset + count - 1);
      return S3Client::Call{.method = "PUT", .key = key, .headers = {source, range}};
    };
    return WriteInParts(client, {key, size, part_size, describe});
  }
  ARROW_ASSIGN_OR_RAISE(const HttpResponse response,
                        client.Send("write", {.method = "PUT", .key = key, .headers = {source}}));
  // The source is deleted next, so a 200 that was cut short must not count.
  if (!XmlText(response.body, "CopyObjectResult/ETag").empty()) return Status::OK();
  return TransientError("cannot write '{}': S3 did not confirm the copy", client.UriOf(key));
}

}  // namespace inlet
