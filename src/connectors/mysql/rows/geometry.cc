#include "connectors/mysql/rows/geometry.h"

#include <bit>

#include "base/status.h"
#include "mysql/binlog/byte_reader.h"

namespace inlet::mysql {
namespace {

enum Shape : uint64_t { kPoint = 1, kLine = 2, kPolygon = 3, kMultiPoint = 4, kCollection = 7 };

constexpr const char* kShapeNames[] = {
    "Point",           "LineString",   "Polygon",           "MultiPoint",
    "MultiLineString", "MultiPolygon", "GeometryCollection"};

/// MySQL stores it little-endian throughout.
class GeometryPrinter {
 public:
  GeometryPrinter(ByteReader& reader, std::string& out) : reader_(reader), out_(out) {}

  uint64_t ReadShape() {
    constexpr uint8_t kLittleEndian = 1;
    const bool is_readable = reader_.Byte() == kLittleEndian;
    const uint64_t shape = reader_.Integer(4);
    if (is_readable && shape >= kPoint && shape <= kCollection) return shape;
    reader_.Fail();
    return kPoint;
  }

  void PrintContent(uint64_t shape, int depth) {
    out_ += shape == kCollection ? R"("geometries":)" : R"("coordinates":)";
    PrintCoordinates(shape, depth);
  }

 private:
  void PrintCoordinates(uint64_t shape, int depth) {
    constexpr int kMostDepth = 100;
    if (depth > kMostDepth) return reader_.Fail();
    if (shape == kPoint) {
      const auto x = std::bit_cast<double>(reader_.Integer(8));
      out_ += fmt::format("[{},{}]", x, std::bit_cast<double>(reader_.Integer(8)));
      return;
    }
    out_ += '[';
    const uint64_t count = reader_.Integer(4);
    for (uint64_t index = 0; index < count && reader_.ok(); ++index) {
      if (index > 0) out_ += ',';
      // The parts of a line or a polygon have no header.
      const uint64_t part = shape < kMultiPoint ? shape - 1 : ReadShape();
      if (shape != kCollection) {
        PrintCoordinates(part, depth + 1);
        continue;
      }
      out_ += fmt::format(R"({{"type":"{}",)", kShapeNames[part - 1]);
      PrintContent(part, depth + 1);
      out_ += '}';
    }
    out_ += ']';
  }

  ByteReader& reader_;
  std::string& out_;
};

}  // namespace

bool AppendGeometryJson(std::string_view bytes, std::string& out) {
  ByteReader reader(bytes);
  const uint64_t srid = reader.Integer(4);
  GeometryPrinter printer(reader, out);
  const uint64_t shape = printer.ReadShape();
  out += '{';
  printer.PrintContent(shape, 0);
  out += fmt::format(R"(,"type":"{}","srid":{}}})", kShapeNames[shape - 1], srid);
  return reader.ok();
}

}  // namespace inlet::mysql
