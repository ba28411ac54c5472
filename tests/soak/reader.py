"""Reads the table's visible files with a Parquet reader that is not Inlet's."""

from collections.abc import Iterable

import pyarrow
import pyarrow.parquet

from harness.remote import RemoteFiles


class Reader:
    """Counts how often it has seen each row, reading each file once."""

    def __init__(self, files: RemoteFiles, rows: int) -> None:
        self._files = files
        self._times_seen = bytearray(rows)
        self.read: set[str] = set()
        self.problems: set[str] = set()
        self.passes = 0

    @property
    def lost(self) -> int:
        return self._times_seen.count(0)

    @property
    def duplicated(self) -> int:
        return len(self._times_seen) - self.lost - self._times_seen.count(1)

    def look(self, directories: Iterable[str]) -> None:
        visible = {
            f"{directory}/{name}"
            for directory in directories
            for name in self._files.files(directory)
            if not any(part.startswith((".", "_")) for part in name.split("/"))
        }
        self.problems |= {f"{uri} has disappeared" for uri in self.read - visible}
        for uri in visible - self.read:
            self._count(uri, self._files.read(uri))
            self.read.add(uri)
        self.passes += 1

    def _count(self, uri: str, content: bytes) -> None:
        try:
            table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content)).read()
        except (pyarrow.ArrowException, OSError) as error:
            self.problems.add(f"{uri} is not whole: {error}")
            return
        times_seen = self._times_seen
        for number in table["id"].to_pylist():
            times_seen[number] = 2 if times_seen[number] else 1
