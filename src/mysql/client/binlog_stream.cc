#include "mysql/client/binlog_stream.h"

#include <random>

#include "base/exceptions.h"

namespace inlet::mysql {
namespace {

using namespace std::chrono_literals;

constexpr int kDumpCommand = 0x12;
constexpr int kGtidDumpCommand = 0x1E;
constexpr int kFatalReadError = 1236;
constexpr int kMariadbSameId = 4052;
/// The reading thread wakes the caller at the first, and waits for it at the second.
constexpr size_t kWakeBytes = 256 << 10;
constexpr size_t kMostAheadBytes = 2 << 20;

template <typename Integer>
void AppendField(Integer value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

BinlogStream::BinlogStream(Server server, const Position& start)
    : server_(std::move(server)), cursor_(start, server_.Variable("binlog_checksum") == "CRC32") {}

Result<std::unique_ptr<BinlogStream>> BinlogStream::Open(const Server& server,
                                                         const Position& start, Options options) {
  // Heartbeats break any silence, unless the server is looking through a file for a GTID.
  ARROW_ASSIGN_OR_RAISE(
      Server own, server.ConnectAgain(std::max<Duration>(server.endpoint().connect_timeout, 1min)));
  Position here = start;
  if (std::exchange(here.server, own.identity()) != own.identity()) here.landmark.reset();
  std::unique_ptr<BinlogStream> stream(new BinlogStream(std::move(own), here));
  ARROW_RETURN_NOT_OK(stream->Request(start, options));
  stream->reader_ = std::jthread([self = stream.get()] {
    Status failure = CatchExceptions([&] { return self->ReadAhead(); });
    self->error_number_ = self->server_.connection().error_number();
    const MutexLock lock(self->mutex_);
    self->failure_ = std::move(failure);
    self->changed_.notify_all();
  });
  return stream;
}

BinlogStream::~BinlogStream() {
  server_.connection().Cancel();
  const MutexLock lock(mutex_);
  is_closing_ = true;
  changed_.notify_all();
}

bool BinlogStream::was_refused() const {
  return error_number_ == kFatalReadError || error_number_ == kMariadbSameId;
}

Status BinlogStream::Request(const Position& start, Options options) {
  Connection& connection = server_.connection();
  ARROW_RETURN_NOT_OK(connection.Query(
      fmt::format("SET @master_binlog_checksum = '{0}', @source_binlog_checksum = '{0}', "
                  "@master_heartbeat_period = {1}, @source_heartbeat_period = {1}, "
                  "@mariadb_slave_capability = 4",
                  server_.Variable("binlog_checksum") == "CRC32" ? "CRC32" : "NONE",
                  std::chrono::nanoseconds(options.heartbeat).count())));
  const uint32_t id =
      options.server_id != 0 ? options.server_id : std::random_device()() | uint32_t{1} << 31;
  std::string request;
  if (start.gtids) {
    constexpr uint16_t kThroughGtid = 4;
    const std::string seen = start.gtids->Encode();
    AppendField(server_.version() < 80000 ? kThroughGtid : uint16_t{0}, request);
    AppendField(id, request);
    AppendField(uint32_t{0}, request);  // No file's name.
    AppendField(FilePosition::kFirstEvent, request);
    AppendField(static_cast<uint32_t>(seen.size()), request);
    return connection.SendCommand(kGtidDumpCommand, request + seen);
  }
  if (start.file_position.offset > UINT32_MAX) {
    return Error("{} is past 4 GB, where MySQL can start a reader only with gtid_mode = ON",
                 start.file_position.ToString());
  }
  AppendField(static_cast<uint32_t>(start.file_position.offset), request);
  AppendField(uint16_t{0}, request);
  AppendField(id, request);
  return connection.SendCommand(kDumpCommand, request + start.file_position.file);
}

Status BinlogStream::ReadAhead() {
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const std::string_view packet, server_.connection().ReadPacket());
    if (!packet.starts_with('\0')) {
      return TransientError("{} ended the binlog stream", server_.endpoint().ToString());
    }
    const std::string_view event = packet.substr(1);
    ARROW_RETURN_NOT_OK(Event::Parse(event, 0));
    MutexLock lock(mutex_);
    const bool was_short = arrived_.size() < kWakeBytes;
    arrived_ += event;
    if (was_short && arrived_.size() >= kWakeBytes) changed_.notify_all();
    changed_.wait(lock, [this]() REQUIRES(mutex_) {
      return arrived_.size() < kMostAheadBytes || is_closing_;
    });
    if (is_closing_) return Status::Cancelled("closed");
  }
}

Result<bool> BinlogStream::Pull(Duration wait) {
  if (next_ == taken_.size()) {
    if (taken_.capacity() > 4 * kMostAheadBytes) std::string().swap(taken_);
    taken_.clear();
    next_ = 0;
    MutexLock lock(mutex_);
    if (wait > 0ms) {
      changed_.wait_for(lock, wait, [this]() REQUIRES(mutex_) {
        return arrived_.size() >= kWakeBytes || !failure_.ok();
      });
    }
    if (arrived_.empty()) {
      ARROW_RETURN_NOT_OK(failure_);
      return false;
    }
    taken_.swap(arrived_);
    changed_.notify_all();
  }
  const std::string_view rest = std::string_view(taken_).substr(next_);
  const std::string_view event = rest.substr(0, Event::SizeOf(rest));
  next_ += event.size();
  ARROW_RETURN_NOT_OK(cursor_.Push(event));
  return true;
}

}  // namespace inlet::mysql
