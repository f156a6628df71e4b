"""The ways to get the product: a clone with nothing set up, a wheel, and a git URL."""

import os
import pwd
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx2
import pytest

from bench.product import LOOPBACK
from tests.support.product import Product
from tests.support.scripted import script

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
pytestmark = [pytest.mark.full, pytest.mark.timeout(900)]


def project_files():
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    return [Path(name) for name in names if (ROOT / name).is_file()]


def copy_project(folder):
    for name in project_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)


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
        copy_project(clone)
        product.environment["HOME"] = str(product.folder)
        options = {"program": ["bin/up"], "cwd": clone, **hand_to_an_ordinary_user(product.folder)}

        assert product.start(**options).is_ready()
        assert "Installing Python packages" in product.output
        assert "Installing PostgreSQL" in product.output
        product.stop()

        assert product.start(**options).is_ready()
        assert "Installing" not in product.output


def wheel_of(source, folder):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", folder, source], check=True)
    return next(folder.glob("*.whl"))


def git_url_of(source, folder):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "All", "--no-gpg-sign"]):
        subprocess.run([*git, *words], cwd=source, check=True)
    return f"git+{source.as_uri()}"


def test_a_wheel_holds_every_template_static_file_and_sample(tmp_path):
    files = project_files()
    moved = {f"agentconsole/{name}" for name in files if name.parts[0] in ("templates", "samples")}
    static = {str(name) for name in files if "static" in name.parts}
    with zipfile.ZipFile(wheel_of(ROOT, tmp_path)) as wheel:
        assert moved and static
        assert moved | static <= set(wheel.namelist())


@pytest.mark.parametrize("package_of", [wheel_of, git_url_of])
def test_a_package_in_an_empty_venv_gets_to_a_first_reply(package_of, scripted, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    with Product() as product, monkeypatch.context() as patch:
        source, venv = product.folder / "source", product.folder / "venv"
        patch.chdir(product.folder)
        copy_project(source)
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
        package = package_of(source, product.folder)
        subprocess.run([UV, "pip", "install", "--quiet", "--python", venv, package], check=True)
        shutil.rmtree(source)
        product.executable = venv / "bin/agentconsole"

        api = product.start().api
        assert product.service("web").cmdline()[0].startswith(str(venv))
        provider = {"name": "mock", "kind": "openai-compatible", "base_url": scripted.base_url()}
        api("POST", "/providers", provider)
        api("POST", "/models", {"provider": "mock", "api_name": "plain"})
        product.command("sample", "load")
        question = script({"text": "Two valves, coming up."})
        assert "coming up" in product.command("agent", "chat", "sample-parts-desk", question)

        with httpx2.Client(base_url=product.url, follow_redirects=True, **LOOPBACK) as browser:
            browser.get(product.sign_in_link())
            pages = [browser.get(path) for path in ("/admin/agents/agent/", "/chat/", "/api/docs")]
            assert [page.status_code for page in pages] == [200] * 3
            assert "sample-parts-desk" in pages[0].text
            files = {name for page in pages for name in re.findall(r'"(/static/[^"]+)"', page.text)}
            assert len(files) > 5
            assert [name for name in files if not browser.get(name).is_success] == []
        assert "Traceback" not in product.output
