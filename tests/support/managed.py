"""PostgreSQL, Redis and S3 as a host would offer them: on a port, with a password and TLS."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

import psutil

from agentconsole.up.claim import claim
from agentconsole.up.install import installed_programs
from agentconsole.up.postgres import postgres_service
from agentconsole.up.service import Service
from tests.support.conda import conda_programs
from tests.support.product import Product, free_port

GUIDE = Path(__file__).resolve().parents[2] / "docs/guides/scale.md"
PASSWORD = "p@ss;word/+7#41"
ACCESS_KEY, SECRET_KEY = "agents-access-key", "s3+secret/4f1c9a7d"


@contextmanager
def _host():
    with Product() as host, claim(host.home):
        yield host.home


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@dataclass
class Postgres:
    url: str
    psql: list

    def as_superuser(self, sql, database="postgres"):
        done = subprocess.run([*self.psql, database], input=sql, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@contextmanager
def managed_postgres(issued):
    """Set up by the SQL in the guide. The superuser cannot be reached through the port."""
    with _host() as home:
        port, folder = free_port(), home.postgres_folder
        tcp = {"listen_addresses": "127.0.0.1", "port": str(port), "ssl": "on", "fsync": "off"}
        service = postgres_service(home, **tcp)
        for file in (issued.certificate, issued.key):
            os.chown(shutil.copy(file, folder), folder.stat().st_uid, -1)
        (folder / "pg_hba.conf").write_text(
            "local all agentconsole trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n"
        )
        local = [f"--host={home.sockets_folder}", f"--port={port}", "--username=agentconsole"]
        server = Postgres(
            f"postgres://agents:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/agents"
            f"?sslmode=verify-full&sslrootcert={issued.authority}",
            [installed_programs() / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", *local],
        )
        [set_up] = re.findall(r"```sql\n(.*?)```", GUIDE.read_text(), re.DOTALL)
        with service.running():
            server.as_superuser(set_up.replace("'PASSWORD'", f"'{PASSWORD}'"))
            yield server


@contextmanager
def managed_redis(issued):
    """Gives its URL, which names no authority. The user `agents` has the same password."""
    with _host() as home:
        port = free_port()
        command = [
            installed_programs() / "redis-server",
            *("--bind", "127.0.0.1", "--port", "0", "--tls-port", str(port)),
            *("--tls-cert-file", issued.certificate, "--tls-key-file", issued.key),
            *("--tls-auth-clients", "no", "--requirepass", PASSWORD),
            *("--user", "agents", "on", f">{PASSWORD}", "~*", "&*", "+@all"),
            *("--dir", home.path, "--save", ""),
        ]
        service = Service(
            "redis", home, command, is_ready=lambda: _listens(port), logs_to_file=True
        )
        with service.running():
            yield f"rediss://:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/3"


@dataclass
class S3:
    endpoint: str
    authority: Path
    service: Service

    def settings(self, prefix):
        return {
            "AGENTCONSOLE_S3_BUCKET": f"files/{prefix}",
            "AGENTCONSOLE_S3_ENDPOINT": self.endpoint,
            "AGENTCONSOLE_S3_CA_CERTS": str(self.authority),
            "AGENTCONSOLE_S3_ACCESS_KEY": ACCESS_KEY,
            "AGENTCONSOLE_S3_SECRET_KEY": SECRET_KEY,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    @property
    def options(self):
        """For a storage in the test's own process."""
        return {
            "bucket_name": "files",
            "endpoint_url": self.endpoint,
            "region_name": "us-east-1",
            "verify": str(self.authority),
            "access_key": ACCESS_KEY,
            "secret_key": SECRET_KEY,
        }

    @cached_property
    def bucket(self):
        from core.s3 import Bucket

        return Bucket(**self.options).bucket

    def names(self, prefix):
        stored = self.bucket.objects.filter(Prefix=f"{prefix}/")
        return {each.key.removeprefix(prefix) for each in stored}


@contextmanager
def managed_s3(issued):
    """SeaweedFS, with the bucket `files`."""
    with _host() as home:
        keys = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identity = {"name": "agents", "credentials": keys, "actions": ["Admin", "Read", "Write"]}
        (config := home.path / "s3.json").write_text(json.dumps({"identities": [identity]}))
        parts = [f"{part}.port" for part in ("master", "volume", "filer", "s3")]
        ports = {name: free_port() for part in parts for name in (part, f"{part}.grpc")}
        flags = ports | {
            "dir": home.path,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.electionTimeout": "1s",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 32,
            "volume.preStopSeconds": 0,
            "filer.localSocket": home.run_folder / "filer.sock",
            "s3": "true",
            "s3.config": config,
            "s3.cert.file": issued.certificate,
            "s3.key.file": issued.key,
            "s3.localSocket": home.run_folder / "s3.sock",
            "s3.port.iceberg": 0,
        }
        weed = conda_programs("seaweedfs", "4.*") / "weed"
        service = Service(
            "s3",
            home,
            [weed, "server", *(f"-{name}={value}" for name, value in flags.items())],
            options={"cwd": home.path, "env": {}},
            is_ready=lambda: _listens(ports["s3.port"]),
            stop_signal=signal.SIGKILL,  # it has nothing to keep, and lingers otherwise
            logs_to_file=True,
        )
        with service.running() as pid:
            server = S3(f"https://127.0.0.1:{ports['s3.port']}", issued.authority, service)
            server.bucket.create()
            assert {each.laddr.ip for each in psutil.Process(pid).net_connections()} == {
                "127.0.0.1"
            }
            yield server
