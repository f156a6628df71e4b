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


BENCHMARK = NotRun("A benchmark takes minutes, and a quiet machine.")
OUTSIDE_PARTS = NotRun("It installs other projects' programs, for a test that is run by hand.")

TREATMENTS = {
    "docs/tutorial.md": ReadBy("tests/manual/test_tutorial.py"),
    "docs/contributing.md": ReadBy("tests/test_contributing.py"),
    "docs/agents.md": {"curl": typed(prints='"revision":2'), "# the prompt": agent},
    "docs/api.md": {
        "token create": typed(prints='"desk"'),
        "OpenAI(": full.openai_client,
        "Idempotency-Key": typed(),
        "run.succeeded": full.runs_webhook,
        "report.pdf": typed(prints="report.pdf"),
    },
    "docs/ag-ui.md": {
        "HttpAgent": NotRun(
            "It is for a page. tests/real/test_ag_ui_client.py makes the same calls."
        ),
        "Last-Event-ID": full.resumed_events,
        "CORS": settings("CORS_ORIGINS", "localhost:3000"),
    },
    "docs/mcp.md": {"mcpServers": full.mcp_client},
    "docs/chat.md": {"embed.html": quick.embedded_chat},
    "docs/providers.md": {
        "fallbacks": agent,
        "scripted_model": NotRun("It serves until it is stopped. The tutorial has the same line."),
    },
    "docs/approvals.md": {"approvers": agent},
    "docs/delegation.md": {"sub_agents": agent},
    "docs/memories.md": {"top_k": agent},
    "docs/summaries.md": {"summarizer": agent},
    "docs/skills.md": {"on_request": agent, "Refund within": quick.skill_file},
    "docs/state.md": {
        "{namespace": agent,
        "<agent-state": made_up("tests/knowledge/state/test_block.py"),
    },
    "docs/output.md": {
        "name: orders": agent,
        '"conversation"': full.actions_event,
        "@handler": quick.handler,
        "entry-points": quick.entry_point,
    },
    "docs/tools.md": {
        "mcpServers": sent("POST", "/servers/import"),
        "TICKETS_TOKEN": quick.commands,
        "server: billing": agent,
    },
    "docs/openapi.md": {"openapi.json": quick.new_server},
    "docs/server-auth.md": {
        "client_credentials": sent("PUT", "/servers/docs/auth"),
        "authorization_code": sent("PUT", "/servers/docs/auth"),
    },
    "docs/knowledge.md": {
        '"readers"': quick.request,
        "leave.pdf": typed(prints='"/hr"'),
        '"/specs", "chunking"': quick.request,
        "--dry-run": typed(prints="Annual leave"),
        "--delete": typed(tree=("~/handbook", "handbook")),
        "retrieval:": agent,
    },
    "docs/search.md": {"curl": typed(prints="25 days")},
    "docs/extractors.md": {"extracts": agent, "ingest": typed()},
    "docs/catalog.md": {
        "week_start": sent("PUT", "/sources/ops"),
        "waste.xlsx": typed(prints='"rows":1'),
        "max_queries": sent("PUT", "/sources/ops/grants/member"),
    },
    "docs/queries.md": {'"aggregate"': quick.query, "rejected": quick.rejection},
    "docs/catalog-records.md": {
        "writable": quick.more_datasets,
        '"retrieve"': operation("run_query", within=lambda query: {"query": query}),
        "idempotencyKey": operation("put_records"),
        "writeReceipt": quick.answer,
        "after_write_timeout": made_up("tests/knowledge/catalog/test_retrieval.py"),
    },
    "docs/dashboards.md": {
        "fromReceipt": operation("materialize_dataset"),
        "presentation": operation("save_chart"),
        "audience": operation("propose_publication"),
    },
    "docs/evals.md": {"api /suites": typed(), '"score"': quick.verdict},
    "docs/comparing.md": {"api /suites": typed()},
    "docs/cases.md": {'"metadata"': quick.case, "cases.xlsx": typed(prints='"created":1')},
    "docs/schedules.md": {"cron": typed()},
    "docs/git.md": {
        "$EDITOR": typed(prints="desk.yaml: written"),
        "export": typed(token=("…", "$TOKEN")),
        "suite: desk-basics": full.suite_file,
        "--junit": typed(),
        "BaseModel": full.pydantic_class,
        "edit_conflict": quick.stale_save,
    },
    "docs/workflows.md": {
        "name: triage": sent("PUT", "/workflows/triage"),
        "Did you mean": quick.misspelling,
        "urgent": quick.condition,
    },
    "docs/workflow-steps.md": {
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
    "docs/workflow-runs.md": {
        "triage/runs": typed(),
        "workflow list": typed(prints='"reply": "ok"'),
        "/webhooks": typed(),
        "chained_action": agent,
    },
    "docs/sample.md": {"sample load": typed()},
    "docs/catalog-scope.md": {
        "source: ops": agent,
        '"question"': quick.handed_scope,
        '"orders"': full.samples_grant,
    },
    "docs/replays.md": {"curl": typed()},
    "docs/budgets.md": {"curl": typed()},
    "docs/people.md": {"token create": typed(user=("USER", "admin"))},
    "docs/jobs.md": {"@job_kind": quick.job},
    "docs/notices.md": {
        "SMTP_URL": settings("EMAIL_HOST", "mail.example.org"),
        "recipient": full.notices_webhook,
    },
    "docs/monitoring.md": {"scrape_configs": quick.scrape},
    "docs/traces.md": {
        "OTEL_": likewise("tests/system/test_traces.py"),
        "invoke_agent": made_up("tests/agents/runs/test_spans.py"),
    },
    "docs/backups.md": {
        "/mnt/nightly": typed(folder=("/mnt/nightly", "nightly")),
        "restore agentconsole": likewise("tests/system/test_backups.py"),
    },
    "docs/operating.md": {
        "doctor": typed(),
        "git pull": likewise("tests/upgrades"),
        "rotate-key\n": likewise("tests/agentconsole/test_rotation.py"),
        "new.key": likewise("tests/agentconsole/test_rotation.py"),
    },
    "docs/install.md": {
        "--port 9000": likewise("tests/system/test_install.py"),
        "pip install": likewise("tests/system/test_install.py"),
        "docker compose": NotRun("It needs Docker, and has never been run."),
    },
    "docs/services.md": {
        "export": likewise("tests/system/test_managed.py"),
        "CREATE ROLE": ReadBy("tests/system/test_managed.py"),
    },
    "docs/machines.md": {
        "ExecStart": likewise("tests/system/test_up.py"),
        "upstream agentconsole": ReadBy("tests/system/test_nodes.py"),
        "git fetch": NotRun("It needs a clone whose origin has a newer release."),
    },
    "docs/deployment.md": NotRun(
        "It needs root and systemd. tests/system/test_deployment.py takes its settings, its nginx"
        " file and its agentconsole commands from the page."
    ),
    "README.md": likewise("tests/system/test_install.py"),
    "docs/architecture.md": NotRun("They are drawings."),
    "docs/testing.md": OUTSIDE_PARTS,
    "docs/faults.md": BENCHMARK,
    "docs/performance.md": BENCHMARK,
}
