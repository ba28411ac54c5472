"""Builds Java command lines: jars through Maven, our launchers through javac, both cached."""

import hashlib
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from stack.errors import StackError
from stack.files import locked, write_text

PACKAGE = Path(__file__).resolve().parent
BUILD = PACKAGE.parents[1] / "build"
LAUNCHERS = PACKAGE / "java"

_CACHE = BUILD / "jars"
_JAVA_HOME = Path(sys.prefix) / "lib" / "jvm"
_JAVA = str(_JAVA_HOME / "bin" / "java")
_FRUGAL = [
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    # Or the heap is collected in full each time that the loaded classes outgrow their space.
    "-XX:MetaspaceSize=256m",
]
# Hive, Hadoop and Spark reach into these by reflection.
_OPENED = "io lang lang.invoke lang.reflect net nio util util.concurrent util.concurrent.atomic"
_OPENED_INTERNAL = "nio.ch nio.cs security.action util.calendar"


def command(
    jars: str,
    main: str | Path,
    *,
    heap_mb: int,
    options: Sequence[str] = (),
    resources: Sequence[Path] = (),
    plugin: str = "",
    sources: Sequence[Path] = (),
    frugal: bool = True,
) -> list[str]:
    """Runs `main`, a class name or a source file, with the jars of jars/<jars>.xml.

    `resources` are directories to put first on the class path, and `plugin` names a list of jars
    to put last. `sources` are the other files that `main` needs. A `frugal` JVM starts with
    little CPU, and never reaches its full speed.
    """
    entries = [*map(str, resources), *classpath(jars), *(classpath(plugin) if plugin else ())]
    if isinstance(main, Path):
        entries.insert(0, str(_compile(main, sources, jars)))
        main = main.stem
    return [
        _JAVA,
        *common_options(frugal=frugal),
        f"-Xms{min(heap_mb, 256)}m",
        f"-Xmx{heap_mb}m",
        "-XX:+ExitOnOutOfMemoryError",
        f"-Dlog4j.configuration={(LAUNCHERS / 'log4j.properties').as_uri()}",
        f"-Dlog4j2.configurationFile={(LAUNCHERS / 'log4j2.properties').as_uri()}",
        *options,
        "-cp",
        os.pathsep.join(entries),
        main,
    ]


def common_options(*, frugal: bool = True) -> list[str]:
    """What every JVM of the stack takes, whoever starts it."""
    packages = [f"java.{name}" for name in _OPENED.split()]
    packages += [f"sun.{name}" for name in _OPENED_INTERNAL.split()]
    return [
        *(_FRUGAL if frugal else ()),
        "-Dfile.encoding=UTF-8",
        "-Djava.net.preferIPv4Stack=true",
        f"-Djdk.net.hosts.file={_hosts_file()}",
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in packages),
    ]


def tool(name: str) -> Path:
    """A program of the JDK."""
    return _JAVA_HOME / "bin" / name


def environment() -> dict[str, str]:
    """The environment for a JVM. Java reads file names by the locale, so that must be UTF-8."""
    return {
        **os.environ,
        "JAVA_HOME": str(_JAVA_HOME),
        "AWS_EC2_METADATA_DISABLED": "true",
        "LC_ALL": "C.UTF-8",
        "MAVEN_OPTS": " ".join([*_FRUGAL, os.environ.get("MAVEN_OPTS", "")]),
    }


def run(arguments: Sequence[str | Path], doing: str) -> None:
    """Runs a Java tool to its end; its output is shown only if it fails."""
    try:
        done = subprocess.run(
            arguments,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
    except FileNotFoundError as error:
        raise StackError(
            f"{arguments[0]} is missing: use the Python that tools/environment.yml installs"
        ) from error
    if done.returncode != 0:
        raise StackError(f"failed while {doing}:\n{done.stdout[-4000:]}")


def classpath(jars: str) -> list[str]:
    """The jars of jars/<jars>.xml, downloaded into Maven's local repository on first use."""
    return resolve(PACKAGE / "jars" / f"{jars}.xml", jars)


def resolve(pom: Path, name: str) -> list[str]:
    """The same for any project file."""
    cached = _CACHE / f"{name}-{_digest(pom, PACKAGE / 'jars/hadoop-client.xml')}.classpath"
    with locked(_CACHE / f"{name}.lock"):
        if not cached.exists() or not all(map(os.path.exists, _entries(cached))):
            print(f"Resolving the jars of {name}", file=sys.stderr, flush=True)
            _resolve(pom, cached)
        return _entries(cached)


def _entries(cached: Path) -> list[str]:
    return cached.read_text().split(os.pathsep)


def _resolve(pom: Path, output: Path) -> None:
    run(
        [
            Path(sys.prefix) / "bin" / "mvn",
            "--batch-mode",
            "--quiet",
            f"--file={pom}",
            *_trust_options(),
            # Latency, not size, decides how long a cold download takes.
            "-Daether.dependencyCollector.impl=bf",
            "-Daether.dependencyCollector.bf.threads=16",
            "-Daether.connector.basic.threads=16",
            # Several servers resolve at once, into one repository.
            "-Daether.syncContext.named.factory=file-lock",
            "-Daether.syncContext.named.nameMapper=file-gav",
            "-Daether.syncContext.named.time=600",
            "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath",
            f"-Dmdep.outputFile={output}",
        ],
        f"resolving {pom}",
    )


def _trust_options() -> list[str]:
    """Makes Java honour SSL_CERT_FILE, as the other tools behind a company's proxy do."""
    bundle = os.environ.get("SSL_CERT_FILE")
    if not bundle:
        return []
    store = _CACHE / f"trust-{_digest(Path(bundle))}.jks"
    with locked(_CACHE / "trust.lock"):
        if not store.exists():
            run(
                [_JAVA, *_FRUGAL, LAUNCHERS / "TrustStore.java", bundle, store], f"reading {bundle}"
            )
    return [f"-Djavax.net.ssl.trustStore={store}", "-Djavax.net.ssl.trustStoreType=JKS"]


def _compile(source: Path, others: Sequence[Path], jars: str) -> Path:
    classes = _CACHE / f"{source.stem}-{jars}-{_digest(source, *others)}"
    libraries = os.pathsep.join(classpath(jars))
    with locked(_CACHE / f"{source.stem}.lock"):
        if not (classes / f"{source.stem}.class").exists():
            javac = [str(tool("javac")), *(f"-J{flag}" for flag in _FRUGAL)]
            run(
                [*javac, "-proc:none", "-cp", libraries, "-d", classes, source, *others],
                f"compiling {source}",
            )
    return classes


def _hosts_file() -> Path:
    """Replaces DNS, so that "this host" means loopback and no other name resolves."""
    path = _CACHE / "hosts"
    write_text(path, f"127.0.0.1 localhost {socket.gethostname()}\n")
    return path


def _digest(*paths: Path) -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest()[:12]
