#include "connectors/jdbc/jdbc_connector.h"

#include "connectors/jdbc/sink/jdbc_sink.h"
#include "connectors/jdbc/source/jdbc_lookup.h"
#include "connectors/jdbc/source/jdbc_source.h"
#include "connectors/jdbc/table_options.h"

namespace inlet {
namespace {

class JdbcConnector : public Connector {
 public:
  std::string name() const override { return "jdbc"; }
  std::string summary() const override {
    return "Reads, looks up and writes a table of MySQL or PostgreSQL. See [jdbc.md](jdbc.md).";
  }
  OptionList options() const override { return jdbc::option::All(); }

  Result<std::shared_ptr<const Source>> MakeSource(const TableContext& context,
                                                   const ScanRequest& request) const override {
    ARROW_RETURN_NOT_OK(CheckOptionKeys(context));
    return jdbc::MakeJdbcSource(context, request);
  }

  Result<Lookup> MakeLookup(const TableContext& context,
                            const LookupRequest& request) const override {
    ARROW_RETURN_NOT_OK(CheckOptionKeys(context));
    return jdbc::MakeJdbcLookup(context, request);
  }

  Result<std::shared_ptr<const Sink>> MakeSink(const TableContext& context,
                                               const WriteRequest& request) const override {
    ARROW_RETURN_NOT_OK(CheckOptionKeys(context));
    return jdbc::MakeJdbcSink(context, request);
  }

  Result<std::optional<SinkKey>> FindSinkKey(const TableContext& context) const override {
    return SinkKey{.columns = context.table.definition.primary_key};
  }
};

}  // namespace

std::unique_ptr<Connector> MakeJdbcConnector() { return std::make_unique<JdbcConnector>(); }

}  // namespace inlet
