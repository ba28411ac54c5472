#include "cluster/worker/flink_link.h"

#include <arpa/inet.h>
#include <poll.h>

#include <cstdlib>

namespace inlet::cluster {
namespace {

using namespace std::chrono_literals;

struct [[gnu::packed]] FrameHeader {
  uint32_t length;
  Frame::Kind kind;
  uint32_t address;
};
constexpr uint32_t kCountedHeaderBytes = sizeof(FrameHeader) - sizeof(FrameHeader::length);
/// Java keeps a frame in one array.
constexpr int64_t kLargestPayload = 1 << 30;

}  // namespace

FlinkLink::FlinkLink(int input, int output)
    : input_(fdopen(input, "r")), output_(fdopen(output, "w")), writer_([this] { WriteAll(); }) {}

FlinkLink::~FlinkLink() {
  outbox_.Send({});
  writer_.join();
  std::fclose(output_);
  std::fclose(input_);
}

Result<std::optional<Frame>> FlinkLink::Receive() {
  FrameHeader header{};
  if (std::fread(&header, sizeof header, 1, input_) != 1) return std::nullopt;
  const int64_t size = int64_t{ntohl(header.length)} - kCountedHeaderBytes;
  if (size < 0 || size > kLargestPayload) {
    return Error("a worker's input must come from Flink; `inlet run --cluster` starts it there");
  }
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> payload, arrow::AllocateBuffer(size));
  if (size > 0 && std::fread(payload->mutable_data(), size, 1, input_) != 1) return std::nullopt;
  return std::optional(
      Frame{header.kind, static_cast<int32_t>(ntohl(header.address)), std::move(payload)});
}

void FlinkLink::Send(Frame frame, std::atomic<int64_t>* unsent) {
  if (frame.payload->size() > kLargestPayload) {
    SendError(Error(
        "a batch of {} is more than the {} that can go through Flink; lower 'inlet.batch.rows'",
        FormatBytes(frame.payload->size()), FormatBytes(kLargestPayload)));
    return;
  }
  if (unsent != nullptr) ++*unsent;
  outbox_.Send({std::move(frame), unsent});
}

void FlinkLink::SendError(const Status& error) {
  Send(Frame::Text(IsTransient(error) ? Frame::Kind::kRestart : Frame::Kind::kFail,
                   error.message()));
}

// A write fails only once the subtask is gone, which Receive finds out.
void FlinkLink::WriteAll() {
  while (true) {
    const std::optional<Outgoing> next = outbox_.Receive(1h);
    if (!next) continue;
    if (!next->frame) return;
    const arrow::Buffer& payload = *next->frame->payload;
    const FrameHeader header{htonl(payload.size() + kCountedHeaderBytes), next->frame->kind,
                             htonl(next->frame->address)};
    std::fwrite(&header, sizeof header, 1, output_);
    std::fwrite(payload.data(), 1, payload.size(), output_);
    std::fflush(output_);
    if (next->unsent != nullptr) --*next->unsent;
  }
}

void ExitAfterHangUp(int input) {
  std::thread([input] {
    pollfd pipe{.fd = input, .events = 0};
    while (poll(&pipe, 1, -1) <= 0) continue;
    std::this_thread::sleep_for(3s);
    std::_Exit(1);
  }).detach();
}

}  // namespace inlet::cluster
