"""Objects on S3."""

from pyarrow.fs import FileSelector

import stack.s3
from harness.names import unique_name
from harness.remote import RemoteFiles


class S3(RemoteFiles):
    def __init__(self, server: stack.s3.S3) -> None:
        self.server = server
        self.endpoint = server.endpoint
        self.access_key = server.access_key
        self.secret_key = server.secret_key
        self.bucket = server.bucket
        self._client = server.client()

    @property
    def flags(self) -> list[str]:
        """Flink's settings for this server, as arguments of inlet."""
        settings = {
            "s3.endpoint": self.endpoint,
            "s3.access-key": self.access_key,
            "s3.secret-key": self.secret_key,
            "s3.path.style.access": "true",
        }
        return [word for name, value in settings.items() for word in ("-D", f"{name}={value}")]

    def new_directory(self, scheme: str = "s3a") -> str:
        return f"{scheme}://{self.bucket}/{unique_name('test')}"

    def files(self, directory: str) -> list[str]:
        root = _path(directory)
        found = self._client.get_file_info(FileSelector(root, allow_not_found=True, recursive=True))
        return sorted(entry.path.removeprefix(f"{root}/") for entry in found if entry.is_file)

    def read(self, uri: str) -> bytes:
        with self._client.open_input_stream(_path(uri), compression=None) as stream:
            return bytes(stream.read())

    def write(self, uri: str, content: bytes) -> None:
        with self._client.open_output_stream(_path(uri), compression=None) as stream:
            stream.write(content)

    def delete(self, uri: str) -> None:
        if self._client.get_file_info(_path(uri)).is_file:
            self._client.delete_file(_path(uri))
        else:
            self._client.delete_dir(_path(uri))


def _path(uri: str) -> str:
    return uri.partition("://")[2].rstrip("/")
