#pragma once

#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace inlet {

/// These convert the JSON that a row of `catalog.db` holds beside its name and location. The tables
/// there are Hive tables.
Result<std::string> EncodeRecord(const Database& database);
Result<std::string> EncodeRecord(const TableDefinition& table);
Result<std::string> EncodeRecord(const HiveStorage& partition);

Status DecodeRecord(const std::string& record, Database& database);
Status DecodeRecord(const std::string& record, TableDefinition& table);
Status DecodeRecord(const std::string& record, HiveStorage& partition);

}  // namespace inlet
