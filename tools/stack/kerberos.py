"""A Kerberos realm and a certificate authority, for the secured servers."""

import os
import subprocess
import sys
from pathlib import Path

from stack import jvm
from stack.errors import StackError
from stack.files import write_text
from stack.ports import HOST
from stack.server import Server

REALM = "INLET.TEST"
SECURE_HOST = "localhost"
"""Principals and certificates name a host, so the secured servers go by a name."""
STORE_PASSWORD = "inlet-store-password"
BRIEF_TICKET_SECONDS = 8

_KEYTABS = {
    "alice": ["alice"],
    "brief": ["brief"],
    "kafka": [f"kafka/{SECURE_HOST}"],
    "hive": [f"hive/{SECURE_HOST}"],
    "hdfs": [f"hdfs/{SECURE_HOST}", f"HTTP/{SECURE_HOST}"],
}


class Kdc(Server):
    """MIT's KDC. Its users are alice, and brief, whose tickets end within seconds."""

    name = "kdc"

    @property
    def krb5_conf(self) -> Path:
        return self.directory / "krb5.conf"

    def keytab(self, name: str) -> Path:
        return self.directory / f"{name}.keytab"

    def tls_file(self, name: str) -> Path:
        """ca.pem, trust.p12, trust.jks; and server, client or hdfs as .p12 or as .pem."""
        return self.directory / name

    def variables(self) -> dict[str, str]:
        return {
            "KRB5_CONFIG": str(self.krb5_conf),
            "SECURE_KEYTAB": str(self.keytab("alice")),
            "SECURE_PRINCIPAL": f"alice@{REALM}",
            "SECURE_CA": str(self.tls_file("ca.pem")),
        }

    def kinit(self, name: str, cache: Path, *flags: str, principal: str = "") -> None:
        self._run("bin/kinit", "-kt", self.keytab(name), "-c", cache, *flags, principal or name)

    def _environment(self) -> dict[str, str]:
        files = {"KRB5_CONFIG": self.krb5_conf, "KRB5_KDC_PROFILE": self.directory / "kdc.conf"}
        return {**os.environ, **{name: str(path) for name, path in files.items()}}

    def _prepare(self) -> list[str]:
        self._write_configuration()
        if not self.tls_file("trust.jks").exists():
            self._make_realm()
            self._make_certificates()
        return [f"{sys.prefix}/sbin/krb5kdc", "-n"]

    def _write_configuration(self) -> None:
        address = f"{HOST}:{self.port()}"
        write_text(
            self.krb5_conf,
            f"""[libdefaults]
  default_realm = {REALM}
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  qualify_shortname = ""
  rdns = false
  udp_preference_limit = 1
  clockskew = 3
[realms]
  {REALM} = {{
    kdc = {address}
  }}
""",
        )
        write_text(
            self.directory / "kdc.conf",
            f"""[kdcdefaults]
  kdc_listen = {address}
  kdc_tcp_listen = {address}
[realms]
  {REALM} = {{
    database_name = {self.directory}/principals
    key_stash_file = {self.directory}/stash
    max_renewable_life = 7d
  }}
[logging]
  kdc = STDERR
""",
        )

    def _make_realm(self) -> None:
        self._run("sbin/kdb5_util", "create", "-s", "-P", os.urandom(16).hex())
        for name, principals in _KEYTABS.items():
            life = f"{BRIEF_TICKET_SECONDS}s" if name == "brief" else "1d"
            for principal in principals:
                self._run("sbin/kadmin.local", "addprinc", "-randkey", "-maxlife", life, principal)
                self._run("sbin/kadmin.local", "ktadd", "-k", self.keytab(name), principal)

    def _make_certificates(self) -> None:
        new = "req -x509 -newkey rsa:2048 -nodes -days 365"
        self._run("bin/openssl", *f"{new} -keyout ca.key -out ca.pem -subj /CN=ca".split())
        for name in ("server", "client", "hdfs"):
            # MiniDFSCluster's DataNode goes by its address.
            address = f",IP:{HOST}" if name == "hdfs" else ""
            signed = f"""{new} -CA ca.pem -CAkey ca.key -keyout {name}.key -out {name}.crt
                -subj /CN={name} -addext basicConstraints=CA:FALSE
                -addext subjectAltName=DNS:{SECURE_HOST}{address}"""
            self._run("bin/openssl", *signed.split())
            parts = [self.tls_file(f"{name}.{kind}").read_text() for kind in ("key", "crt")]
            write_text(self.tls_file(f"{name}.pem"), "".join(parts))
            store = f"pkcs12 -export -in {name}.pem -out {name}.p12 -passout pass:{STORE_PASSWORD}"
            self._run("bin/openssl", *store.split())
        for store, kind in (("trust.p12", "PKCS12"), ("trust.jks", "JKS")):
            flags = f"-importcert -noprompt -storetype {kind} -storepass {STORE_PASSWORD}".split()
            files = ["-file", self.tls_file("ca.pem"), "-keystore", self.tls_file(store)]
            jvm.run([jvm.tool("keytool"), *flags, *map(str, files)], f"making {store}")

    def _run(self, program: str, *arguments: str | Path) -> None:
        done = subprocess.run(
            [Path(sys.prefix, program), *arguments],
            cwd=self.directory,
            env=self._environment(),
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode != 0:
            raise StackError(f"{program} failed: {done.stdout}{done.stderr}")

    def _probe(self) -> None:
        self.kinit("alice", self.directory / "alice.tickets")
