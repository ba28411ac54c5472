"""What tests can do alike on HDFS and S3."""

from abc import ABC, abstractmethod
from pathlib import Path


class RemoteFiles(ABC):
    """Files are named by URI, as in a script or the metastore: nothing in it is URL-encoded."""

    @abstractmethod
    def new_directory(self) -> str:
        """The URI of an empty directory that no other test uses."""

    @abstractmethod
    def files(self, directory: str) -> list[str]:
        """The sorted relative paths of all files below, hidden ones too; none if it is missing."""

    @abstractmethod
    def read(self, uri: str) -> bytes: ...

    @abstractmethod
    def write(self, uri: str, content: bytes) -> None:
        """Creates or replaces a file."""

    @abstractmethod
    def delete(self, uri: str) -> None:
        """Deletes a file, or a directory with all that it holds."""

    def download(self, directory: str, target: Path) -> Path:
        """Copies the files that Hive would see into `target`, for `read_parquet`."""
        for name in self.files(directory):
            if not any(part.startswith((".", "_")) for part in name.split("/")):
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                (target / name).write_bytes(self.read(f"{directory}/{name}"))
        return target
