// These are the Avro schemas of the timeline's files. Hudi resolves them against its own by name,
// so they have only the fields that Hudi 0.10 knows and that are filled in.
#pragma once

#include "formats/avro/avro_schema.h"

namespace inlet::hudi {

enum class RecordKind {
  kCompactionPlan,
  kCleanPlan,
  kCleanMetadata,
  kRollbackPlan,
  kRollbackMetadata,
  kReplaceRequest,
  kArchiveEntry,
};

const AvroSchema& SchemaOf(RecordKind kind);

}  // namespace inlet::hudi
