#pragma once

#include <string_view>

namespace inlet {

/// A JDBC catalog logs in with the values of its secrets, but must hand its tables the `${NAME}`
/// that stands for each. So it gets every option twice: filled in, and as written under this
/// prefix.
inline constexpr std::string_view kWrittenOptionPrefix = "written.";

}  // namespace inlet
