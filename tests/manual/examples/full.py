"""Checks on a whole installation. Each is given the reader, and the text of an example."""

import json
import os

from openpyxl import Workbook
from reportlab.pdfgen.canvas import Canvas

from bench.product import AGENTCONSOLE
from core.parsing import parse_yaml
from tests.manual.examples.scene import AGENT, assert_alike
from tests.manual.examples.treatments import Full
from tests.manual.pages import block
from tests.manual.terminal import Terminal
from tests.support.product import until
from tests.support.scripted import script

# Without this, curl succeeds whatever the status.
STRICT_CURL = 'curl() { command curl --fail-with-body --silent --show-error "$@"; }\n'
REPOSITORY = (
    "git init -q && git -c user.name=t -c user.email=t@localhost commit -qm First --allow-empty"
)


class Reader(Terminal):
    """Has the variables that docs/README.md tells of, and the files that the examples name."""

    def __init__(self, product, folder, receiver):
        elsewhere = receiver.url.removesuffix("/hook")
        origins = dict.fromkeys(["https://example.org", "https://shop.example.com"], elsewhere)
        super().__init__(product, folder, origins | {"https://agents.example.org": product.url})
        self.product, self.api, self.receiver = product, product.api, receiver
        path = f"{AGENTCONSOLE.parent}:{os.environ['PATH']}"
        self.environment |= {"URL": product.url, "TOKEN": product.token, "PATH": path}
        self.environment["EDITOR"] = "test -f"
        self.run(f"mkdir nightly invoices handbook && {REPOSITORY}")
        for name in ("report", "leave", "manual", "invoices/417", "handbook/leave"):
            page = Canvas(str(folder / f"{name}.pdf"))
            page.drawString(72, 720, "Annual leave is 25 days.")
            page.save()
        self.sheet("cases.xlsx", ["Frage", "Antwort"], ["Was kostet ein Ventil?", "84,50"])
        columns = ["id", "occurredAt", "value", "reason", "venueId", "voidedAt"]
        self.sheet("waste.xlsx", columns, ["w1", "2026-07-01 09:00", 12.5, "damage", "ven_soho"])
        self.save("desk.yaml", block("reference/agents.md", "# the prompt"))
        self.api(
            "PUT", "/workflows/triage", parse_yaml(block("guides/automate.md", "name: triage"))
        )

    def save(self, name, text):
        (self.folder / name).write_text(text)

    def sheet(self, name, *rows):
        workbook = Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(self.folder / name)

    def webhook(self):
        until(lambda: self.receiver.received, 60)
        return json.loads(self.receiver.received.pop()[1])


def typed(*, prints="", **placeholders):
    """It is typed into the shell. `placeholders` has a `(written, meant)` pair for each."""

    def check(reader, text):
        for written, meant in placeholders.values():
            assert written in text
            text = text.replace(written, meant)
        assert prints in reader.run(STRICT_CURL + text)

    return Full(check)


def settings(name, value):
    """With these variables, Django's setting `name` holds `value`. Nothing connects."""

    def check(reader, text):
        reader.save("variables.sh", text)
        show = f"import agentconsole.settings as all; print(all.{name})"
        assert value in reader.run(f"set -a; . ./variables.sh; python -c '{show}'")

    return Full(check)


@Full
def openai_client(reader, text):
    program = f"import os\nTOKEN = os.environ['TOKEN']\n{text}"
    assert reader.run(f"python - <<'END'\n{program}END") == "ok"


@Full
def runs_webhook(reader, text):
    assert_alike(text, reader.webhook())


@Full
def notices_webhook(reader, text):
    reader.api("PUT", "/notice-channels", {"webhook": reader.receiver.webhook})
    reader.api("POST", "/notice-channels/webhook/test")
    assert_alike(text.replace('"id": 12', '"id": null'), reader.webhook())


@Full
def resumed_events(reader, text):
    run = reader.api("POST", "/runs", {"agent": "desk", "input": "Hello"})
    events = reader.product.request("GET", f"/conversations/{run['conversation']}/events").text
    first = next(line for line in events.splitlines() if line.startswith("id:"))
    rest = reader.run(f"LAST={first[3:].strip()} CONVERSATION={run['conversation']}\n{text}")
    assert "RUN_FINISHED" in rest and "RUN_STARTED" not in rest


@Full
def mcp_client(reader, text):
    """The product is an MCP client too, and reads the same file."""
    text = text.replace("http://127.0.0.1:8000", reader.product.url)
    reader.api("POST", "/servers/import", json.loads(text.replace("TOKEN", reader.product.token)))
    tools = reader.api("POST", "/servers/agentconsole/sync")["tools"]
    assert "agent__desk" in [tool["name"] for tool in tools]


@Full
def suite_file(reader, text):
    """The next example pushes it, and runs it."""
    reader.save("agents/desk-basics.suite.yaml", text)
    assert "desk-basics: created" in reader.run("agentconsole agent push agents/ --dry-run")


@Full
def pydantic_class(reader, text):
    reader.save("clerks.py", f"from pydantic import BaseModel, ConfigDict\n{text}")
    assert "parts-clerk: created" in reader.run("agentconsole agent push clerks:PartsClerk")


@Full
def samples_grant(reader, text):
    reader.api("PUT", "/sources/sample-restaurants/grants/member", json.loads(text))


@Full
def actions_event(reader, text):
    """A chained workflow is given the event as its input."""
    chained = {"chained_action": {"kind": "workflow", "target": "reorder"}}
    document = AGENT | parse_yaml(block("reference/output.md", "name: orders")) | chained
    reader.api("PUT", "/agents/orders/document", document)
    answer = script({"text": json.dumps(json.loads(text)["output"])})
    reader.api("POST", "/runs", {"agent": "orders", "input": answer})
    until(lambda: reader.api("GET", "/workflows/reorder/runs")["results"], 60)
    [run] = reader.api("GET", "/workflows/reorder/runs")["results"]
    assert_alike(text, reader.api("GET", f"/workflow-runs/{run['id']}")["input"])
