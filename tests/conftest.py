"""The fixtures of the end-to-end tests. docs/internals/stack.md describes them."""

import os
import shutil
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import stack.hdfs
import stack.hudi
import stack.kafka
import stack.metastore
import stack.mysql
import stack.s3
import stack.spark
from harness import S3, Hdfs, HudiFlink, HudiHive, HudiSpark, Inlet, Kafka, Metastore, Spark
from harness.cluster import Cluster, Place
from harness.jdbc import JdbcDatabase
from harness.loads import Loads
from harness.mysql import Mysql, MysqlDatabase
from stack.jvm import BUILD
from stack.stack import Stack

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

pytest_plugins = ["harness.scheduling"]


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if {"shared_stack", "private_stack"} & set(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.servers)


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main() -> Generator[None, int, int]:
    """Gives a run that names no stack a temporary one, which its workers inherit."""
    if os.environ.get("INLET_STACK"):
        return (yield)
    with _temporary_stack(Path(tempfile.mkdtemp(prefix="inlet-stack-"))) as servers:
        servers.up([])
        os.environ["INLET_STACK"] = os.environ["INLET_TEMPORARY_STACK"] = str(servers.directory)
        status = yield
    if status == pytest.ExitCode.TESTS_FAILED:
        print(f"The servers' logs are in {servers.directory}")
    else:
        shutil.rmtree(servers.directory)
    return status


@contextmanager
def _temporary_stack(directory: Path) -> Iterator[Stack]:
    servers = Stack(directory, detached=False)
    try:
        yield servers
    finally:
        servers.kill()


@pytest.fixture(scope="session")
def shared_stack() -> Stack:
    """The servers that all tests share. Each starts when a test first needs it."""
    directory = Path(os.environ["INLET_STACK"])
    if not (directory / "env").exists():
        pytest.fail(f"INLET_STACK: {directory} holds no stack; `make stack` starts one")
    return Stack(directory, detached="INLET_TEMPORARY_STACK" not in os.environ)


@pytest.fixture
def private_stack(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Stack]:
    """Servers for one test to start, stop and kill. None runs yet."""
    with _temporary_stack(tmp_path_factory.mktemp("private-stack")) as servers:
        yield servers


@pytest.fixture(scope="session")
def kafka(shared_stack: Stack) -> Iterator[Kafka]:
    server = shared_stack.start(stack.kafka.Kafka, os.environ.get("INLET_TEST_KAFKA"))
    with closing(Kafka(server)) as client:
        yield client


@pytest.fixture(scope="module")
def second_kafka(kafka: Kafka, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Kafka]:
    """Another cluster than `kafka`, which the tests of one file share."""
    with _temporary_stack(tmp_path_factory.mktemp("second-kafka")) as servers:
        yield Kafka(servers.start(stack.kafka.Kafka))


@pytest.fixture(scope="session")
def metastore(shared_stack: Stack) -> Metastore:
    name = os.environ.get("INLET_TEST_METASTORE")
    return Metastore(shared_stack.start(stack.metastore.Metastore, name))


@pytest.fixture(scope="session")
def hdfs(shared_stack: Stack) -> Hdfs[stack.hdfs.Hdfs]:
    return Hdfs(shared_stack.start(stack.hdfs.Hdfs))


@pytest.fixture(scope="session")
def hdfs_ha(shared_stack: Stack) -> Hdfs[stack.hdfs.HdfsHa]:
    return Hdfs(shared_stack.start(stack.hdfs.HdfsHa))


@pytest.fixture(scope="session")
def s3(shared_stack: Stack) -> S3:
    return S3(shared_stack.start(stack.s3.S3))


@pytest.fixture(scope="session")
def mysql(shared_stack: Stack) -> Mysql:
    return Mysql(shared_stack.start(stack.mysql.Mysql, os.environ.get("INLET_TEST_MYSQL")))


@pytest.fixture
def source(mysql: Mysql) -> MysqlDatabase:
    """A new, empty database in MySQL."""
    return mysql.create_database()


@pytest.fixture
def db(request: pytest.FixtureRequest, shared_stack: Stack) -> JdbcDatabase:
    """A new, empty database on the server that a mark of `harness.jdbc` gives the test."""
    service = (
        os.environ.get("INLET_TEST_MYSQL", "mysql") if request.param == "mysql" else "postgres"
    )
    return JdbcDatabase(shared_stack, service)


@pytest.fixture(scope="session")
def spark(shared_stack: Stack, metastore: Metastore) -> Spark:
    name = f"spark-{metastore.server.name}".removesuffix("-metastore")
    return Spark(shared_stack.start(stack.spark.Spark, name))


@pytest.fixture(scope="session")
def hudi(shared_stack: Stack, metastore: Metastore) -> HudiSpark:
    return HudiSpark(shared_stack.start(stack.hudi.Spark))


@pytest.fixture(scope="session")
def hudi_old(shared_stack: Stack, metastore: Metastore) -> HudiSpark:
    return HudiSpark(shared_stack.start(stack.hudi.OldSpark))


@pytest.fixture(scope="session")
def hudi_mid(shared_stack: Stack, metastore: Metastore) -> HudiSpark:
    return HudiSpark(shared_stack.start(stack.hudi.MiddleSpark))


@pytest.fixture(scope="session")
def hudi_new(shared_stack: Stack, metastore: Metastore) -> HudiSpark:
    return HudiSpark(shared_stack.start(stack.hudi.NewSpark))


@pytest.fixture(scope="session")
def hudi_hive(shared_stack: Stack) -> HudiHive:
    return HudiHive(shared_stack.start(stack.hudi.Hive))


@pytest.fixture(scope="session")
def hudi_hive_old(shared_stack: Stack) -> HudiHive:
    return HudiHive(shared_stack.start(stack.hudi.OldHive))


@pytest.fixture(scope="session")
def hudi_hive_new(shared_stack: Stack) -> HudiHive:
    return HudiHive(shared_stack.start(stack.hudi.NewHive))


@pytest.fixture(scope="session")
def hudi_flink(shared_stack: Stack) -> HudiFlink:
    return HudiFlink(shared_stack.start(stack.hudi.Flink))


@pytest.fixture
def cluster(shared_stack: Stack) -> Iterator[Cluster]:
    flink = Cluster(shared_stack)
    yield flink
    flink.cancel_all()


@pytest.fixture(params=["here", "cluster"])
def place(request: pytest.FixtureRequest) -> Place:
    """Runs a test twice: with its jobs on this machine, and on the standalone cluster."""
    return Place() if request.param == "here" else request.getfixturevalue("cluster").place


@pytest.fixture
def database(metastore: Metastore) -> str:
    """The name of a new, empty database in the metastore."""
    return metastore.create_database()


@pytest.fixture(scope="session")
def binary() -> Path:
    path = Path(os.environ.get("INLET_BIN") or BUILD / "bin" / "inlet").absolute()
    if not path.exists():
        pytest.fail(f"{path} is missing: run `make build`, or set INLET_BIN")
    return path


@pytest.fixture
def inlet(binary: Path, tmp_path: Path) -> Iterator[Inlet]:
    with closing(Inlet(binary, tmp_path)) as command:
        yield command


@pytest.fixture
def loads(inlet: Inlet, kafka: Kafka, kind: str) -> Loads:
    """A topic and a sink, of the `kind` that `harness.loads.each_kind` gives the test."""
    return Loads(inlet, kafka, kind)
