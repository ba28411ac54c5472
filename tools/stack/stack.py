"""A set of servers that share one directory."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from stack import flink, hudi, mysql, postgres, secured, spark
from stack.errors import StackError
from stack.files import locked, write_properties
from stack.hdfs import Hdfs, HdfsHa
from stack.kafka import Kafka, Kafka2
from stack.kerberos import Kdc
from stack.metastore import Metastore, Metastore3, Metastore4
from stack.s3 import S3
from stack.server import Server

# Where two running servers set the same variable, the earlier one wins.
SERVICES: tuple[type[Server], ...] = (
    Kafka,
    Kafka2,
    Metastore,
    Metastore3,
    Metastore4,
    Hdfs,
    HdfsHa,
    S3,
    Kdc,
    secured.SecureKafka,
    secured.SecureMetastore,
    secured.SecureHdfs,
    mysql.Mysql,
    mysql.MysqlStandby,
    mysql.Mysql80,
    mysql.Mysql57,
    mysql.Mariadb,
    mysql.FlinkCdc,
    postgres.Postgres,
    postgres.FlinkJdbc,
    spark.Spark,
    spark.SparkOnMetastore3,
    spark.SparkOnMetastore4,
    hudi.Spark,
    hudi.OldSpark,
    hudi.MiddleSpark,
    hudi.NewSpark,
    hudi.Hive,
    hudi.OldHive,
    hudi.NewHive,
    hudi.Flink,
    flink.JobManager,
    flink.TaskManager,
    flink.SecondTaskManager,
    flink.Yarn,
)
DEFAULT_SERVICES = ("kafka", "metastore", "hdfs", "s3", "mysql", "postgres")


class Stack:
    def __init__(self, directory: Path, *, detached: bool = True) -> None:
        self.directory = directory.resolve()
        self.servers = {kind.name: kind(self.directory, detached=detached) for kind in SERVICES}

    def __getitem__(self, name: str) -> Server:
        if name not in self.servers:
            raise StackError(f"unknown service '{name}'; choose from {', '.join(self.servers)}")
        return self.servers[name]

    def up(self, names: Iterable[str] = DEFAULT_SERVICES) -> None:
        """Starts those that do not run yet, side by side, and returns once all answer."""
        self._for_each(names, lambda server: server.start())

    def start[S: Server](self, kind: type[S], name: str | None = None) -> S:
        """Brings up one server and returns it. `name` chooses another version of that kind."""
        server = self[name or kind.name]
        if not isinstance(server, kind):
            raise StackError(f"'{server.name}' is not a version of {kind.name}")
        self.up([server.name])
        return server

    def down(self, names: Iterable[str] | None = None) -> None:
        """Stops the named servers, or all. Their data stays."""
        self._for_each(self.servers if names is None else names, Server.stop)

    def kill(self) -> None:
        """Ends every server at once. For a stack whose data is of no more use."""
        self._for_each(self.servers, Server.kill)

    def variables(self) -> dict[str, str]:
        """The addresses of the running servers."""
        variables: dict[str, str] = {}
        for server in self.servers.values():
            if server.running:
                for name, value in server.variables().items():
                    variables.setdefault(name, value)
        return variables

    def _for_each(self, names: Iterable[str], action: Callable[[Server], None]) -> None:
        servers = [self[name] for name in names]
        with ThreadPoolExecutor(len(self.servers)) as pool:
            outcomes = [pool.submit(action, server) for server in servers]
        with locked(self.directory / "env.lock"):
            write_properties(self.directory / "env", self.variables())
        for outcome in outcomes:
            outcome.result()
