"""An S3 service: SeaweedFS, all parts in one process."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import pyarrow.fs

from stack.files import write_text
from stack.ports import HOST, accepts_connections
from stack.server import Server


class S3(Server):
    name = "s3"
    access_key = "inlet"
    secret_key = "inlet-local-secret"
    bucket = "inlet"
    region = "us-east-1"

    @property
    def endpoint(self) -> str:
        return f"http://{HOST}:{self.port()}"

    def variables(self) -> dict[str, str]:
        return {
            "S3_ENDPOINT": self.endpoint,
            "S3_ACCESS_KEY": self.access_key,
            "S3_SECRET_KEY": self.secret_key,
            "S3_BUCKET": self.bucket,
        }

    def s3a_settings(self) -> dict[str, object]:
        """How Hadoop's S3A client reaches this server."""
        return {
            "fs.s3a.endpoint": self.endpoint,
            "fs.s3a.endpoint.region": self.region,
            "fs.s3a.path.style.access": "true",
            "fs.s3a.access.key": self.access_key,
            "fs.s3a.secret.key": self.secret_key,
        }

    def client(self) -> Any:
        """A pyarrow file system, whose paths start with the bucket."""
        # Otherwise the AWS SDK asks the cloud's metadata address about the machine.
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        return pyarrow.fs.S3FileSystem(
            access_key=self.access_key,
            secret_key=self.secret_key,
            region=self.region,
            endpoint_override=self.endpoint,
            allow_bucket_creation=True,
            request_timeout=30,
        )

    def _prepare(self) -> list[str]:
        identity = {
            "name": "inlet",
            "credentials": [{"accessKey": self.access_key, "secretKey": self.secret_key}],
            "actions": ["Admin", "Read", "Write", "List", "Tagging"],
        }
        write_text(self.directory / "identities.json", json.dumps({"identities": [identity]}))
        (self.directory / "data").mkdir(exist_ok=True)
        flags: dict[str, object] = {
            "dir": self.directory / "data",
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            "master.electionTimeout": "1s",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 64,
            "volume.minFreeSpace": "100MiB",
            "volume.preStopSeconds": 0,
            "s3": "true",
            "s3.config": "identities.json",
            "s3.port": self.port(),
            "s3.port.grpc": self.port("grpc"),
            "s3.port.iceberg": 0,
            # Relative, because the path of a Unix socket must be short.
            "s3.localSocket": "s3.sock",
            "filer.localSocket": "filer.sock",
        }
        for part in ("master", "volume", "filer"):
            flags[f"{part}.port"] = self.port(part)
            flags[f"{part}.port.grpc"] = self.port(f"{part}-grpc")
        weed = str(Path(sys.prefix) / "bin" / "weed")
        options = [f"-{flag}={value}" for flag, value in flags.items()]
        return [weed, "-logtostderr=true", "server", *options]

    def _environment(self) -> dict[str, str]:
        # SeaweedFS would adopt the user's own AWS keys as an identity.
        return {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}

    def _probe(self) -> None:
        if not accepts_connections(self.port()):
            raise ConnectionRefusedError(self.endpoint)
        client = self.client()
        client.create_dir(self.bucket)
        probe = f"{self.bucket}/.probe"
        # Twice: once it has a volume, SeaweedFS holds writes until about 20 s after its start.
        for _ in range(2):
            with client.open_output_stream(probe) as stream:
                stream.write(b"probe")
        client.delete_file(probe)
