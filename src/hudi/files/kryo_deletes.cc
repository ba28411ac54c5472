// Kryo writes an object as its class, a mark that says whether it is null, new or a repeat, and its
// fields in the order of their names. A field of a final class, such as String, has no class, and a
// boxed number no mark.
#include "hudi/files/kryo_deletes.h"

#include <bit>
#include <deque>
#include <map>
#include <vector>

#include "base/text.h"
#include "base/varint.h"
#include "hudi/files/delete_list.h"
#include "hudi/files/kryo.h"

namespace inlet::hudi {
namespace {

constexpr std::string_view kKeyClass = "org.apache.hudi.common.model.HoodieKey";
constexpr std::string_view kRecordClass = "org.apache.hudi.common.model.DeleteRecord";

/// How a class is given. Those from kInt on are registered in every Kryo.
enum class ClassTag : uint64_t {
  kNull,
  kByName,
  kInt,
  kString,
  kFloat,
  kBoolean,
  kByte,
  kChar,
  kShort,
  kLong,
  kDouble,
};

constexpr uint64_t kNullMark = 0;
constexpr uint64_t kNewMark = 1;
/// A repeat of the nth object, counted from 0, has this mark plus n.
constexpr uint64_t kFirstRepeatMark = 2;

/// Avro's Utf8 has gained and lost fields for its hash, and the bytes do not say which it had.
constexpr int kMaxHashFields = 2;

std::string ArrayClass(std::string_view element) { return fmt::format("[L{};", element); }

class KryoDeletes {
 public:
  KryoDeletes(std::string_view bytes, int hash_fields) : input_(bytes), hash_fields_(hash_fields) {}

  bool met_hash_fields() const { return met_hash_fields_; }

  Status ReadInto(DeleteList* list) {
    const std::string_view array = TakeClassName();
    const bool has_records = array == ArrayClass(kRecordClass);
    if (!has_records && array != ArrayClass(kKeyClass)) return Damaged();
    TakeObject([] { return Object(); });
    const uint64_t size_plus_one = input_.TakeNumber();
    for (uint64_t i = 1; i < size_plus_one; ++i) {
      const Object entry = has_records ? TakeRecord() : TakeKey();
      if (!unknown_class_.empty()) {
        return Error(
            "a delete is ordered by a {}, which is not supported; compact the table with "
            "Hudi",
            Excerpt(unknown_class_));
      }
      if (!input_.ok() || !entry.key) return Damaged();
      ARROW_RETURN_NOT_OK(list->Add(*entry.key, entry.partition_path, entry.value));
    }
    return input_.ok() && input_.at_end() ? Status::OK() : Damaged();
  }

 private:
  /// A HoodieKey, a DeleteRecord, or a value alone.
  struct Object {
    DeleteOrdering value;
    std::optional<std::string_view> key;
    std::string_view partition_path;
  };

  static Status Damaged() { return Error("its Kryo list of deletes is damaged"); }

  template <typename TakeFields>
  Object TakeObject(const TakeFields& take_fields) {
    const uint64_t mark = input_.TakeNumber();
    if (mark == kNullMark) return {};
    if (mark != kNewMark) {
      if (mark - kFirstRepeatMark < objects_.size()) return objects_[mark - kFirstRepeatMark];
      input_.Fail();
      return {};
    }
    Object& object = objects_.emplace_back();
    return object = take_fields();
  }

  // A name comes with its number once, and later the number stands alone.
  std::string_view TakeName() {
    const auto [entry, is_new] = class_names_.try_emplace(input_.TakeNumber());
    if (is_new) entry->second = input_.TakeString();
    return entry->second;
  }

  std::string_view TakeClassName() {
    return static_cast<ClassTag>(input_.TakeNumber()) == ClassTag::kByName ? TakeName() : "";
  }

  std::optional<std::string_view> TakeString() {
    const Object object = TakeObject([&] {
      return Object{.value = std::string_view(texts_.emplace_back(input_.TakeString()))};
    });
    const auto* text = std::get_if<std::string_view>(&object.value);
    return text != nullptr ? std::optional(*text) : std::nullopt;
  }

  std::string_view TakeByteArray() { return input_.TakeBytes(input_.TakeNumber() - 1); }

  Object TakeKey() {
    if (TakeClassName() != kKeyClass) input_.Fail();
    return TakeObject([&] {
      const std::string_view partition_path = TakeString().value_or("");
      return Object{.key = TakeString(), .partition_path = partition_path};
    });
  }

  Object TakeRecord() {
    if (TakeClassName() != kRecordClass) input_.Fail();
    return TakeObject([&] {
      Object record = TakeKey();
      record.value = TakeOrdering();
      return record;
    });
  }

  DeleteOrdering TakeOrdering() {
    switch (static_cast<ClassTag>(input_.TakeNumber())) {
      case ClassTag::kNull:
        return {};
      case ClassTag::kByName: {
        const std::string_view name = TakeName();
        return TakeObject([&] { return Object{.value = TakeValueOfClass(name)}; }).value;
      }
      case ClassTag::kInt:
        return OrderingOfInt(input_.TakeSignedNumber());
      case ClassTag::kString:
        return TakeString().value_or("");
      case ClassTag::kFloat:
        return double{std::bit_cast<float>(static_cast<uint32_t>(input_.TakeFixed(4)))};
      case ClassTag::kBoolean:
        return input_.TakeByte() != 0;
      case ClassTag::kByte:
        return int64_t{static_cast<int8_t>(input_.TakeByte())};
      case ClassTag::kChar:
      case ClassTag::kShort:
        return int64_t{static_cast<int16_t>(input_.TakeFixed(2))};
      case ClassTag::kLong:
        return input_.TakeSignedNumber();
      case ClassTag::kDouble:
        return std::bit_cast<double>(input_.TakeFixed(8));
    }
    // Of the classes that Hudi registers, under numbers that vary, only Avro's Utf8 orders rows.
    return TakeObject([&] { return Object{.value = TakeByteArray()}; }).value;
  }

  DeleteOrdering TakeValueOfClass(std::string_view name) {
    // Hudi's bundles move Avro to packages of their own.
    if (name.ends_with("avro.util.Utf8")) return TakeUtf8Fields();
    if (name == "java.math.BigDecimal") {
      return StoredDecimal{.unscaled = TakeByteArray(), .scale = input_.TakeSignedNumber()};
    }
    if (name == "java.sql.Timestamp" || name == "java.sql.Date") {
      return EpochTime::FromMillis(static_cast<int64_t>(input_.TakeNumber()));
    }
    if (name == "java.time.LocalDate") {
      const CivilDate date{static_cast<int32_t>(input_.TakeNumber()), input_.TakeByte(),
                           input_.TakeByte()};
      if (IsValidDate(date)) return DaysFromCivil(date);
    } else if (input_.ok()) {
      unknown_class_ = name;
    }
    input_.Fail();
    return {};
  }

  // Its bytes, which may have room to spare, its hash, its length, and itself as a String.
  DeleteOrdering TakeUtf8Fields() {
    met_hash_fields_ = true;
    const Object array = TakeObject([&] { return Object{.value = TakeByteArray()}; });
    for (int i = 0; i < hash_fields_; ++i) input_.TakeNumber();
    const int64_t length = input_.TakeSignedNumber();
    TakeString();
    const auto* bytes = std::get_if<std::string_view>(&array.value);
    if (bytes != nullptr && length >= 0 && length <= std::ssize(*bytes)) {
      return bytes->substr(0, length);
    }
    input_.Fail();
    return {};
  }

  KryoInput input_;
  int hash_fields_;
  bool met_hash_fields_ = false;
  std::map<uint64_t, std::string> class_names_;
  std::deque<Object> objects_;
  std::deque<std::string> texts_;
  std::string_view unknown_class_;
};

}  // namespace

void AppendKryoDeletes(const arrow::StringArray& keys, std::string_view partition_path,
                       std::string* out) {
  // The array is object 0 and the first key 1. Every key shares the first one's partition path.
  constexpr uint64_t kPartitionPathObject = 2;
  const auto append_class = [&](uint64_t number) {
    AppendVarint(static_cast<uint64_t>(ClassTag::kByName), out);
    AppendVarint(number, out);
  };
  append_class(0);
  AppendKryoString(ArrayClass(kKeyClass), out);
  AppendVarint(kNewMark, out);
  AppendVarint(keys.length() + 1, out);
  for (int64_t i = 0; i < keys.length(); ++i) {
    append_class(1);
    if (i == 0) AppendKryoString(kKeyClass, out);
    AppendVarint(kNewMark, out);
    AppendVarint(i == 0 ? kNewMark : kFirstRepeatMark + kPartitionPathObject, out);
    if (i == 0) AppendKryoString(partition_path, out);
    AppendVarint(kNewMark, out);
    AppendKryoString(keys.GetView(i), out);
  }
}

Result<DeletedKeys> DecodeKryoDeletes(std::string_view bytes, const std::optional<Type>& ordering,
                                      int64_t ticks_per_second) {
  for (int hash_fields = 0;; ++hash_fields) {
    DeleteList list(ordering, ticks_per_second);
    KryoDeletes reader(bytes, hash_fields);
    const Status status = reader.ReadInto(&list);
    if (status.ok()) return list.Finish();
    if (!reader.met_hash_fields() || hash_fields == kMaxHashFields) return status;
  }
}

}  // namespace inlet::hudi
