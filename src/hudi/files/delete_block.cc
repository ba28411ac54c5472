#include "hudi/files/delete_block.h"

#include <cstring>

#include "base/big_endian.h"
#include "base/varint.h"
#include "formats/avro/avro_writer.h"
#include "hudi/files/delete_list.h"
#include "hudi/files/kryo_deletes.h"

namespace inlet::hudi {
namespace {

/// The branches of `orderingVal` in Hudi's HoodieDeleteRecordList.
enum class Wrapper : int64_t {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kDate,
  kDecimal,
  kTimeMicros,
  kTimestampMicros,
  kArray,
};

constexpr int64_t kWrapperScale = 15;
constexpr int64_t kStringBranch = 1;

void AppendAvroDeletes(const arrow::StringArray& keys, std::string_view partition_path,
                       std::string* out) {
  if (keys.length() > 0) AppendZigzag(keys.length(), out);
  for (int64_t i = 0; i < keys.length(); ++i) {
    for (const std::string_view text : {keys.GetView(i), partition_path}) {
      AppendZigzag(kStringBranch, out);
      AppendAvroBytes(text, out);
    }
    // The int 0 is the only value that Java and hudi-rs both take for "always".
    AppendZigzag(static_cast<int64_t>(Wrapper::kInt), out);
    AppendZigzag(0, out);
  }
  AppendZigzag(0, out);
}

class AvroDeletes {
 public:
  explicit AvroDeletes(std::string_view bytes) : rest_(bytes) {}

  Status ReadInto(DeleteList* list) {
    while (true) {
      ARROW_ASSIGN_OR_RAISE(int64_t count, TakeNumber());
      if (count == 0) return rest_.empty() ? Status::OK() : Damaged();
      if (count < 0) ARROW_RETURN_NOT_OK(TakeNumber());
      for (; count != 0; count += count < 0 ? 1 : -1) {
        ARROW_ASSIGN_OR_RAISE(const auto key, TakeOptionalString());
        ARROW_ASSIGN_OR_RAISE(const auto partition_path, TakeOptionalString());
        ARROW_ASSIGN_OR_RAISE(const DeleteOrdering ordering, TakeOrdering());
        if (!key) return Error("a delete has no record key");
        ARROW_RETURN_NOT_OK(list->Add(*key, partition_path.value_or(""), ordering));
      }
    }
  }

 private:
  static Status Damaged() { return Error("its Avro list of deletes is damaged"); }

  Result<int64_t> TakeNumber() {
    if (const std::optional<int64_t> number = TakeZigzag(&rest_)) return *number;
    return Damaged();
  }

  Result<std::string_view> TakeSized() {
    ARROW_ASSIGN_OR_RAISE(const int64_t size, TakeNumber());
    if (size < 0 || size > std::ssize(rest_)) return Damaged();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  template <typename T, typename Value>
  Result<DeleteOrdering> TakeFixed() {
    T value;
    if (rest_.size() < sizeof value) return Damaged();
    std::memcpy(&value, rest_.data(), sizeof value);
    rest_.remove_prefix(sizeof value);
    return DeleteOrdering(static_cast<Value>(value));
  }

  Result<std::optional<std::string_view>> TakeOptionalString() {
    ARROW_ASSIGN_OR_RAISE(const int64_t branch, TakeNumber());
    if (branch == 0) return std::nullopt;
    if (branch != kStringBranch) return Damaged();
    ARROW_ASSIGN_OR_RAISE(const std::string_view text, TakeSized());
    return std::optional(text);
  }

  Result<DeleteOrdering> TakeOrdering() {
    ARROW_ASSIGN_OR_RAISE(const int64_t branch, TakeNumber());
    const auto wrapper = static_cast<Wrapper>(branch);
    switch (wrapper) {
      case Wrapper::kNull:
        return DeleteOrdering();
      case Wrapper::kBoolean:
        return TakeFixed<uint8_t, bool>();
      case Wrapper::kFloat:
        return TakeFixed<float, double>();
      case Wrapper::kDouble:
        return TakeFixed<double, double>();
      case Wrapper::kBytes:
      case Wrapper::kString:
      case Wrapper::kDecimal: {
        ARROW_ASSIGN_OR_RAISE(const std::string_view bytes, TakeSized());
        if (wrapper != Wrapper::kDecimal) return DeleteOrdering(bytes);
        return DeleteOrdering(StoredDecimal{bytes, kWrapperScale});
      }
      case Wrapper::kInt:
      case Wrapper::kLong:
      case Wrapper::kDate:
      case Wrapper::kTimeMicros:
      case Wrapper::kTimestampMicros: {
        ARROW_ASSIGN_OR_RAISE(const int64_t number, TakeNumber());
        if (wrapper == Wrapper::kInt) return OrderingOfInt(number);
        if (wrapper == Wrapper::kTimestampMicros) {
          return DeleteOrdering(EpochTime::FromTicks(number, 1'000'000));
        }
        return DeleteOrdering(wrapper == Wrapper::kTimeMicros ? number / 1'000 : number);
      }
      case Wrapper::kArray:
        return Error("deletes that are ordered by several fields are not supported");
    }
    return Damaged();
  }

  std::string_view rest_;
};

}  // namespace

std::string EncodeDeletes(const arrow::StringArray& keys, std::string_view partition_path,
                          DeleteEncoding encoding) {
  constexpr size_t kHeadBytes = 2 * sizeof(int32_t);
  std::string content(kHeadBytes, '\0');
  if (encoding == DeleteEncoding::kKryo) {
    AppendKryoDeletes(keys, partition_path, &content);
  } else {
    AppendAvroDeletes(keys, partition_path, &content);
  }
  StoreBigEndian(static_cast<int32_t>(encoding), content.data());
  StoreBigEndian(static_cast<int32_t>(content.size() - kHeadBytes), &content[sizeof(int32_t)]);
  return content;
}

Result<DeletedKeys> DecodeDeletes(std::string_view content, const std::optional<Type>& ordering,
                                  int64_t ticks_per_second) {
  const auto version = TakeBigEndian<int32_t>(&content);
  const auto size = TakeBigEndian<uint32_t>(&content);
  if (size != content.size()) return Error("the length of its deletes does not match its size");
  if (*version == 1 || *version == 2) return DecodeKryoDeletes(content, ordering, ticks_per_second);
  if (*version != static_cast<int32_t>(DeleteEncoding::kAvro)) {
    return Error("its deletes have version {}, and Inlet reads 1 to 3", *version);
  }
  DeleteList list(ordering, ticks_per_second);
  ARROW_RETURN_NOT_OK(AvroDeletes(content).ReadInto(&list));
  return list.Finish();
}

}  // namespace inlet::hudi
