"""What is done with each fenced example: by page, and then by a phrase that only it has there.

They are tried in this order, and a later one may need what an earlier one made.
"""

from tests.manual.examples import full, quick
from tests.manual.examples.full import settings, typed
from tests.manual.examples.quick import agent, sent, steps
from tests.manual.examples.treatments import NotRun, ReadBy


def likewise(test):
    return NotRun(f"It starts, stops or installs the product. {test} does the like.")


def made_up(test):
    return NotRun(f"It is output, with made-up values. {test} holds the product to its form.")


def operation(name, **options):
    return sent("POST", f"/sources/ops/{name}", **options)


DRAWING = NotRun("It is a drawing.")
BY_HAND = NotRun("It serves until it is stopped, takes minutes, or installs others' programs.")

TREATMENTS = {
    "README.md": likewise("tests/system/test_install.py"),
    "docs/tutorial.md": ReadBy("tests/manual/test_tutorial.py"),
    "docs/reference/agents.md": {
        "curl": typed(prints='"revision":2'),
        "# the prompt": agent,
        "edit_conflict": quick.stale_save,
        "on_request": agent,
        "Refund within": quick.skill_file,
        "sub_agents": agent,
    },
    "docs/guides/call-from-a-program.md": {
        "token create": typed(prints='"desk"'),
        "OpenAI(": full.openai_client,
        "report.pdf": typed(prints="report.pdf"),
        "Idempotency-Key": typed(),
        "mcpServers": full.mcp_client,
        "HttpAgent": NotRun(
            "It is for a page. tests/real/test_ag_ui_client.py makes the same calls."
        ),
        "CORS": settings("CORS_ORIGINS", "localhost:3000"),
    },
    "docs/reference/api.md": {
        "run.succeeded": full.runs_webhook,
        "Last-Event-ID": full.resumed_events,
    },
    "docs/reference/models.md": {"fallbacks": agent},
    "docs/reference/memory.md": {
        "summarizer": agent,
        "top_k": agent,
        "{namespace": agent,
        "<agent-state": made_up("tests/knowledge/state/test_block.py"),
    },
    "docs/reference/output.md": {
        "name: orders": agent,
        '"conversation"': full.actions_event,
        "@handler": quick.handler,
        "entry-points": quick.entry_point,
    },
    "docs/reference/tools.md": {
        "mcpServers": sent("POST", "/servers/import"),
        "TICKETS_TOKEN": quick.commands,
        "server: billing": agent,
        "openapi.json": quick.new_server,
        "client_credentials": sent("PUT", "/servers/docs/auth"),
        "authorization_code": sent("PUT", "/servers/docs/auth"),
        "approvers": agent,
    },
    "docs/reference/knowledge.md": {
        '"readers"': quick.request,
        "leave.pdf": typed(prints='"/hr"'),
        '"/specs", "chunking"': quick.request,
        "--dry-run": typed(prints="Annual leave"),
        "--delete": typed(tree=("~/handbook", "handbook")),
        "retrieval:": agent,
        "/search": typed(prints="25 days"),
        "extracts": agent,
        "--doctype": typed(),
    },
    "docs/guides/test-and-release.md": {
        "api()": typed(),
        "/comparisons": typed(),
        "/replays": typed(),
        "cron": typed(),
    },
    "docs/reference/evals.md": {
        '"metadata"': quick.case,
        "cases.xlsx": typed(prints='"created":1'),
        '"score"': quick.verdict,
    },
    "docs/guides/keep-in-git.md": {
        "$EDITOR": typed(prints="desk.yaml: written"),
        "export": typed(token=("…", "$TOKEN")),
        "suite: desk-basics": full.suite_file,
        "--junit": typed(),
        "BaseModel": full.pydantic_class,
    },
    "docs/guides/automate.md": {
        "name: triage": sent("PUT", "/workflows/triage"),
        "triage/runs": typed(),
        "workflow list": typed(prints='"reply": "ok"'),
        "/webhooks": typed(),
        "chained_action": agent,
    },
    "docs/reference/workflows.md": {
        "Did you mean": quick.misspelling,
        "urgent": quick.condition,
        "agent: desk": steps,
        "tool: parts": steps,
        "search:": steps,
        "approval:": steps,
        "wait:": steps,
        "workflow: place-order": steps,
        "secret: shop": quick.http_steps,
        "/secrets": typed(value=("…", "shop-key-4711")),
        "handler: reserve": steps,
        "idempotency_key": quick.handlers_event,
        "function:": quick.function_step,
    },
    "docs/guides/install.md": {
        "--port 9000": likewise("tests/system/test_install.py"),
        "sample load": typed(),
        "pip install": likewise("tests/system/test_install.py"),
        "docker compose": NotRun("It needs Docker, and has never been run."),
    },
    "docs/guides/query-business-data.md": {
        "week_start": sent("PUT", "/sources/ops"),
        "waste.xlsx": typed(prints='"rows":1'),
        "max_queries": sent("PUT", "/sources/ops/grants/member"),
        '"orders"': full.samples_grant,
    },
    "docs/reference/queries.md": {
        '"aggregate"': quick.query,
        "rejected": quick.rejection,
        "writable": quick.more_datasets,
        '"retrieve"': operation("run_query", within=lambda query: {"query": query}),
        "idempotencyKey": operation("put_records"),
        "writeReceipt": quick.answer,
        "after_write_timeout": made_up("tests/knowledge/catalog/test_retrieval.py"),
    },
    "docs/reference/catalog.md": {
        "source: ops": agent,
        '"question"': quick.handed_scope,
        "fromReceipt": operation("materialize_dataset"),
        "presentation": operation("save_chart"),
        "audience": operation("propose_publication"),
    },
    "docs/guides/set-up-a-team.md": {
        "SMTP_URL": settings("EMAIL_HOST", "mail.example.org"),
        "/budgets": typed(),
    },
    "docs/reference/access.md": {"token create": typed(user=("USER", "admin"))},
    "docs/reference/schedules.md": {"recipient": full.notices_webhook},
    "docs/reference/monitoring.md": {
        "OTEL_": likewise("tests/system/test_traces.py"),
        "invoke_agent": made_up("tests/agents/runs/test_spans.py"),
    },
    "docs/guides/operate.md": {
        "doctor": typed(),
        "scrape_configs": quick.scrape,
        "/mnt/nightly": typed(folder=("/mnt/nightly", "nightly")),
        "restore agentconsole": likewise("tests/system/test_backups.py"),
        "git pull": likewise("tests/upgrades"),
        "rotate-key\n": likewise("tests/agentconsole/test_rotation.py"),
        "new.key": likewise("tests/agentconsole/test_rotation.py"),
    },
    "docs/guides/deploy.md": NotRun(
        "It needs root and systemd. tests/system/test_deployment.py takes its settings, its nginx"
        " file and its agentconsole commands from the page."
    ),
    "docs/guides/scale.md": {
        "export": likewise("tests/system/test_managed.py"),
        "CREATE ROLE": ReadBy("tests/system/test_managed.py"),
        "ExecStart": likewise("tests/system/test_up.py"),
        "upstream agentconsole": ReadBy("tests/system/test_nodes.py"),
        "git fetch": NotRun("It needs a clone whose origin has a newer release."),
    },
    "docs/architecture.md": {"wiring": DRAWING, "Celery workers": DRAWING},
    "docs/contributing.md": {
        **dict.fromkeys(
            ["class Plain", "def read", "def names_its_sources", "@step_kind"],
            ReadBy("tests/test_contributing.py"),
        ),
        "@job_kind": quick.job,
        "embed.html": quick.embedded_chat,
    },
    "docs/testing.md": BY_HAND,
    "docs/performance.md": NotRun("A benchmark takes minutes, and a quiet machine."),
}
