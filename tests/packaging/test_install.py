"""Each way to install Inlet, used far from the checkout and with the checkout out of sight."""

import shlex
import shutil
import subprocess
from contextlib import closing

import pytest
import yaml

from harness import Inlet, read_parquet
from harness.dashboard import Dashboard
from harness.lake import ORDER_PARTITIONS, ORDERS, ORDERS_SCRIPT, Lake
from harness.paths import ROOT
from harness.secured_cluster import keytab_flags, open_cluster, rows_on_hdfs, secured_orders
from stack.jvm import BUILD

pytestmark = pytest.mark.exclusive("fixed-names")

TOOLCHAIN = BUILD / "env/bin"
OLD_GLIBC = BUILD / "env/x86_64-conda-linux-gnu/sysroot/lib64"
LOADER = "/lib64/ld-linux-x86-64.so.2"
CONDA = pytest.param("conda", marks=pytest.mark.wide)


def run(*command):
    subprocess.run([str(word) for word in command], check=True, stdin=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def packages():
    run("make", "-C", ROOT, "package")
    return BUILD / "package"


@pytest.fixture(scope="module")
def archive(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("far away")
    run("tar", "xf", next(packages.glob("*.tar.gz")), "-C", folder)
    return next(folder.iterdir())


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("installed")
    run("make", "-C", ROOT, "install", f"PREFIX={prefix}/first")
    return (prefix / "first").rename(prefix / "moved")


@pytest.fixture(scope="module")
def conda(packages, tmp_path_factory):
    """The libraries come from conda's cache, which the build has filled."""
    prefix = tmp_path_factory.mktemp("conda") / "env"
    tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
    channels = ["--override-channels", "-c", (packages / "channel").as_uri(), "-c", "conda-forge"]
    run(tool, "create", "--yes", "--quiet", "--offline", "--prefix", prefix, *channels, "inlet")
    return prefix


def without_checkout(directory, program, glibc=None):
    """The command, in a mount namespace where the checkout is an empty folder."""
    steps = [shlex.join(["mount", "-t", "tmpfs", "none", str(ROOT)])]
    if glibc:
        # Run as a program of its own, that loader would construct each global twice.
        steps.append(shlex.join(["mount", "--bind", str(glibc / "ld-2.17.so"), LOADER]))
        steps.append(shlex.join(["export", f"LD_LIBRARY_PATH={glibc}"]))
    hide = " && ".join([*steps, 'exec "$@"'])
    words = ["unshare", "--map-root-user", "--mount", "sh", "-c", hide, "sh", str(program)]
    launcher = directory / "launcher"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
    launcher.chmod(0o755)
    return closing(Inlet(launcher, directory))


@pytest.mark.parametrize("way", ["archive", "installed", CONDA])
def test_it_runs_the_main_job(request, tmp_path, kafka, metastore, way):
    with without_checkout(tmp_path, request.getfixturevalue(way) / "bin/inlet") as inlet:
        lake = Lake(inlet, kafka, metastore)
        lake.produce_orders()
        lake.start(ORDERS_SCRIPT.read_text(), "--catch-up").wait()
    assert lake.finished_partitions("shop.orders") == ORDER_PARTITIONS
    query = "SELECT * FROM t ORDER BY buyer"
    assert read_parquet(metastore.directory("shop.orders"), query) == ORDERS


@pytest.mark.exclusive("secured")
def test_the_archive_logs_in_everywhere_on_the_oldest_glibc(
    archive, tmp_path, shared_stack, source
):
    glibc = shutil.copytree(OLD_GLIBC, tmp_path / "glibc", symlinks=True)
    with (
        open_cluster(shared_stack) as cluster,
        without_checkout(tmp_path, archive / "bin/inlet", glibc) as inlet,
    ):
        lake, script = secured_orders(inlet, cluster)
        lake.produce_orders()
        lake.start(script, "--catch-up", *keytab_flags(cluster)).wait()
        assert rows_on_hdfs(lake, tmp_path / "copy") == ORDERS

        source.run("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
        table = source.table("t", "id INT PRIMARY KEY NOT ENFORCED")
        assert inlet.query(table + "SELECT * FROM t", "--catch-up") == [{"op": "+I", "id": 1}]


@pytest.mark.parametrize("way", ["archive", CONDA])
def test_find_package_builds_the_example(request, tmp_path, kafka, metastore, way):
    prefix, built = request.getfixturevalue(way), tmp_path / "built"
    tools = {"CXX_COMPILER": TOOLCHAIN / "clang++", "MAKE_PROGRAM": TOOLCHAIN / "ninja"}
    settings = [
        f"-DCMAKE_{name}={path}" for name, path in (tools | {"PREFIX_PATH": prefix}).items()
    ]
    run(
        TOOLCHAIN / "cmake",
        "-S",
        prefix / "share/inlet/examples",
        "-B",
        built,
        "-GNinja",
        *settings,
    )
    run(TOOLCHAIN / "cmake", "--build", built, "--target", "calls_quiet_topic")
    with without_checkout(tmp_path, built / "calls_quiet_topic") as program:
        lake = Lake(program, kafka, metastore)
        lake.produce_calls()
        assert program.command(*lake.vars.values()).stdout.endswith("2 rows\n")


@pytest.mark.parametrize("way", ["archive", CONDA])
def test_nodes_need_nothing_installed(request, tmp_path, kafka, metastore, cluster, way):
    prefix = request.getfixturevalue(way)
    with closing(Inlet(prefix / "bin/inlet", tmp_path)) as inlet:
        lake = Lake(inlet, kafka, metastore)
        lake.flags, lake.env = cluster.place.flags, cluster.place.env
        lake.produce_orders()
        job = lake.start(ORDERS_SCRIPT, "-Dtable.exec.source.idle-timeout=1s")
        job.until(lambda: lake.finished_partitions("shop.orders") == ORDER_PARTITIONS)
        mapped = {region.path for worker in cluster.workers() for region in worker.memory_maps()}
        job.stop()
    assert any("libarrow" in path for path in mapped)
    assert [path for path in mapped if path.startswith((str(prefix), str(BUILD / "env")))] == []


def test_the_containers_command_answers_its_probes(inlet):
    manifest = yaml.safe_load((ROOT / "deploy/kubernetes.yaml").read_text())
    [container] = manifest["spec"]["template"]["spec"]["containers"]
    flags = [flag.replace("0.0.0.0:8470", "127.0.0.1:0") for flag in container["args"][2:]]
    job = inlet.start(ROOT / "examples/demo.sql", *flags)
    dashboard = Dashboard(job)
    for probe in ("readinessProbe", "livenessProbe"):
        path = container[probe]["httpGet"]["path"]
        job.until(lambda path=path: dashboard.get(path).status == 200)
