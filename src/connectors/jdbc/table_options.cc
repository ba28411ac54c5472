#include "connectors/jdbc/table_options.h"

#include "connectors/lookup_cache_options.h"

namespace inlet::jdbc::option {

const Option<std::string> kUrl{
    {.name = "url",
     .old_names = {"connector.url"},
     .help = "`jdbc:mysql://host:port/database` or `jdbc:postgresql://host:port/database`."}};
const Option<std::string> kTableName{
    {.name = "table-name",
     .old_names = {"connector.table"},
     .help = "The table or view. In PostgreSQL it may be `schema.table`."}};
const Option<std::string> kUsername{
    {.name = "username", .old_names = {"connector.username"}, .help = "The account."}};
const Option<std::string> kPassword{
    {.name = "password", .old_names = {"connector.password"}, .help = "Its password."}};
const Option<std::string> kCompatibleMode{
    {.name = "compatible-mode", .help = "Refused: it is for OceanBase's own URLs."}};
const Option<Duration> kTimeout{
    {.name = "connection.max-retry-timeout",
     .default_value = "60 s",
     .help = "How long a statement waits for an answer before the server counts as lost. A lock is "
             "waited for half as long; unless this is set, a running job waits only 5 s before it "
             "shows the problem."}};
const Option<std::string> kAuthority{
    {.name = "inlet.mysql.ssl.ca",
     .help = "For MySQL, a PEM file of the authorities to trust. By default, the system's."}};
const Option<std::string> kCertificate{
    {.name = "inlet.mysql.ssl.cert", .help = "A PEM file of the client's certificate."}};
const Option<std::string> kPrivateKey{
    {.name = "inlet.mysql.ssl.key",
     .help = "A PEM file of its key, if that is not in the same file."}};
const Option<std::string> kServerName{
    {.name = "inlet.sink.server-name",
     .help = "The name by which a job knows the server that it writes to; by default the URL's "
             "`host:port`. If the database moves, set it to the old address."}};

const Option<std::string> kPartitionColumn{
    {.name = "scan.partition.column",
     .old_names = {"connector.read.partition.column"},
     .help = "A column of numbers, by whose ranges the table is read in parallel."}};
const Option<int64_t> kPartitionCount{{.name = "scan.partition.num",
                                       .old_names = {"connector.read.partition.num"},
                                       .help = "How many ranges there are."}};
const Option<int64_t> kLowerBound{
    {.name = "scan.partition.lower-bound",
     .old_names = {"connector.read.partition.lower-bound"},
     .help = "About the column's lowest value. The first range also has all below it, and NULL."}};
const Option<int64_t> kUpperBound{
    {.name = "scan.partition.upper-bound",
     .old_names = {"connector.read.partition.upper-bound"},
     .help = "About its highest value. The last range also has all above it."}};
const Option<std::string> kFilterPolicy{
    {.name = "filter.handling.policy",
     .default_value = "always",
     .choices = {"always", "never"},
     .help = "Whether the database is given a query's conditions."}};
const Option<int64_t> kLookupRetries{
    {.name = "lookup.max-retries",
     .old_names = {"connector.lookup.max-retries"},
     .default_value = "3",
     .help =
         "How often a lookup is repeated at once, before the job goes back to its checkpoint."}};

const Option<int64_t> kSinkRetries{{.name = "sink.max-retries",
                                    .old_names = {"connector.write.max-retries"},
                                    .default_value = "3",
                                    .help = "The same for a transaction of the sink."}};
const Option<std::string> kGuarantee{
    {.name = "inlet.jdbc.delivery-guarantee",
     .choices = {"exactly-once", "at-least-once"},
     .help = "Whether rows are written after each checkpoint, or at once and again after a crash. "
             "A stream into a table with a primary key is `exactly-once` by default."}};
const Option<std::string> kCommitTable{
    {.name = "inlet.jdbc.commit-table",
     .default_value = "inlet_commits",
     .help =
         "The table, beside the sink's, in which an `exactly-once` append keeps its position."}};

namespace {

const OptionSpec kWithoutEffect[] = {
    {.name = "driver",
     .old_names = {"connector.driver"},
     .help = "No effect: the URL chooses the client library."},
    {.name = "scan.fetch-size",
     .old_names = {"connector.read.fetch-size"},
     .help = "No effect: a result is always streamed."},
    {.name = "scan.auto-commit", .help = "No effect, likewise."},
    {.name = "sink.buffer-flush.max-rows",
     .old_names = {"connector.write.flush.max-rows"},
     .help = "No effect: rows are written in batches, when the delivery guarantee says."},
    {.name = "sink.buffer-flush.interval",
     .old_names = {"connector.write.flush.interval"},
     .help = "No effect, likewise."}};

}  // namespace

OptionList All() {
  OptionList all = {&kUrl,         &kTableName,       &kUsername,       &kPassword,
                    &kTimeout,     &kAuthority,       &kCertificate,    &kPrivateKey,
                    &kServerName,  &kPartitionColumn, &kPartitionCount, &kLowerBound,
                    &kUpperBound,  &kFilterPolicy,    &kSinkRetries,    &kGuarantee,
                    &kCommitTable, &kLookupRetries};
  all.insert(all.end(), LookupCacheOptions().begin(), LookupCacheOptions().end());
  for (const OptionSpec& option : kWithoutEffect) all.push_back(&option);
  all.push_back(&kCompatibleMode);
  return all;
}

}  // namespace inlet::jdbc::option
