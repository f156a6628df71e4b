import json
import sys
from argparse import ArgumentTypeError
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from agentconsole.client import waiting
from agentconsole.client.api import Client
from agentconsole.client.command import SAYS_NO, ClientCommand, printable
from core.errors import Invalid
from core.parsing import parse_json
from providers.messages import Json


def header_value(written: str) -> str:
    if not (written.isascii() and written.isprintable()):
        raise ArgumentTypeError("use printable ASCII")
    return written.strip()


class Command(ClientCommand):
    help = "Runs workflows."

    def add_actions(self) -> None:
        add = self.add_action(self.run).add_argument
        add("workflow", metavar="WORKFLOW")
        add("--input", default="{}", metavar="JSON", help="or @FILE, or - for standard input")
        add("--idempotency-key", type=header_value, metavar="KEY", help="starts one run at most")
        add("--no-wait", action="store_true", help="print the run's id, and leave it running")
        self.add_action(self.list)

    def run(self, client: Client, workflow: str, input: str, **options: Any) -> None:
        """Runs a workflow and prints its result. Exits with 1 unless it succeeded."""
        runs = f"/api/v1/workflows/{quote(workflow, safe='')}/runs"
        body, key = {"input": _read(input)}, options["idempotency_key"]
        headers = {"Idempotency-Key": key} if key else {}
        with waiting.interrupted_by_sigterm():
            run = client.request("POST", runs, json=body, headers=headers).json()
            if options["no_wait"]:
                return self.say(run["id"])
            path = f"/api/v1/workflow-runs/{run['id']}"
            try:
                self._tell(f"Run {run['id']}: {workflow}, version {run['version']}")
                run = self._show_progress(waiting.follow(client, path, run))
            except KeyboardInterrupt:
                if waiting.cancel(client, path):
                    self._tell(f"\nCancelled run {run['id']}. It can be retried in the console.")
                raise
        if run["status"] != "succeeded":
            self._tell(run["error"]["message"] if run["error"] else f"The run was {run['status']}.")
            sys.exit(SAYS_NO)
        large = run["artifact"]
        result = client.request("GET", large["url"]).json() if large else run["result"]
        self.say(json.dumps(result, indent=2, ensure_ascii=False))

    def list(self, client: Client, **_: Any) -> None:
        """Lists the workflows that you may run."""
        for row in client.rows("/api/v1/workflows"):
            self.say(f"{row['name']}\t{' '.join(row['description'].split())}".rstrip())

    def _show_progress(self, states: Iterator[Json]) -> Json:
        shown: dict[str, str] = {}
        for run in states:
            for id, step in run["steps"].items():
                if step["status"] != shown.get(id, "pending"):
                    shown[id] = step["status"]
                    self._tell(f"  {id}: {step['status']}")
        return run

    def _tell(self, text: str) -> None:
        """Standard output has the result alone, so that it can be piped."""
        self.stderr.write(printable(text), str)


def _read(input: str) -> Any:
    source: str | bytes = input
    if input == "-":
        source = sys.stdin.buffer.read()
    elif input.startswith("@"):
        source = Path(input[1:]).expanduser().read_bytes()
    try:
        return parse_json(source)
    except Invalid as error:
        raise Invalid(error.reason.replace("The body", "This"), field="--input") from error
