#include <arrow/api.h>
#include <arrow/io/interfaces.h>
#include <malloc.h>

#include <cstdlib>
#include <numeric>
#include <orc/OrcFile.hh>

#include "formats/library_errors.h"
#include "formats/orc/orc_files.h"
#include "formats/rows/row_encoder.h"
#include "formats/rows/stored_values.h"

namespace inlet {
namespace {

using OrcType = std::unique_ptr<orc::Type>;
using Vector = orc::ColumnVectorBatch;

constexpr int64_t kRowsAtOnce = 1'024;

Result<OrcType> ToOrcType(const Type& type);

Result<OrcType> ToNestedOrcType(const Type& type) {
  if (type.id == TypeId::kRow) {
    OrcType row = orc::createStructType();
    for (const Field& field : type.fields) {
      Result<OrcType> inner = ToOrcType(field.type);
      ARROW_RETURN_NOT_OK(WithContext(inner.status(), fmt::format("field '{}'", field.name)));
      row->addStructField(field.name, inner.MoveValueUnsafe());
    }
    return row;
  }
  ARROW_ASSIGN_OR_RAISE(OrcType first, ToOrcType(ChildType(type, 0)));
  if (type.id == TypeId::kArray) return orc::createListType(std::move(first));
  ARROW_ASSIGN_OR_RAISE(OrcType second, ToOrcType(ChildType(type, 1)));
  return orc::createMapType(std::move(first), std::move(second));
}

Result<OrcType> ToOrcType(const Type& type) {
  using enum TypeId;
  static constexpr std::pair<TypeId, orc::TypeKind> kKinds[] = {
      {kBoolean, orc::BOOLEAN},
      {kTinyInt, orc::BYTE},
      {kSmallInt, orc::SHORT},
      {kInt, orc::INT},
      {kBigInt, orc::LONG},
      {kFloat, orc::FLOAT},
      {kDouble, orc::DOUBLE},
      {kVarChar, orc::STRING},
      {kBinary, orc::BINARY},
      {kVarBinary, orc::BINARY},
      {kDate, orc::DATE},
      {kTimestamp, orc::TIMESTAMP},
      {kTimestampLtz, orc::TIMESTAMP_INSTANT}};
  if (type.is_nested()) return ToNestedOrcType(type);
  if (type.id == kDecimal) return orc::createDecimalType(type.precision, type.scale);
  if (type.is_string() && type.precision != Type::kMaxLength) {
    return orc::createCharType(type.id == kChar ? orc::CHAR : orc::VARCHAR, type.precision);
  }
  for (const auto& [id, kind] : kKinds) {
    if (id == type.id) return orc::createPrimitiveType(kind);
  }
  return Error("ORC cannot hold {}; cast it to STRING", type.ToString());
}

/// Fills liborc's vectors a value at a time. They borrow the bytes of strings.
class VectorFiller {
 public:
  /// About how many bytes the values so far take, uncompressed.
  int64_t bytes() const { return bytes_; }

  /// A null has no `values`.
  void Append(const arrow::Array* values, int64_t row, const Type& type, Vector* vector) {
    const uint64_t index = vector->numElements++;
    if (index == vector->capacity) vector->resize(2 * index + 16);
    if (values != nullptr && values->IsNull(row)) values = nullptr;
    vector->notNull[index] = values != nullptr ? 1 : 0;
    vector->hasNulls |= values == nullptr;
    if (type.id == TypeId::kRow) {
      const auto& fields = static_cast<orc::StructVectorBatch*>(vector)->fields;
      for (int i = 0; i < std::ssize(fields); ++i) {
        Append(values ? &ChildArray(*values, i) : nullptr, row, ChildType(type, i), fields[i]);
      }
    } else if (type.id == TypeId::kArray) {
      auto* list = static_cast<orc::ListVectorBatch*>(vector);
      list->offsets[index + 1] = AppendElements(values, row, type, 0, list->elements.get());
    } else if (type.is_nested()) {
      auto* map = static_cast<orc::MapVectorBatch*>(vector);
      AppendElements(values, row, type, 0, map->keys.get());
      map->offsets[index + 1] = AppendElements(values, row, type, 1, map->elements.get());
    } else if (values != nullptr) {
      SetValue(*values, row, type, vector, index);
    }
  }

 private:
  int64_t AppendElements(const arrow::Array* values, int64_t row, const Type& type, int child,
                         Vector* elements) {
    if (values != nullptr) {
      for (const int32_t element : ElementsAt(*values, row)) {
        Append(&ChildArray(*values, child), element, ChildType(type, child), elements);
      }
    }
    return static_cast<int64_t>(elements->numElements);
  }

  // liborc does not say which calendar a file has, and Java then assumes the hybrid one.
  void SetValue(const arrow::Array& values, int64_t row, const Type& type, Vector* vector,
                uint64_t index) {
    bytes_ += 4;
    if (type.is_string() || type.is_binary()) {
      auto* strings = static_cast<orc::StringVectorBatch*>(vector);
      const std::string_view bytes = BytesAt(values, row);
      strings->data[index] = const_cast<char*>(bytes.empty() ? "" : bytes.data());
      bytes_ += strings->length[index] = std::ssize(bytes);
    } else if (type.is_timestamp()) {
      auto* times = static_cast<orc::TimestampVectorBatch*>(vector);
      const EpochTime time = TimestampAt(values, row, type);
      times->data[index] =
          ProlepticToHybridDays(time.days()) * kSecondsPerDay + time.second_of_day();
      times->nanoseconds[index] = time.nanos;
    } else if (type.id == TypeId::kDecimal) {
      SetDecimal(ValueAt<Int128>(values, row), type, vector, index);
    } else if (type.id == TypeId::kFloat || type.id == TypeId::kDouble) {
      static_cast<orc::DoubleVectorBatch*>(vector)->data[index] =
          type.id == TypeId::kFloat ? ValueAt<float>(values, row) : ValueAt<double>(values, row);
    } else {
      const int64_t value =
          type.id == TypeId::kBoolean ? int64_t{BooleanAt(values, row)} : IntegerAt(values, row);
      static_cast<orc::LongVectorBatch*>(vector)->data[index] =
          type.id == TypeId::kDate ? ProlepticToHybridDays(value) : value;
    }
  }

  static void SetDecimal(Int128 value, const Type& type, Vector* vector, uint64_t index) {
    if (type.precision <= kOrcShortDecimalDigits) {
      static_cast<orc::Decimal64VectorBatch*>(vector)->values[index] = static_cast<int64_t>(value);
    } else {
      static_cast<orc::Decimal128VectorBatch*>(vector)->values[index] =
          orc::Int128(static_cast<int64_t>(value >> 64), static_cast<uint64_t>(value));
    }
  }

  int64_t bytes_ = 0;
};

class CountingPool final : public orc::MemoryPool {
 public:
  char* malloc(uint64_t size) override {
    void* memory = std::malloc(size);
    if (memory == nullptr) throw std::bad_alloc();
    bytes_ += static_cast<int64_t>(malloc_usable_size(memory));
    return static_cast<char*>(memory);
  }
  void free(char* memory) override {
    bytes_ -= static_cast<int64_t>(malloc_usable_size(memory));
    std::free(memory);
  }
  int64_t bytes() const { return bytes_; }

 private:
  int64_t bytes_ = 0;
};

class Output final : public orc::OutputStream {
 public:
  explicit Output(std::shared_ptr<arrow::io::OutputStream> file) : file_(std::move(file)) {}

  uint64_t getLength() const override { return length_; }
  uint64_t getNaturalWriteSize() const override { return 128 << 10; }
  const std::string& getName() const override { return name_; }
  void write(const void* bytes, size_t size) override {
    Check(file_->Write(bytes, static_cast<int64_t>(size)));
    length_ += size;
  }
  void flush() override {}
  void close() override { Check(file_->Close()); }

 private:
  static void Check(Status status) {
    if (!status.ok()) throw OrcStreamFailure(std::move(status));
  }

  std::shared_ptr<arrow::io::OutputStream> file_;
  std::string name_ = "the ORC file";
  uint64_t length_ = 0;
};

orc::CompressionKind ToCompression(std::string_view name) {
  if (name == "ZLIB") return orc::CompressionKind_ZLIB;
  if (name == "SNAPPY") return orc::CompressionKind_SNAPPY;
  if (name == "ZSTD") return orc::CompressionKind_ZSTD;
  return name == "LZ4" ? orc::CompressionKind_LZ4 : orc::CompressionKind_NONE;
}

class OrcWriter final : public FileWriter {
 public:
  OrcWriter(std::shared_ptr<arrow::io::OutputStream> file, Fields fields)
      : file_(std::move(file)), fields_(std::move(fields)) {}

  Status Open(const OrcOptions& options) {
    ARROW_ASSIGN_OR_RAISE(type_, ToOrcType(Type::Row(fields_)));
    const int64_t growth_bytes = std::gcd(options.compression_block_bytes, int64_t{4 << 10});
    orc::WriterOptions settings;
    settings.setMemoryPool(&pool_)
        .setCompression(ToCompression(options.compression))
        .setCompressionBlockSize(options.compression_block_bytes)
        .setMemoryBlockSize(growth_bytes)
        .setOutputBufferCapacity(growth_bytes)
        .setStripeSize(options.stripe_bytes)
        .setRowIndexStride(options.row_index_stride);
    writer_ = orc::createWriter(*type_, &file_, settings);
    return Status::OK();
  }

  Status Write(const arrow::RecordBatch& batch) override {
    return TranslateLibraryErrors<OrcStreamFailure>([&] {
      for (int64_t start = 0; start < batch.num_rows(); start += kRowsAtOnce) {
        WriteRows(batch.columns(), start, std::min(start + kRowsAtOnce, batch.num_rows()));
      }
      return Status::OK();
    });
  }

  int64_t file_bytes() const override {
    return static_cast<int64_t>(file_.getLength()) + std::min(stripe_bytes_, pool_.bytes());
  }
  int64_t buffered_bytes() const override { return pool_.bytes(); }

  Status Spill() override {
    return TranslateLibraryErrors<OrcStreamFailure>([&] {
      if (std::exchange(stripe_bytes_, 0) > 0) writer_->writeIntermediateFooter();
      return Status::OK();
    });
  }

  Status Close() override {
    return TranslateLibraryErrors<OrcStreamFailure>([&] {
      stripe_bytes_ = 0;
      writer_->close();
      return Status::OK();
    });
  }

 private:
  void WriteRows(const arrow::ArrayVector& columns, int64_t start, int64_t end) {
    const std::unique_ptr<Vector> rows = writer_->createRowBatch(end - start);
    rows->clear();
    rows->numElements = end - start;
    VectorFiller filler;
    for (size_t i = 0; i < fields_.size(); ++i) {
      Vector* vector = static_cast<orc::StructVectorBatch&>(*rows).fields[i];
      for (int64_t row = start; row < end; ++row) {
        filler.Append(columns[i].get(), row, fields_[i].type, vector);
      }
    }
    const uint64_t written = file_.getLength();
    writer_->add(*rows);
    stripe_bytes_ = file_.getLength() > written ? 0 : stripe_bytes_ + filler.bytes();
  }

  Output file_;
  Fields fields_;
  CountingPool pool_;
  OrcType type_;
  std::unique_ptr<orc::Writer> writer_;
  /// Of the rows not yet written out, uncompressed.
  int64_t stripe_bytes_ = 0;
};

}  // namespace

Result<std::unique_ptr<FileWriter>> OpenOrcWriter(std::shared_ptr<arrow::io::OutputStream> file,
                                                  const Fields& fields, const OrcOptions& options) {
  auto writer = std::make_unique<OrcWriter>(std::move(file), fields);
  ARROW_RETURN_NOT_OK(
      TranslateLibraryErrors<OrcStreamFailure>([&] { return writer->Open(options); }));
  return writer;
}

}  // namespace inlet
