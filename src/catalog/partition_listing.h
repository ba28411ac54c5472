#pragma once

#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace inlet {

/// A Catalog also inherits this if it can name a table's partitions without reading each one.
class NamesPartitions {
 public:
  virtual ~NamesPartitions() = default;
  virtual Result<std::vector<std::vector<std::string>>> NamePartitions(const TableName& name) = 0;
};

/// Returns the values of each partition of a table, in any order, by the catalog's cheapest call.
inline Result<std::vector<std::vector<std::string>>> ListPartitionValues(Catalog& catalog,
                                                                         const TableName& name) {
  if (auto* names = dynamic_cast<NamesPartitions*>(&catalog)) return names->NamePartitions(name);
  ARROW_ASSIGN_OR_RAISE(std::vector<Partition> partitions, catalog.ListPartitions(name));
  std::vector<std::vector<std::string>> values;
  values.reserve(partitions.size());
  for (Partition& partition : partitions) values.push_back(std::move(partition.values));
  return values;
}

}  // namespace inlet
