#include "runtime/api/abilities/survey.h"

namespace inlet {

Result<std::unique_ptr<SourceSurvey>> SurveySource(const Source& source) {
  if (const auto* surveyed = FindAbility<SupportsSurvey>(&source)) return surveyed->Survey();
  return std::make_unique<SourceSurvey>(source.traits().identity);
}

}  // namespace inlet
