// Inlet as a library, shaped like Flink's Table API. docs/library.md has the correspondence.
#pragma once

#include <arrow/result.h>

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "inlet/configuration.h"
#include "inlet/job_status.h"
#include "inlet/table_result.h"

namespace inlet {

class Session;

enum class SqlDialect { kDefault, kHive };

/// A Hive metastore. Empty fields take the defaults of `CREATE CATALOG`.
struct HiveCatalog {
  std::string name;
  std::string default_database = {};
  std::string hive_conf_dir = {};
  std::string hive_version = {};
};

struct SqlScript {
  /// What errors call it: the file's path.
  std::string name;
  std::string text;

  static arrow::Result<SqlScript> Read(const std::string& path);
};

struct ExecutionOptions {
  /// Values for `${NAME}` in string literals.
  std::map<std::string, std::string> variables = {};
  /// Ends a query or a wait, and the jobs of RunScripts.
  std::stop_token stop = {};
};

/// What could stand in place of a statement's bytes from `start` up to the cursor.
struct CompletionHints {
  size_t start = 0;
  /// Sorted.
  std::vector<std::string> words;
};

using ResultHandler = std::function<arrow::Status(TableResult&)>;

/// A session: its catalogs, settings and jobs. One thread at a time, except for `jobs`.
class TableEnvironment {
 public:
  static arrow::Result<TableEnvironment> Create(const EnvironmentSettings& settings = {});
  static arrow::Result<TableEnvironment> Create(const StreamExecutionEnvironment& environment,
                                                const EnvironmentSettings& settings = {});
  TableEnvironment(TableEnvironment&&) noexcept;
  TableEnvironment& operator=(TableEnvironment&&) noexcept;
  /// Waits for the jobs, so that a program which ends after its INSERT keeps running as a Flink
  /// job does. A failure that nobody waited for is logged.
  ~TableEnvironment();

  /// As SET.
  arrow::Status SetConfig(const std::string& key, const std::string& value);
  Configuration GetConfig() const;
  arrow::Status SetSqlDialect(SqlDialect dialect);
  arrow::Status RegisterCatalog(const std::string& name, const HiveCatalog& catalog);
  arrow::Status UseCatalog(const std::string& name);
  arrow::Status UseDatabase(const std::string& name);

  /// Runs one statement. An INSERT returns once its job has started, unless `table.dml-sync` is
  /// set.
  arrow::Result<TableResult> ExecuteSql(const std::string& statement,
                                        const ExecutionOptions& options = {});

  /// Runs statements as a shell does: each as ExecuteSql would, up to the first error, giving
  /// `on_result` every result. False if they ended at QUIT.
  arrow::Result<bool> ExecuteStatements(const SqlScript& script, const ResultHandler& on_result,
                                        const ExecutionOptions& options = {});
  /// Whether typed text is ready to run: it ends with the semicolon of a statement.
  bool IsComplete(std::string_view text) const;
  /// The keywords and names that complete the word which ends at byte `position`.
  CompletionHints GetCompletionHints(std::string_view statement, size_t position) const;

  /// Runs scripts as `inlet run` does: plans them whole before anything changes, runs the
  /// statements in order, and returns when all their jobs have ended. If one fails, the others
  /// are stopped. `on_rows` is given each result that has rows.
  arrow::Status RunScripts(const std::vector<SqlScript>& scripts, const ResultHandler& on_rows,
                           const ExecutionOptions& options = {});
  /// Every mistake that can be found, and every connection that fails. Changes nothing.
  std::vector<arrow::Status> CheckScripts(const std::vector<SqlScript>& scripts,
                                          const ExecutionOptions& options = {});

  /// The jobs of this session's INSERTs, ended ones included. Any thread.
  std::vector<JobClient> jobs() const;
  /// The last status of every job that has run with this home, in any process.
  arrow::Result<std::vector<JobStatus>> ListJobStatuses() const;
  /// Their recent commits, oldest first.
  std::vector<CommitRecord> ListCommits() const;

 private:
  explicit TableEnvironment(std::unique_ptr<Session> session);

  std::unique_ptr<Session> session_;
};

std::string Version();

/// Every setting, connector, format and function, as Markdown.
std::string Reference();

}  // namespace inlet
