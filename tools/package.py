"""Makes the relocatable archive, and a conda channel with Inlet's package, in build/package."""

import hashlib
import json
import re
import shutil
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[1] / "build"
ENVIRONMENT = BUILD / "env"
OUTPUT = BUILD / "package"
OLDEST_GLIBC = "2.17"
"""That of the sysroot in environment.yml."""


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def install(prefix: Path, *flags: str) -> None:
    run(ENVIRONMENT / "bin/cmake", "--install", BUILD / "release", "--prefix", prefix, *flags)


def as_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="root", gname="root", deep=False)


def make_archive(work: Path, version: str) -> Path:
    tree = work / f"inlet-{version}"
    install(tree)
    (tree / "share/inlet/bundled.txt").write_text(describe_bundle(tree / "lib/inlet/lib"))
    archive = OUTPUT / f"{tree.name}-linux-x86_64.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=4) as tar:
        tar.add(tree, tree.name, filter=as_root)
    return archive


def owners(file_names: set[str]) -> list[dict[str, Any]]:
    """The records of the environment's packages that hold these libraries."""
    records = [json.loads(path.read_text()) for path in ENVIRONMENT.glob("conda-meta/*.json")]
    return [
        record
        for record in sorted(records, key=lambda record: record["name"])
        if any(f.startswith("lib/") and Path(f).name in file_names for f in record["files"])
    ]


def describe_bundle(libraries: Path) -> str:
    records = owners({path.name for path in libraries.rglob("*.so*")})
    lines = [f"{record['name']} {record['version']}: {record['license']}\n" for record in records]
    return "lib/inlet holds these packages of conda-forge, under their licences:\n" + "".join(lines)


def requirements(binary: Path) -> list[str]:
    """Each library that it links, in the minor version that it was built with."""
    needed = re.findall(
        r"\(NEEDED\).*\[(.*)\]",
        run(ENVIRONMENT / "bin/x86_64-conda-linux-gnu-readelf", "-d", binary),
    )
    specs = [f"__glibc >={OLDEST_GLIBC}", "tzdata"]
    for record in owners(set(needed)):
        name, version = record["name"], record["version"]
        is_runtime = name in ("libgcc", "libstdcxx")
        series = "" if is_runtime else f",{'.'.join(version.split('.')[:2])}.*"
        specs.append(f"{name} >={version}{series}")
    return specs


def describe_file(path: Path) -> dict[str, Any]:
    content = path.read_bytes()
    return {"sha256": hashlib.sha256(content).hexdigest(), "size": len(content)}


def make_conda_package(work: Path, version: str) -> Path:
    tree = work / "conda"
    install(tree, "--component", "inlet")
    files = sorted(str(path.relative_to(tree)) for path in tree.rglob("*") if path.is_file())
    index = {
        "name": "inlet",
        "version": version,
        "build": "0",
        "build_number": 0,
        "subdir": "linux-64",
        "license": "Apache-2.0",
        "timestamp": int(time.time() * 1000),
        "depends": requirements(tree / "bin/inlet"),
    }
    paths = []
    for file in files:
        facts = describe_file(tree / file)
        paths.append(
            {
                "_path": file,
                "path_type": "hardlink",
                "sha256": facts["sha256"],
                "size_in_bytes": facts["size"],
            }
        )
    (tree / "info").mkdir()
    (tree / "info/index.json").write_text(json.dumps(index))
    (tree / "info/paths.json").write_text(json.dumps({"paths": paths, "paths_version": 1}))

    package = OUTPUT / f"channel/linux-64/inlet-{version}-0.tar.bz2"
    for subdir in ("linux-64", "noarch"):
        (OUTPUT / "channel" / subdir).mkdir(parents=True)
    with tarfile.open(package, "w:bz2") as tar:
        for file in ["info/index.json", "info/paths.json", *files]:
            tar.add(tree / file, file, filter=as_root)
    listed = {"linux-64": {package.name: index | describe_file(package)}, "noarch": {}}
    for subdir, packages in listed.items():
        repodata = {"info": {"subdir": subdir}, "packages": packages}
        (OUTPUT / "channel" / subdir / "repodata.json").write_text(json.dumps(repodata))
    return package


def main() -> None:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir()
    version = run(BUILD / "bin/inlet", "--version").split()[1]
    with tempfile.TemporaryDirectory(dir=BUILD) as work:
        for make in (make_archive, make_conda_package):
            made = make(Path(work), version)
            print(f"{made.relative_to(BUILD.parent)}: {made.stat().st_size >> 20} MB")


if __name__ == "__main__":
    main()
