#pragma once

#include <string_view>

#include "catalog/catalog_manager.h"
#include "inlet/table_environment.h"

namespace inlet {

/// Returns what the word that ends at `position` could be. The statement is unfinished, so it is
/// read as words and not parsed. A catalog that fails offers nothing.
CompletionHints Complete(std::string_view statement, size_t position,
                         const CatalogManager& catalogs);

}  // namespace inlet
