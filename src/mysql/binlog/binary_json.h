#pragma once

#include <string>
#include <string_view>

#include "mysql/binlog/value.h"

namespace inlet::mysql {

/// Appends the text that the server shows for a value in its binary JSON. False if it is damaged.
bool AppendJsonCell(std::string_view bytes, JsonStyle style, std::string& out);

}  // namespace inlet::mysql
