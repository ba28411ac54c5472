#include <arrow/api.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <orc/OrcFile.hh>
#include <set>

#include "base/varint.h"
#include "formats/library_errors.h"
#include "formats/orc/orc_files.h"
#include "formats/rows/stored_values.h"

namespace inlet {
namespace {

using Vector = orc::ColumnVectorBatch;

class Input final : public orc::InputStream {
 public:
  Input(std::shared_ptr<arrow::io::RandomAccessFile> file, int64_t size)
      : file_(std::move(file)), size_(size) {}

  uint64_t getLength() const override { return size_; }
  uint64_t getNaturalReadSize() const override { return 256 << 10; }
  const std::string& getName() const override { return name_; }
  void read(void* bytes, uint64_t size, uint64_t offset) override {
    const Result<int64_t> count =
        file_->ReadAt(static_cast<int64_t>(offset), static_cast<int64_t>(size), bytes);
    if (!count.ok()) throw OrcStreamFailure(count.status());
    if (std::cmp_less(*count, size)) throw OrcStreamFailure(Error("the ORC file is cut short"));
  }

 private:
  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  int64_t size_;
  std::string name_ = "the file";
};

// The bytes of a field of a Protocol Buffers message, or none.
std::string_view ProtobufField(std::string_view message, uint64_t number) {
  while (const std::optional<uint64_t> tag = TakeVarint(&message)) {
    std::string_view value = message;
    const uint64_t size = TakeVarint(&message).value_or(0);
    if (const bool has_size = (*tag & 7) == 2; has_size) {
      value = message.substr(0, size);
      message.remove_prefix(value.size());
    }
    if (*tag >> 3 == number) return value;
  }
  return {};
}

// liborc does not pass on the footer's calendar.
bool HasHybridCalendar(const orc::Reader& reader) {
  constexpr int kFooter = 2;
  constexpr int kCalendar = 11;
  constexpr char kProleptic = 2;
  const std::string tail = reader.getSerializedFileTail();
  return !ProtobufField(ProtobufField(tail, kFooter), kCalendar).starts_with(kProleptic);
}

std::vector<std::string> FieldNames(const orc::Type& row) {
  std::vector<std::string> names;
  for (uint64_t i = 0; i < row.getSubtypeCount(); ++i) names.push_back(row.getFieldName(i));
  return names;
}

bool CanRead(orc::TypeKind stored, const Type& type) {
  switch (stored) {
    case orc::BOOLEAN:
      return type.id == TypeId::kBoolean;
    case orc::BYTE:
    case orc::SHORT:
    case orc::INT:
    case orc::LONG:
      return type.is_numeric();
    case orc::FLOAT:
    case orc::DOUBLE:
      return type.id == TypeId::kFloat || type.id == TypeId::kDouble;
    case orc::DECIMAL:
      return type.id == TypeId::kDecimal;
    case orc::STRING:
    case orc::VARCHAR:
    case orc::CHAR:
    case orc::BINARY:
      return type.is_string() || type.is_binary();
    case orc::DATE:
      return type.id == TypeId::kDate;
    case orc::TIMESTAMP:
    case orc::TIMESTAMP_INSTANT:
      return type.is_timestamp();
    case orc::LIST:
      return type.id == TypeId::kArray;
    case orc::MAP:
      return type.id == TypeId::kMap || type.id == TypeId::kMultiset;
    default:
      return stored == orc::STRUCT && type.id == TypeId::kRow;
  }
}

/// Copies values from one of liborc's vectors into a column.
struct Copier {
  /// Types that do not fit are an error at the first value that is not NULL.
  static Copier Make(const orc::Type& stored, const Vector& vector, ColumnBuffer* column) {
    const Type& type = column->type();
    Copier copier{.stored = &stored, .vector = &vector, .column = column};
    copier.fits = CanRead(stored.getKind(), type);
    if (!copier.fits) return copier;
    for (int i = 0; i < std::ssize(column->children()); ++i) {
      const std::optional<int> index =
          type.id == TypeId::kRow ? FindStoredName(FieldNames(stored), type.fields[i].name) : i;
      if (index) copier.AddChild(*index, &column->children()[i]);
    }
    return copier;
  }

  void AddChild(int index, ColumnBuffer* child) {
    const Vector* inner = nullptr;
    if (stored->getKind() == orc::STRUCT) {
      inner = As<orc::StructVectorBatch>().fields[index];
    } else if (stored->getKind() == orc::LIST) {
      inner = As<orc::ListVectorBatch>().elements.get();
    } else {
      const auto& map = As<orc::MapVectorBatch>();
      inner = (index == 0 ? map.keys : map.elements).get();
    }
    children.push_back(Make(*stored->getSubtype(index), *inner, child));
  }

  template <typename T>
  const T& As() const {
    return static_cast<const T&>(*vector);
  }

  bool IsNull(int64_t row) const { return vector->hasNulls && vector->notNull[row] == 0; }

  Status Copy(int64_t row, const StoredCalendar& calendar) const {
    if (IsNull(row)) {
      column->AppendNull();
    } else if (!fits) {
      return StoredTypeMismatch(column->path(), stored->toString(), column->type());
    } else if (stored->getKind() == orc::STRUCT) {
      for (const Copier& field : children) ARROW_RETURN_NOT_OK(field.Copy(row, calendar));
      column->CloseRow();
    } else if (!children.empty()) {
      return CopyCollection(row, calendar);
    } else {
      return CopyValue(row, calendar);
    }
    return Status::OK();
  }

  Status CopyCollection(int64_t row, const StoredCalendar& calendar) const {
    const bool is_map = stored->getKind() == orc::MAP;
    const auto& offsets =
        is_map ? As<orc::MapVectorBatch>().offsets : As<orc::ListVectorBatch>().offsets;
    for (int64_t element = offsets[row]; element < offsets[row + 1]; ++element) {
      if (std::cmp_greater_equal(element, children[0].vector->numElements)) {
        return Error("field '{}': the ORC file is damaged", column->path());
      }
      if (is_map && children[0].IsNull(element)) {
        ++dropped_entries;
        continue;
      }
      for (const Copier& child : children) ARROW_RETURN_NOT_OK(child.Copy(element, calendar));
    }
    column->CloseCollection();
    return Status::OK();
  }

  Status CopyValue(int64_t row, const StoredCalendar& calendar) const {
    const orc::TypeKind kind = stored->getKind();
    if (kind == orc::DECIMAL) return CopyDecimal(row);
    if (kind == orc::FLOAT || kind == orc::DOUBLE) {
      return AppendStoredFloat(As<orc::DoubleVectorBatch>().data[row], column);
    }
    if (column->type().is_timestamp()) {
      const auto& times = As<orc::TimestampVectorBatch>();
      const EpochTime time{times.data[row], static_cast<int32_t>(times.nanoseconds[row])};
      static const TimeZone utc;
      return AppendStoredTimestamp(
          ToWallClock(time, kind == orc::TIMESTAMP ? calendar.zone : utc, calendar.is_hybrid),
          column);
    }
    if (column->type().is_string() || column->type().is_binary()) {
      const auto& strings = As<orc::StringVectorBatch>();
      AppendStoredBytes({strings.data[row], static_cast<size_t>(strings.length[row])}, column);
      return Status::OK();
    }
    const int64_t value = As<orc::LongVectorBatch>().data[row];
    const bool is_hybrid_date = kind == orc::DATE && calendar.is_hybrid;
    return AppendStoredInteger(is_hybrid_date ? HybridToProlepticDays(value) : value, column);
  }

  Status CopyDecimal(int64_t row) const {
    // Hive 0.11 gave its decimals no precision.
    if (stored->getPrecision() > 0 && stored->getPrecision() <= kOrcShortDecimalDigits) {
      const auto& decimals = As<orc::Decimal64VectorBatch>();
      return AppendStoredDecimal(decimals.values[row], decimals.scale, column);
    }
    const auto& decimals = As<orc::Decimal128VectorBatch>();
    const orc::Int128 value = decimals.values[row];
    return AppendStoredDecimal(Int128{value.getHighBits()} << 64 | value.getLowBits(),
                               decimals.scale, column);
  }

  /// Adds the entries that were dropped since the last call to the batch's bad fields.
  void ReportDroppedEntries(DecodedBatch& batch) const {
    if (dropped_entries > 0) {
      batch.nulled_field_example =
          fmt::format("field '{}': an entry whose key is NULL is left out", column->path());
    }
    batch.nulled_fields += std::exchange(dropped_entries, 0);
    for (const Copier& child : children) child.ReportDroppedEntries(batch);
  }

  const orc::Type* stored = nullptr;
  const Vector* vector = nullptr;
  ColumnBuffer* column = nullptr;
  std::vector<Copier> children;
  bool fits = true;
  mutable int64_t dropped_entries = 0;
};

/// Positions count the file's rows.
class OrcReader final : public FileReader {
 public:
  OrcReader(const FileRange& range, const Fields& columns)
      : range_(range), schema_(ToArrow(columns)), rows_(Type::Row(columns), "") {}

  Status Open(std::shared_ptr<arrow::io::RandomAccessFile> file, const Fields& declared,
              const TimeZone& zone, bool by_position) {
    // Hive leaves files of no bytes for tasks with no rows.
    ARROW_ASSIGN_OR_RAISE(const int64_t size, file->GetSize());
    if (size == 0) return Status::OK();
    file_ = orc::createReader(std::make_unique<Input>(std::move(file), size), {});
    if (file_->getNumberOfStripes() == 0) return Status::OK();
    if (file_->getType().getKind() != orc::STRUCT) return Error("the ORC file does not hold rows");
    MeasureRange();
    const std::string writer_zone = file_->getStripe(0)->getWriterTimezone();
    calendar_ = {.zone = TimeZone::Find(writer_zone).ValueOr(zone),
                 .is_hybrid = HasHybridCalendar(*file_)};
    return SelectColumns(declared, by_position);
  }

  Result<DecodedBatch> Next() override {
    return TranslateLibraryErrors<OrcStreamFailure>([&]() -> Result<DecodedBatch> {
      // Rows before the position are read and dropped: liborc cannot seek past empty strings.
      while (rows_.length() == 0) {
        if (!reader_ || !reader_->next(*vector_)) return DecodedBatch{};
        const auto first = static_cast<int64_t>(reader_->getRowNumber());
        const int64_t end = first + static_cast<int64_t>(vector_->numElements);
        for (range_.position = std::max(range_.position, first); range_.position < end;
             ++range_.position) {
          ARROW_RETURN_NOT_OK(copier_.Copy(range_.position - first, calendar_));
        }
      }
      ARROW_ASSIGN_OR_RAISE(const ArrayPtr rows, rows_.Finish());
      DecodedBatch batch{
          .rows = arrow::RecordBatch::Make(schema_, rows->length(), rows->data()->child_data)};
      copier_.ReportDroppedEntries(batch);
      return batch;
    });
  }

  int64_t position() const override { return range_.position; }

  int64_t remaining_bytes() const override {
    if (range_rows_ == 0) return 0;
    const int64_t rows_left = std::clamp<int64_t>(end_row_ - position(), 0, range_rows_);
    return static_cast<int64_t>(Int128{range_bytes_} * rows_left / range_rows_);
  }

 private:
  // Also takes the stripes that were read already off the range.
  void MeasureRange() {
    for (uint64_t i = 0; i < file_->getNumberOfStripes(); ++i) {
      const auto stripe = file_->getStripe(i);
      if (std::cmp_greater_equal(stripe->getOffset(), range_.end)) break;
      end_row_ += static_cast<int64_t>(stripe->getNumberOfRows());
      if (std::cmp_less(stripe->getOffset(), range_.begin)) continue;
      range_rows_ += static_cast<int64_t>(stripe->getNumberOfRows());
      range_bytes_ += static_cast<int64_t>(stripe->getLength());
      if (end_row_ <= range_.position) range_.begin = static_cast<int64_t>(stripe->getOffset()) + 1;
    }
  }

  Status SelectColumns(const Fields& declared, bool by_position) {
    std::vector<std::string> names = FieldNames(file_->getType());
    if (by_position) names = NamesByPosition(names.size(), declared);
    // Hive 1 and 2 number their columns.
    for (size_t i = 0; i < std::min(names.size(), declared.size()); ++i) {
      if (names[i] == fmt::format("_col{}", i)) names[i] = declared[i].name;
    }
    std::set<uint64_t> selected;
    for (const ColumnBuffer& column : rows_.children()) {
      if (const auto index = FindStoredName(names, column.path())) selected.insert(*index);
    }
    // In the writer's own zone liborc gives instants, which Java's rules then turn to wall clocks.
    orc::RowReaderOptions options;
    options.include(std::list<uint64_t>(selected.begin(), selected.end()))
        .range(range_.begin, range_.end - range_.begin)
        .setTimezoneName(calendar_.zone.id());
    reader_ = file_->createRowReader(options);
    vector_ = reader_->createRowBatch(range_.batch_rows);
    copier_ = {.stored = &reader_->getSelectedType(), .vector = vector_.get(), .column = &rows_};
    for (ColumnBuffer& column : rows_.children()) {
      const std::optional<int> index = FindStoredName(names, column.path());
      if (!index) continue;
      const auto position =
          static_cast<int>(std::distance(selected.begin(), selected.find(*index)));
      copier_.AddChild(position, &column);
    }
    return Status::OK();
  }

  FileRange range_;
  std::shared_ptr<arrow::Schema> schema_;
  ColumnBuffer rows_;
  std::unique_ptr<orc::Reader> file_;
  std::unique_ptr<orc::RowReader> reader_;
  std::unique_ptr<Vector> vector_;
  Copier copier_;
  StoredCalendar calendar_;
  int64_t range_rows_ = 0;
  int64_t range_bytes_ = 0;
  int64_t end_row_ = 0;
};

}  // namespace

Result<std::unique_ptr<FileReader>> OpenOrcReader(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                                  const FileRange& range, const Fields& declared,
                                                  const Fields& columns, const TimeZone& zone,
                                                  bool by_position) {
  auto reader = std::make_unique<OrcReader>(range, columns);
  ARROW_RETURN_NOT_OK(TranslateLibraryErrors<OrcStreamFailure>(
      [&] { return reader->Open(std::move(file), declared, zone, by_position); }));
  return reader;
}

}  // namespace inlet
