#pragma once

#include <string>
#include <vector>

#include "base/options.h"
#include "sql/ast.h"

namespace inlet {

extern const Option<std::string> kSqlDialect;
extern const Option<bool> kDmlSync;

/// Every session setting that Inlet reads.
const OptionList& AllSettings();

/// Returns the name under which a setting is kept, so that the later of two spellings wins.
std::string CanonicalKey(const std::string& key);
Properties WithCanonicalKeys(const Properties& settings);

/// Sets `changes` over `settings`, or fails and sets none. Keys that only tune a JVM or a cluster
/// are listed in a notice, and unknown ones get a warning. A value that is malformed, or that
/// would change results in a way that is not supported, is an error. `on_cluster` spares the
/// notice, since Flink takes those keys.
Status ApplySettings(const Properties& changes, Properties& settings, bool on_cluster);

Result<sql::Dialect> DialectOf(const Properties& settings);

}  // namespace inlet
