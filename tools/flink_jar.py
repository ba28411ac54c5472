"""Compiles flink/ into the jar that the argument names. It runs on Java 8 and later."""

import os
import sys
import tempfile
from pathlib import Path

from stack import jvm

PROJECT = Path(__file__).resolve().parents[1] / "flink"


def main() -> None:
    jar = Path(sys.argv[1])
    jar.parent.mkdir(parents=True, exist_ok=True)
    libraries = os.pathsep.join(jvm.resolve(PROJECT / "pom.xml", "inlet-flink"))
    checks = ["--release", "8", "-proc:none", "-Xlint:all,-options,-path", "-Werror"]
    with tempfile.TemporaryDirectory() as classes:
        sources = sorted(PROJECT.rglob("*.java"))
        jvm.run(
            [jvm.tool("javac"), *checks, "-cp", libraries, "-d", classes, *sources], "compiling"
        )
        entry = "--main-class=inlet.flink.InletJob"
        jvm.run(
            [jvm.tool("jar"), "--create", f"--file={jar}", entry, "-C", classes, "."], "packing"
        )


if __name__ == "__main__":
    main()
