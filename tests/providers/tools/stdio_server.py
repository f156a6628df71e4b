"""An MCP server of revision 2024-11-05, written by hand so that it starts at once.

`strict` exits at a method that it does not know. `stubborn` ignores every request to stop.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


helpers = []
if "stubborn" in sys.argv:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    helpers.append(subprocess.Popen(["sleep", "60"]).pid)

for line in sys.stdin:
    request = json.loads(line)
    match request["method"]:
        case "initialize":
            about = {"name": "old", "version": "1"}
            result = {"protocolVersion": "2024-11-05", "capabilities": {}, "serverInfo": about}
        case "tools/list":
            result = {"tools": [{"name": "about", "inputSchema": {"type": "object"}}]}
        case "tools/call":
            token = request["params"]["_meta"]["progressToken"]
            progress = {"progressToken": token, "progress": 1, "total": 2}
            send(method="notifications/progress", params=progress)
            about = {
                "env": dict(os.environ),
                "pids": [os.getpid(), *helpers],
                "files": [each.name for each in Path().iterdir()],
            }
            result = {"content": [{"type": "text", "text": json.dumps(about)}]}
        case _ if "id" not in request:
            continue
        case _ if "strict" in sys.argv:
            sys.exit(1)
        case _:
            send(id=request["id"], error={"code": -32601, "message": "Method not found"})
            continue
    send(id=request["id"], result=result)

if "stubborn" in sys.argv:
    time.sleep(60)
