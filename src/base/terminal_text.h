// A terminal obeys the control characters in users' data. These show them as text instead.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace inlet {

/// Returns the text with each control character but a line break or a tab, and each byte that is
/// not UTF-8, written as `\x1B`.
std::string EscapeControlCharacters(std::string_view text);

/// Writes and flushes the text: escaped on a terminal, and byte for byte to a file or a pipe. It
/// takes the stream's lock once, so that the texts of several threads do not mix. Returns false if
/// the write fails.
bool WriteData(std::FILE* stream, std::string_view text);

}  // namespace inlet
