#include "connectors/hudi/sink/writer_claim.h"

#include "base/json_codec.h"
#include "base/text.h"
#include "storage/numbered_files.h"
#include "storage/uri.h"

namespace inlet::hudi {
namespace {

constexpr std::string_view kClaimFolder = ".inlet";

struct Claimant {
  std::string table;
  std::string job;
  int64_t epoch = 0;
  std::string token;
  /// The lease's directory, and its holder's token.
  std::string lease;
  std::string holder;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Claimant, table, job, epoch, token, lease, holder)

NumberedFiles ClaimFiles(Storage& storage, const std::string& directory) {
  return {storage, directory, "writer", "note"};
}

/// The highest claim; number 0 if there is none. One that cannot be read is nobody's.
Result<std::pair<int64_t, Claimant>> ReadLastClaim(const Table& table) {
  const NumberedFiles claims = ClaimFiles(*table.storage, table.MetaUri(kClaimFolder));
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> highest, claims.Highest());
  if (!highest) return std::pair(int64_t{0}, Claimant());
  ARROW_ASSIGN_OR_RAISE(const auto text, table.storage->Read(claims.Uri(*highest)));
  return std::pair(*highest, FromJsonText<Claimant>(text.value_or("")).ValueOr(Claimant()));
}

Status CheckLapsed(const Table& table, const Claimant& last, const Attempt& attempt,
                   const JobRegistry& jobs) {
  // A table that was copied brings a claim along whose job writes to the original.
  const bool is_copy = last.table != table.uri;
  if (is_copy || (last.job == attempt.job_id && last.epoch <= attempt.epoch)) return Status::OK();
  // An attempt claims the table in the name of each job that it takes over from.
  if (last.token == attempt.token) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto token, jobs.FindLeaseToken(last.lease));
  if (token != last.holder) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const LeaseHolder holder, jobs.DescribeLeaseHolder(last.lease));
  return Error(
      "the Hudi table at {} can have one writer at a time, and job '{}' ({}) is writing to it, as "
      "{}. Stop that job first, or put both INSERTs into one statement set",
      table.uri, holder.job_name.value_or(last.job), last.job,
      holder.process.value_or("another process"));
}

Status ClaimLost(const std::string& table_uri) {
  return Error(
      "another writer has taken over the Hudi table at {}, or it was dropped. This instance stops, "
      "and commits nothing more",
      table_uri);
}

}  // namespace

WriterClaim::WriterClaim(const Table& table, int64_t number)
    : storage_(table.storage),
      table_uri_(table.uri),
      directory_(table.MetaUri(kClaimFolder)),
      number_(number) {}

Result<WriterClaim> WriterClaim::Take(const Table& table, const Attempt& attempt,
                                      const JobRegistry& jobs) {
  Storage& storage = *table.storage;
  ARROW_ASSIGN_OR_RAISE(const auto holder, jobs.FindLeaseToken(attempt.directory));
  ARROW_ASSIGN_OR_RAISE(const std::string text,
                        ToJsonText(Claimant{table.uri, attempt.job_id, attempt.epoch, attempt.token,
                                            attempt.directory, holder.value_or("")}));
  const NumberedFiles claims = ClaimFiles(storage, table.MetaUri(kClaimFolder));
  // Each round either finds this claim the highest, or judges the rival's that is.
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const auto found, ReadLastClaim(table));
    const auto& [number, last] = found;
    if (last.job == attempt.job_id && last.token == attempt.token) {
      ARROW_RETURN_NOT_OK(claims.DeleteBelow(number));
      return WriterClaim(table, number);
    }
    ARROW_RETURN_NOT_OK(CheckLapsed(table, last, attempt, jobs));
    ARROW_RETURN_NOT_OK(storage.WriteIfAbsent(claims.Uri(number + 1), text));
  }
}

Result<WriterClaim> WriterClaim::Find(const Table& table, const Attempt& attempt) {
  ARROW_ASSIGN_OR_RAISE(const auto found, ReadLastClaim(table));
  const auto& [number, last] = found;
  if (last.job != attempt.job_id || last.token != attempt.token) return ClaimLost(table.uri);
  return WriterClaim(table, number);
}

std::string WriterClaim::staging_uri() const {
  return JoinUri(directory_, fmt::format("staging/{}", number_));
}

Status WriterClaim::Verify() const {
  ARROW_ASSIGN_OR_RAISE(const auto highest, ClaimFiles(*storage_, directory_).Highest());
  return highest == number_ ? Status::OK() : ClaimLost(table_uri_);
}

Status WriterClaim::DeleteAbandoned() const {
  ARROW_ASSIGN_OR_RAISE(const auto folders, storage_->List(ParentUri(staging_uri())));
  for (const FileInfo& folder : folders) {
    const std::optional<int64_t> number = ParseInteger(BaseName(folder.uri));
    if (number && *number < number_) ARROW_RETURN_NOT_OK(storage_->Delete(folder.uri));
  }
  return Status::OK();
}

}  // namespace inlet::hudi
