"""nginx on loopback, with the upstream of docs/guides/scale.md and deploy/nginx.conf."""

import re
from collections.abc import Sequence
from pathlib import Path

from agentconsole.home import Home
from agentconsole.up.service import Service

_ROOT = Path(__file__).parents[2]
_MAIN = """
daemon off;
master_process off;
user root;  # ignored unless root starts it; the default names a group that Debian lacks
pid listening;
error_log stderr;
events { worker_connections 8192; }
http {
    client_body_temp_path spool;
    proxy_temp_path spool;
    fastcgi_temp_path spool;
    scgi_temp_path spool;
    uwsgi_temp_path spool;
    %(upstream)s
    server {
        listen 127.0.0.1:%(port)d backlog=2048;
        include "%(root)s/deploy/nginx.conf";
        add_header X-Upstream $upstream_addr always;  # every node that was tried, in order
    }
}
"""


def nginx_service(home: Home, program: str | Path, port: int, nodes: Sequence[int]) -> Service:
    folder = home.path / "nginx"
    folder.mkdir(exist_ok=True)
    file, pid_file = folder / "nginx.conf", folder / "listening"
    file.write_text(_MAIN % {"upstream": _upstream(nodes), "port": port, "root": _ROOT})
    return Service(
        "nginx",
        home,
        [program, "-e", "stderr", "-p", folder, "-c", file],
        is_ready=pid_file.exists,
        stale_files=[pid_file],
        logs_to_file=True,
    )


def _upstream(ports: Sequence[int]) -> str:
    """What the guide says of its first machine, for each of ours."""
    [block] = re.findall(r"```nginx\n(.*?)```", (_ROOT / "docs/guides/scale.md").read_text(), re.S)
    lines = []
    for line in block.splitlines():
        if "10.0.0.1:8000" in line:
            lines += [line.replace("10.0.0.1:8000", f"127.0.0.1:{port}") for port in ports]
        elif not line.strip().startswith("server "):
            lines.append(line)
    return "\n".join(lines)
