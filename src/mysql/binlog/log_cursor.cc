#include "mysql/binlog/log_cursor.h"

#include <zlib.h>

#include <utility>

#include "mysql/binlog/byte_reader.h"

namespace inlet::mysql {
namespace {

constexpr size_t kChecksumBytes = 4;
constexpr uint16_t kMadeUpFlag = 0x20;
constexpr uint16_t kIgnorableFlag = 0x80;
constexpr uint8_t kFirstMariadbType = 160;
constexpr uint8_t kMariadbStandaloneFlag = 1;
constexpr uint8_t kMariadbXaFlag = 64;

/// Its fields are numbered: 0 is flags, 1 the UUID, 2 the number and 3 the tag.
void ReadTaggedGtid(ByteReader& reader, Gtid& gtid) {
  const auto expect_field = [&](uint64_t field) {
    if (reader.Varying() != field) reader.Fail();
  };
  // The version, the size, and the last field that a reader must know.
  for (int i = 0; i < 3; ++i) reader.Varying();
  expect_field(0);
  reader.Varying();
  expect_field(1);
  gtid.source.clear();
  for (int i = 0; i < 16; ++i) gtid.source += static_cast<char>(reader.Varying());
  expect_field(2);
  gtid.number = static_cast<int64_t>(reader.Varying() >> 1);
  expect_field(3);
  gtid.source += reader.Bytes(reader.Varying());
}

}  // namespace

LogCursor::LogCursor(Position start, bool has_checksums)
    : position_(std::move(start)),
      read_to_(position_.file_position),
      has_checksums_(has_checksums) {}

Status LogCursor::CheckAndParse(std::string_view bytes) {
  ARROW_ASSIGN_OR_RAISE(pushed_, Event::Parse(bytes, 0));
  if (pushed_->type == EventType::kFormatDescription) {
    // Its own checksum does not cover what the server changes in it as it sends it.
    if (pushed_->body.size() <= kChecksumBytes) return DamagedBinlog("a file's description");
    has_checksums_ = bytes[bytes.size() - kChecksumBytes - 1] == 1;
    return Status::OK();
  }
  if (!has_checksums_) return Status::OK();
  if (pushed_->body.size() < kChecksumBytes) return DamagedBinlog("an event's checksum");
  pushed_->body.remove_suffix(kChecksumBytes);
  const size_t covered = bytes.size() - kChecksumBytes;
  if (crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), covered) ==
      LittleEndian(bytes.substr(covered))) {
    return Status::OK();
  }
  return Error("the binlog is damaged: the event after {} has a wrong checksum",
               read_to_.ToString());
}

Status LogCursor::Push(std::string_view bytes) {
  ARROW_RETURN_NOT_OK(CheckAndParse(bytes));
  const Event& event = *pushed_;
  if (event.type == EventType::kRotate) {
    ByteReader reader(event.body);
    read_to_.offset = static_cast<int64_t>(reader.Integer(8) & UINT32_MAX);
    read_to_.file = reader.rest();
    knows_file_ = true;
    if (!reader.ok()) return DamagedBinlog("the name of the next file");
  } else if (event.type == EventType::kHeartbeat) {
    if (event.body == read_to_.file && event.next_offset > read_to_.offset) {
      read_to_.offset = event.next_offset;
    }
  } else if (event.next_offset != 0 && (event.flags & kMadeUpFlag) == 0) {
    // One transaction can take a file past 4 GB, where the offsets in it wrap.
    const uint32_t step = event.next_offset - static_cast<uint32_t>(read_to_.offset);
    const bool is_repeat = event.type == EventType::kFormatDescription && step > INT32_MAX;
    if (!is_repeat) read_to_.offset += step;
  }
  if (event.type != EventType::kTransactionPayload) return Status::OK();
  return payload_.Open(*std::exchange(pushed_, std::nullopt));
}

Result<std::optional<Event>> LogCursor::Next() {
  while (true) {
    if (has_ended_) Finish();
    std::optional<Event> event = std::exchange(pushed_, std::nullopt);
    if (!event) {
      ARROW_ASSIGN_OR_RAISE(event, payload_.Next());
    }
    if (!event) break;
    ++events_since_begin_;
    ARROW_ASSIGN_OR_RAISE(const bool matters, Follow(*event));
    if (matters) return event;
  }
  if (!in_transaction_) position_.file_position = read_to_;
  return std::nullopt;
}

bool LogCursor::HasReached(const FilePosition& file_position) const {
  return knows_file_ && !(position_.file_position < file_position);
}

Result<bool> LogCursor::Follow(const Event& event) {
  using enum EventType;
  switch (event.type) {
    case kGtid:
    case kTaggedGtid:
    case kAnonymousGtid:
    case kMariadbGtid:
      ARROW_RETURN_NOT_OK(Begin(event));
      return false;
    case kQuery:
    case kLoadQuery:
      return FollowStatement(event);
    case kXid:
      has_ended_ = true;
      return false;
    case kXaPrepare:
    case kIncident:
      has_ended_ = true;
      return true;
    case kTableMap:
      return true;
    case kPreviousGtids: {
      const std::optional<GtidSet> earlier = GtidSet::Decode(event.body);
      if (!earlier) return DamagedBinlog("a file's earlier transactions");
      if (position_.gtids) position_.gtids->Add(*earlier);
      return false;
    }
    default:
      break;
  }
  const auto code = static_cast<uint8_t>(event.type);
  const bool is_known = event.type <= kTaggedGtid ||
                        (code >= kFirstMariadbType && event.type <= kMariadbStartEncryption);
  if (is_known || (event.flags & kIgnorableFlag) != 0) return event.has_rows();
  return Error(
      "the binlog has an event of type {} before {}, which is not supported; on MariaDB, SET "
      "GLOBAL log_bin_compress = OFF",
      code, read_to_.ToString());
}

Result<bool> LogCursor::FollowStatement(const Event& event) {
  ARROW_ASSIGN_OR_RAISE(const Query query, Query::Parse(event));
  const bool starts_xa = query.text.starts_with("XA START");
  if (query.text == "BEGIN" || starts_xa) {
    // MySQL 5.6 puts nothing before it.
    if (!in_transaction_) ARROW_RETURN_NOT_OK(Begin(event));
    awaits_commit_ = true;
    is_xa_ = starts_xa;
    events_since_begin_ = 1;
    return false;
  }
  has_ended_ = !awaits_commit_ || query.text == "COMMIT" || query.text == "ROLLBACK";
  return query.text != "COMMIT";
}

Status LogCursor::Begin(const Event& event) {
  in_transaction_ = true;
  awaits_commit_ = is_xa_ = false;
  ++transaction_number_;
  events_since_begin_ = 0;
  seconds_ = event.seconds;
  gtid_.number = 0;
  ByteReader reader(event.body);
  if (event.type == EventType::kGtid) {
    reader.Byte();
    gtid_.source = reader.Bytes(16);
    gtid_.number = static_cast<int64_t>(reader.Integer(8));
  } else if (event.type == EventType::kTaggedGtid) {
    ReadTaggedGtid(reader, gtid_);
  } else if (event.type == EventType::kMariadbGtid) {
    reader.Bytes(12);
    const uint8_t flags = reader.Byte();
    awaits_commit_ = (flags & kMariadbStandaloneFlag) == 0;
    is_xa_ = (flags & kMariadbXaFlag) != 0;
    events_since_begin_ = 1;
  }
  if (!reader.ok() || gtid_.number < 0 || gtid_.number == INT64_MAX) return DamagedBinlog("a GTID");
  return Status::OK();
}

void LogCursor::Finish() {
  if (gtid_.number == 0) {
    position_.gtids.reset();
  } else if (position_.gtids) {
    position_.gtids->Add(gtid_);
  }
  position_.file_position = read_to_;
  gtid_.number = 0;
  in_transaction_ = awaits_commit_ = has_ended_ = is_xa_ = false;
}

}  // namespace inlet::mysql
