#pragma once

#include <memory>
#include <string>
#include <vector>

#include "catalog/catalog_manager.h"
#include "inlet/cluster.h"
#include "planner/planner.h"
#include "runtime/job_spec.h"
#include "sql/ast.h"

namespace inlet {

/// The session's state is what statements read and change. A script's dry run works on a scratch
/// copy.
struct SessionState {
  CatalogManager catalogs;
  /// What RESET goes back to.
  Properties initial_settings;
  Properties settings;
  /// A normalised URI.
  std::string home;
  RunFlags flags;
  std::optional<ClusterSettings> cluster;

  SessionState MakeScratch() const;
  PlanContext Context();

  Status Set(const Properties& changes);
  Status Set(const sql::Set& statement);
  void Reset(const sql::Reset& statement);

  /// Returns a spec for the plan under the present settings, without an id.
  Result<JobSpec> MakeSpec(JobPlan plan) const;
};

}  // namespace inlet
