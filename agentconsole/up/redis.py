"""The embedded Redis server. It only carries messages, so it keeps nothing on disk."""

from agentconsole.home import Home
from agentconsole.up.account import admit_service_account, as_service_account, make_service_folder
from agentconsole.up.install import installed_programs
from agentconsole.up.service import Service


def redis_service(home: Home) -> Service:
    """The server, not yet started. Its program is installed if need be."""
    admit_service_account(home)
    make_service_folder(home.sockets_folder)
    return Service(
        "redis",
        home,
        [
            installed_programs() / "redis-server",
            *("--port", "0"),
            *("--unixsocket", home.redis_socket),
            *("--dir", home.sockets_folder),
            *("--save", ""),
        ],
        options=as_service_account(),
        is_ready=home.redis_socket.exists,
        stale_files=[home.redis_socket],
        logs_to_file=True,
    )
