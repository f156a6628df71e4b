"""docs/guides/deploy.md, carried out in a temporary folder, on loopback and with no systemd.

The settings, the nginx site and the commands are the guide's own text, with other paths and ports.
"""

import contextlib
import re
import shlex
import shutil
import ssl
import subprocess
from pathlib import Path

import httpx2

from agentconsole.home import Home
from tests.support.certificates import issue
from tests.support.conda import conda_programs
from tests.support.product import Product, free_port, until

ROOT = Path(__file__).parents[2]
# What a distribution's nginx.conf would give.
MAIN_CONFIGURATION = """
daemon off;
master_process off;
user root;  # ignored unless root starts it; the default names a group that Debian lacks
pid nginx.pid;
error_log error.log;
events {}
http {
    access_log access.log;
    client_body_temp_path spool;
    proxy_temp_path spool;
    fastcgi_temp_path spool;
    scgi_temp_path spool;
    uwsgi_temp_path spool;
    include site.conf;
}
"""


class Deployment(Product):
    """`url` is nginx's, and `direct_url` the web server's own."""

    def __init__(self):
        super().__init__()
        secure_port, plain_port = free_port(), free_port()
        self.direct_url, self.url = self.url, f"https://localhost:{secure_port}"
        self.plain_url = f"http://localhost:{plain_port}"
        self.nginx_folder = self.folder / "nginx"
        issued = issue(self.nginx_folder, "DNS:localhost")
        self.trust = ssl.create_default_context(cafile=issued.authority)
        self.guide = (ROOT / "docs/guides/deploy.md").read_text()
        for written, ours in {
            "https://agents.example.org": self.url,
            "agents.example.org": "localhost",
            "127.0.0.1:8000": f"127.0.0.1:{self.port}",
            "listen 443": f"listen 127.0.0.1:{secure_port}",
            "listen 80": f"listen 127.0.0.1:{plain_port}",
            "/etc/ssl/certs/agentconsole.pem": issued.certificate,
            "/etc/ssl/private/agentconsole.key": issued.key,
            "/srv/agentconsole": self.folder,
        }.items():
            assert written in self.guide
            self.guide = self.guide.replace(written, str(ours))
        self.environment |= dict(re.findall(r"^(AGENTCONSOLE_\w+)=(.*)", self.guide, re.M))

    def quoted(self, pattern):
        [found] = re.findall(pattern, self.guide, re.S)
        return found

    def follow(self, command):
        """Runs the guide's line for this `agentconsole` command."""
        return self.command(*shlex.split(self.quoted(rf"-c 'agentconsole ({command}\b.*?)'")))

    def move_to_the_second_home(self):
        self.environment["AGENTCONSOLE_HOME"] = path = self.quoted(r"\|AGENTCONSOLE_HOME=(.*?)\|")
        self.home = Home(Path(path))

    def client(self, **options):
        return httpx2.Client(
            base_url=self.url, verify=self.trust, trust_env=False, timeout=60, **options
        )

    @contextlib.contextmanager
    def behind_nginx(self):
        folder = self.nginx_folder
        (folder / "nginx.conf").write_text(MAIN_CONFIGURATION)
        (folder / "site.conf").write_text(self.quoted(r"```nginx\n(.*?)```"))
        shipped, installed = self.quoted(r"cp \S+/app/(\S+) /etc/nginx/(\S+)")
        (folder / installed).parent.mkdir()
        shutil.copy(ROOT / shipped, folder / installed)
        command = [nginx_program(), "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]
        with subprocess.Popen(command) as nginx:
            try:
                until(lambda: (folder / "nginx.pid").exists() or nginx.poll() is not None)
                assert nginx.poll() is None
                yield
            finally:
                nginx.terminate()


def nginx_program():
    return shutil.which("nginx") or conda_programs("nginx").with_name("sbin") / "nginx"
