"""The two ways to get the product: a clone with nothing set up, and a wheel."""

import os
import pwd
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.product import Product

ROOT = Path(__file__).parents[2]
pytestmark = [pytest.mark.full, pytest.mark.timeout(900)]


def project_files():
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    return [Path(name) for name in names if (ROOT / name).is_file()]


def hand_to_an_ordinary_user(folder):
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    for path in [folder, *folder.rglob("*")]:
        os.chown(path, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def test_an_ordinary_user_gets_from_a_clone_to_a_server_and_installs_only_once():
    with Product() as product:
        clone = product.folder / "my clone"
        for name in project_files():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
        product.environment["HOME"] = str(product.folder)
        options = {"program": ["bin/up"], "cwd": clone, **hand_to_an_ordinary_user(product.folder)}

        assert product.start(**options).is_ready()
        assert "Installing Python packages" in product.output
        assert "Installing PostgreSQL" in product.output
        product.stop()

        assert product.start(**options).is_ready()
        assert "Installing" not in product.output


def test_a_wheel_holds_every_template_and_static_file(tmp_path):
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    files = project_files()
    templates = {f"agentconsole/{name}" for name in files if name.parts[0] == "templates"}
    static = {str(name) for name in files if "static" in name.parts}
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert templates and static
        assert templates | static <= set(wheel.namelist())
