"""A private certificate authority, and a server's certificate from it."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Issued:
    authority: Path
    certificate: Path
    key: Path


def issue(folder, names="IP:127.0.0.1"):
    folder.mkdir(exist_ok=True)
    issued = Issued(folder / "ca.crt", folder / "server.crt", folder / "server.key")
    signer = folder / "ca.key"
    _make(issued.authority, signer, "Test authority", "-addext", "keyUsage=keyCertSign")
    _make(
        issued.certificate,
        issued.key,
        "Test server",
        *("-CA", issued.authority, "-CAkey", signer),
        *("-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE"),
    )
    return issued


def _make(certificate, key, name, *options):
    request = ["openssl", "req", "-x509", "-nodes", "-subj", f"/CN={name}", *options]
    new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", key]
    subprocess.run([*request, *new_key, "-out", certificate], check=True, capture_output=True)
