#include "session/connectors.h"

#include "connectors/datagen/datagen_connector.h"
#include "connectors/files/files_connector.h"
#include "connectors/hudi/hudi_connector.h"
#include "connectors/jdbc/jdbc_connector.h"
#include "connectors/kafka/kafka_connector.h"
#include "connectors/mysql/mysql_connector.h"
#include "connectors/print/print_connector.h"

namespace inlet {

const ConnectorRegistry& BuiltInConnectors() {
  static const ConnectorRegistry registry = [] {
    ConnectorRegistry connectors;
    connectors.Add(MakeKafkaConnector());
    connectors.Add(MakeUpsertKafkaConnector());
    connectors.Add(MakeMysqlCdcConnector());
    connectors.Add(MakeJdbcConnector());
    connectors.Add(MakeHiveConnector());
    connectors.Add(MakeHudiConnector());
    connectors.Add(MakeFilesystemConnector());
    connectors.Add(MakeDatagenConnector());
    connectors.Add(MakePrintConnector());
    connectors.Add(MakeBlackholeConnector());
    return connectors;
  }();
  return registry;
}

}  // namespace inlet
