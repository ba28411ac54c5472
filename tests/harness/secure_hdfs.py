"""Files on an HDFS that asks for Kerberos, by way of curl."""

import os
import subprocess
import sys
from contextlib import suppress
from urllib.parse import quote, urlencode

from harness.hdfs import Hdfs
from stack import secured
from stack.kerberos import SECURE_HOST


class SecureHdfs(Hdfs[secured.SecureHdfs]):
    def __init__(self, server: secured.SecureHdfs) -> None:
        super().__init__(server)
        self._tickets = server.directory / f"superuser-{os.getpid()}.tickets"
        server.kdc.kinit("hdfs", self._tickets, principal=f"hdfs/{SECURE_HOST}")
        # A busy NameNode's first login can take longer than the 3 s of skew that the realm allows.
        with suppress(OSError):
            self.call("GET", "hdfs:///", "GETFILESTATUS")

    def call(
        self, method: str, uri: str, op: str, content: bytes = b"", **parameters: str
    ) -> bytes:
        kdc = self.server.kdc
        target = f"/webhdfs/v1/{quote(uri.split('/', 3)[3])}?{urlencode({'op': op, **parameters})}"
        flags = "--silent --show-error --fail-with-body --location --noproxy * --negotiate --user :"
        command = [f"{sys.prefix}/bin/curl", *flags.split(), "--request", method]
        command += ["--cacert", str(kdc.tls_file("ca.pem")), self.server.web_url + target]
        command += ["--data-binary", "@-"] if content else []
        login = {"KRB5_CONFIG": str(kdc.krb5_conf), "KRB5CCNAME": str(self._tickets)}
        done = subprocess.run(
            command, input=content, env=os.environ | login, capture_output=True, check=False
        )
        if done.returncode != 0:
            missing = b"FileNotFoundException" in done.stdout
            raise (FileNotFoundError if missing else OSError)((done.stderr + done.stdout).decode())
        return done.stdout
