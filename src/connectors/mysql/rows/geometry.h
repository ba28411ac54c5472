#pragma once

#include <string>
#include <string_view>

namespace inlet::mysql {

/// Appends a spatial value, which is its SRID and then its well-known binary, as the JSON that
/// Flink CDC makes of it. False if it is damaged.
bool AppendGeometryJson(std::string_view bytes, std::string& out);

}  // namespace inlet::mysql
