"""A real row of every kind for the scene, in each state that some route needs."""

import json
from unittest.mock import patch

from asgiref.sync import async_to_sync
from django.apps import apps
from django.db import connection

from agents.runs.unattended import wait_for_runs
from agents.workflows.engine.sweeping import wake_ready
from core.accounts.services import create_sign_in_link
from core.accounts.signin import two_step
from core.accounts.signin.models import Authenticator
from core.jobs.attempts import attempt_next
from core.jobs.models import Job
from core.notices.models import Notice
from knowledge.search.models import Role, Space
from knowledge.state.models import Namespace
from knowledge.state.statements import execute
from providers.tools.credentials.models import Connection, OAuthSetup
from tests.support import attachments, langfuse, library
from tests.support.cast import Person
from tests.support.queries import records
from tests.support.scripted import call, script

MODEL = "main:plain"
CATALOG = {
    "datasets": [
        {
            "name": "notes",
            "capability": "notes",
            "writable": True,
            "fields": [{"name": "id", "kind": "id"}, {"name": "body", "kind": "text"}],
            "embeddings": [{"name": "body", "fields": ["body"]}],
        }
    ]
}
QUERY = records("notes.id", "notes.body", dataset="notes")
STEPS = [{"id": "ask", "approval": "ownedmark-question?"}]


def stock(scene, servers, door):
    stocking = Stocking(scene, servers, door)
    scene.rows |= {"app": "agents", "nothing": "nothing/here/", "ticket": "ticket"}
    scene.rows["schedule_type"] = id_of("contenttypes.ContentType", model="schedule")
    scene.rows |= {"one": 1, "two": 2, "guest": "guest", "sums": "sums", "notes": "notes"}
    stocking.people()
    stocking.providers()
    stocking.tools()
    stocking.agents()
    stocking.documents()
    stocking.turns()
    stocking.catalog()
    stocking.workflows()
    stocking.evals()
    stocking.work_under_way()
    stocking.limits()


def work_off_jobs():
    while attempt_next(Job.objects.all()) or wake_ready():
        wait_for_runs()


def id_of(model, /, **lookup):
    found = apps.get_model(model)._default_manager.filter(**lookup).order_by("pk").first().pk
    return found if isinstance(found, int) else str(found)


class Stocking:
    def __init__(self, scene, servers, door):
        self.rows, self.shared, self.fill = scene.rows, scene.shared, scene.fill
        self.admin, self.owner, self.member = scene.admin, scene.owner, scene.member
        self.servers, self.door = servers, door

    def add(self, key, by, request, body=None, **options):
        """Keeps a named row as `key` and `key_id`, and any other's id as `key`."""
        verb, path = self.fill(request).split()
        row = by.api(verb, path, self.fill(body), **options)
        name = row.get("name") or row.get("username")
        self.rows |= {key: name or row["id"], f"{key}_id": row["id"]}
        return row

    def do(self, by, request, body=None, **options):
        return by.api(*self.fill(request).split(), self.fill(body), **options)

    def share(self, key, row, *people):
        self.shared |= {key: (row.get("name", row["id"]), people), f"{key}_id": (row["id"], people)}

    def people(self):
        admin, owner = self.admin, self.owner
        person = Person("adminmark-person", "author").user
        two_step.begin(person)
        Authenticator.objects.update(is_confirmed=True)
        guest = Person("guest", "member").user
        self.rows |= {
            "person": person.username,
            "person_id": person.id,
            "owner": "owner",
            "owner_id": owner.user.id,
            "team": "ownedmark-team",
            "team_id": id_of("accounts.Organization", name="ownedmark-team"),
            "sign_in_link": create_sign_in_link(guest, admin.caller).split("/")[-1],
            "invitation": self.do(admin, "POST /users/guest/invitation")["url"].split("/")[-1],
        }
        self.add("organization", admin, "POST /organizations", {"name": "adminmark-organization"})
        self.add("token", owner, "POST /tokens", {"name": "ownedmark-token"})
        issuer = {"name": "work", "issuer": "{issuer_url}", "client_id": "console"}
        self.rows |= {f"{name}_url": url for name, url in self.servers.items()}
        self.add("issuer", admin, "POST /identity-providers", issuer)
        self.do(admin, "PUT /identity-providers/work/secret", {"client_secret": "sealedmark-1"})
        mapping = {"provider": "work", "group": "adminmark-group", "role": "author"}
        self.add("mapping", admin, "POST /group-mappings", mapping)
        backend = {"name": "adminmark-traces", "kind": "langfuse", "url": "{langfuse_url}"}
        backend |= {"public_key": langfuse.PUBLIC_KEY, "share_datasets": True}
        self.add("backend", admin, "POST /trace-backends", backend)
        self.do(admin, "PUT /trace-backends/{backend}/key", {"api_key": langfuse.SECRET_KEY})
        secret = {"name": "adminmark-secret", "value": "sealedmark-2", "origins": ["{issuer_url}"]}
        self.add("secret", admin, "POST /secrets", secret)
        notice = {"key": "k", "type": "test", "title": "personalmark-notice"}
        self.rows["notice"] = Notice.objects.create(recipient=owner.user, **notice).id

    def providers(self):
        admin, address = self.admin, {"kind": "openai-compatible", "base_url": "{model_url}"}
        self.do(admin, "POST /providers", {"name": "main", **address})
        self.add("main_model", admin, "POST /models", {"provider": "main", "api_name": "plain"})
        embedder = {"provider": "main", "api_name": "embed", "kind": "embedding"}
        embedder = self.do(admin, "POST /models", embedder | {"input_usd_per_million": "0"})
        self.rows["space"] = Space.objects.create(model_id=embedder["id"], role=Role.ACTIVE).id
        self.add("provider", admin, "POST /providers", {"name": "staffmark-provider", **address})
        self.do(admin, "PUT /providers/{provider}/key", {"api_key": "sealedmark-3"})
        model = {"provider": "{provider}", "api_name": "staffmark-model"}
        self.add("model", admin, "POST /models", model)
        self.add("model_off", admin, "POST /models", model | {"api_name": "off", "enabled": False})
        self.rows["other_model"] = "staffmark-provider:staffmark-model"
        config = {"model": MODEL, "extra": {"user": "ownedmark-config"}}
        config = self.add("config", self.owner, "POST /model-configs", config)
        self.share("config", self.do(self.owner, "POST /model-configs", {"model": MODEL}), "author")
        apps.get_model("providers.ModelConfig").objects.filter(id=config["id"]).update(shared=False)

    def tools(self):
        admin, closed = self.admin, {"url": "{tools_url}?adminmark", "organizations": ["{team}"]}
        self.do(admin, "POST /servers", {"name": "sums", "url": "{tools_url}"})
        self.add("server", admin, "POST /servers", {"name": "ownedmark-server", **closed})
        self.do(admin, "PATCH /servers/{server}", {"discovery": "pinned"})
        self.do(admin, "PUT /servers/{server}/auth", {"token": "sealedmark-4"})
        self.do(admin, "POST /servers/{server}/sync")
        self.rows["digest"] = self.do(admin, "GET /servers/{server}/review")["digest"]
        self.add("connected", admin, "POST /servers", {"name": "ownedmark-desk", **closed})
        oauth = {"grant": "authorization_code", "client_id": "console"}
        oauth |= {"authorization_url": "{issuer_url}/authorize", "token_url": "{issuer_url}/token"}
        self.do(admin, "PUT /servers/{connected}/auth", {"oauth": oauth})
        Connection.objects.create(setup=OAuthSetup.objects.get(), user=self.owner.user)
        with connection.cursor() as cursor:
            for name in ("staffmark_function", "unlisted"):
                cursor.execute(f"CREATE FUNCTION {name}(jsonb) RETURNS int RETURN 1")
        self.add("function", admin, "POST /pg-functions", {"name": "staffmark_function"})

    def agents(self):
        owner, skill = self.owner, {"description": "ownedmark-when", "content": "ownedmark-how"}
        self.add("skill", owner, "POST /skills", {"name": "ownedmark-skill", **skill})
        self.add("linked_skill", owner, "POST /skills", {"name": "ownedmark-linked", **skill})
        public = {"name": "tone", "description": "Ever", "content": "Kind", "visibility": "public"}
        self.share("skill", self.do(owner, "POST /skills", public), "member", "author")
        self.add("namespace", owner, "POST /namespaces", {"name": "ownedmark_spare"})
        self.add("full_namespace", owner, "POST /namespaces", {"name": "ownedmark_state"})
        lent = self.do(owner, "POST /namespaces", {"name": "lent", "shared_with": ["author"]})
        self.share("namespace", lent, "author")
        async_to_sync(execute)(
            Namespace.objects.get(name="ownedmark_state"),
            "CREATE TABLE facts AS SELECT 'ownedmark-fact' AS fact",
        )

        self.admin.api(
            "PUT", "/folders", {"path": "/ownedmark-folder", "readers": ["ownedmark-team"]}
        )
        self.admin.api(
            "PUT", "/folders", {"path": "/ownedmark-post", "readers": ["ownedmark-team"]}
        )
        self.rows["folder"] = "/ownedmark-folder"
        self.agent("helper")
        self.agent("spare_agent")
        self.agent("agent", summary="ownedmark-draft")
        self.agent(
            "agent",
            summary="ownedmark-summary",
            tools=[{"server": "sums", "tools": ["remember"], "approve": ["remember"]}],
            skills=[{"name": "{linked_skill}"}],
            sub_agents=["{helper}"],
            scopes=["{folder}"],
            memory={"top_k": 3},
        )
        self.rows["prompt"] = self.do(owner, "GET /agents/{agent}")["prompt"]["id"]
        self.agent("public_agent", name="desk", visibility="public")
        self.share("agent", self.do(owner, "GET /agents/desk"), "member", "author")
        self.shared["spare_agent"], self.shared["spare_agent_id"] = (
            self.shared["agent"],
            self.shared["agent_id"],
        )
        self.agent(
            "extractor",
            category="extractor",
            extracts={"origin": "post", "doctype": "bill"},
            properties={"a": {"type": "integer"}, "b": {"type": "integer"}},
            chained_action={"kind": "tool", "target": "sums.divide"},
        )

    def agent(self, key, name=None, **keys):
        name = name or f"ownedmark-{key.replace('_', '-')}"
        document = {"description": "ownedmark-prompt", "model": MODEL, **keys}
        self.add(key, self.owner, f"PUT /agents/{name}/document", document)

    def documents(self):
        def upload(key, name, content, scope="/ownedmark-folder", **labels):
            self.add(
                key, self.owner, "POST /documents", **library.form(name, content, scope, **labels)
            )

        refused = script({"status": 400})
        upload("document", "ownedmark-file.txt", "ownedmark-passage on tides")
        upload("open_document", "staffmark-file.txt", "staffmark-passage", "/staffmark-folder")
        upload("failed_document", "ownedmark-empty.txt", "")
        upload(
            "bill", "ownedmark-bill.txt", refused, "/ownedmark-post", origin="post", doctype="bill"
        )
        address = {"scope": "{folder}", "url": "{model_url}/models", "source": "ownedmark.json"}
        self.add("fetched_document", self.admin, "POST /documents", address)
        work_off_jobs()
        self.rows["extraction"] = id_of("extractors.Extraction")

    def turn(self, key, person, agent, text):
        run = self.door.run(person, self.fill(agent), text)
        self.rows |= {f"{key}run": run["id"], f"{key}conversation": run["conversation"]}
        return run

    def turns(self):
        owner = self.owner
        run = self.turn("", owner, "{agent}", "ownedmark-passage on tides")
        self.rows["chunk"] = run["citations"][0]["passages"][0]["chunk"]
        self.do(owner, "PUT /conversations/{conversation}", {"title": "personalmark-title"})
        said = self.do(owner, "GET /conversations/{conversation}/messages")
        self.rows["message"] = said["results"][0]["id"]
        file = attachments.form("personalmark.png", attachments.picture())
        attached = self.do(owner, "POST /conversations/{conversation}/attachments", **file)
        self.rows["attachment"] = attached["id"]
        thumb = {"rating": "down", "comment": "ownedmark-comment"}
        self.add("feedback", owner, "PUT /runs/{run}/feedback", thumb)

        facts = {"facts": [{"text": "personalmark-memory", "message": 1, "replaces": []}]}
        with patch("agents.runs.memories.reflecting.PROMPT", script({"text": json.dumps(facts)})):
            self.do(owner, "POST /conversations/{conversation}/reflect", {})
            self.turn("acting_", owner, "{extractor}", script({"text": '{"a": 1, "b": 0}'}))
            work_off_jobs()
        self.rows["memory"] = id_of("runs.Memory")

        self.turn("waiting_", owner, "{agent}", script(call("remember", fact="ownedmark-fact")))
        self.rows["approval"] = id_of("runs.Approval")
        self.turn("members_", self.member, "desk", "membermark-question")

    def catalog(self):
        owner = self.owner
        self.add("source", owner, "PUT /sources/ownedmark-source", CATALOG)
        self.add("spare_source", owner, "PUT /sources/ownedmark-spare", {})
        self.add("outside_source", owner, "PUT /sources/ownedmark-outside", {})
        for source in ("{spare_source}", "{outside_source}"):
            self.do(self.admin, f"PUT /sources/{source}/connection", {"url": "{outside_url}"})
        drafted = self.do(owner, "POST /sources/{outside_source}/drafts", {"tables": ["sales"]})
        self.do(owner, "PUT /sources/{outside_source}", drafted)
        self.do(
            owner, "PUT /sources/{source}/grants/guest", {"capabilities": "*", "partitions": "*"}
        )
        granted = self.do(owner, "PUT /sources/granted", CATALOG)
        for name in ("member", "author"):
            self.do(
                owner,
                f"PUT /sources/granted/grants/{name}",
                {"capabilities": "*", "partitions": "*"},
            )
        for key in ("source", "spare_source", "outside_source"):
            self.share(key, granted, "member", "author")

        def ask(operation, **arguments):
            return self.do(owner, f"POST /sources/{{source}}/{operation}", arguments)

        record = {"id": "1", "value": {"body": "ownedmark-record"}}
        ask("put_records", dataset="notes", records=[record], idempotencyKey="k")
        self.rows["receipt"] = ask("run_query", query=QUERY)["executionReceipt"]
        ask("materialize_dataset", name="ownedmark_kept", fromReceipt="{receipt}")
        ask("materialize_dataset", name="personalmark_kept", fromReceipt="{receipt}")
        chart = {"name": "personalmark-chart", "dataset": "personalmark_kept"}
        self.rows["chart"] = ask(
            "save_chart", artifact=chart | {"presentation": {"type": "table"}}
        )["chart"]
        proposal = {"dataset": "ownedmark_kept", "artifacts": []}
        published = ask("propose_publication", **proposal, audience={"team": "{team}"})["proposal"]
        self.do(owner, f"POST /publications/{published}/approve")
        ask("materialize_dataset", name="ownedmark_next", fromReceipt="{receipt}")
        proposal["dataset"] = "ownedmark_next"
        self.rows |= {
            "kept": "personalmark_kept",
            "publication": published,
            "proposal": ask("propose_publication", **proposal, audience={"team": "{team}"})[
                "proposal"
            ],
            "derived": id_of("catalog.DerivedDataset", name="personalmark_kept"),
            "query": id_of("catalog.LoggedQuery"),
            "write": id_of("catalog.RecordWrite"),
        }

    def workflows(self):
        owner = self.owner
        self.add("workflow", owner, "PUT /workflows/ownedmark-flow", {"steps": STEPS})
        self.add("spare_workflow", owner, "PUT /workflows/ownedmark-spare", {"steps": STEPS})
        crews = self.do(owner, "PUT /workflows/crews", {"steps": STEPS, "organization": "crew"})
        self.share("workflow", crews, "member")
        self.share("spare_workflow", crews, "member")
        steps = [
            {"id": "each", "for_each": [1], "tool": "sums.add", "input": {"a": "{{item}}", "b": 1}},
            {"id": "large", "tool": "sums.huge", "input": {"chars": 70_000}},
        ]
        owner.api("PUT", "/workflows/ownedmark-large", {"steps": steps})
        given = {"input": {"text": "ownedmark-input"}}
        self.add("workflow_run", owner, "POST /workflows/ownedmark-large/runs", given)
        work_off_jobs()
        large = self.do(owner, "GET /workflow-runs/{workflow_run}")["steps"]["large"]
        self.rows |= {"step": "each", "checksum": large["artifact"]["checksum"]}
        hook = {"name": "ownedmark-hook", "workflow": "{workflow}"}
        self.rows["hook_secret"] = self.add("webhook", owner, "POST /webhooks", hook)["secret"]
        schedule = {"cron": "0 3 * * *", "timezone": "UTC", "workflow": "ownedmark-large"}
        self.add("schedule", owner, "POST /schedules", {"name": "ownedmark-nightly", **schedule})
        self.do(owner, "POST /schedules/{schedule}/run")

    def evals(self):
        owner, suite = self.owner, {"agent": "{helper}"}
        self.add("suite", owner, "POST /suites", {"name": "ownedmark-suite", **suite})
        case = {"input": "ownedmark-case", "expected": {"answer": "ok"}}
        self.rows["case"] = self.do(owner, "POST /suites/{suite}/cases", [case])["ids"][0]
        followed = {"name": "ownedmark-followed", "agent": "{agent}", "dataset": "gold"}
        self.add("followed_suite", owner, "POST /suites", followed)
        self.do(owner, "POST /suites/{followed_suite}/cases", [case])
        self.do(owner, "PUT /agents/{agent}/gate", {"suite": "{followed_suite}", "min_score": 0})
        self.rows["gate"] = id_of("evals.Gate")
        self.add("eval_run", owner, "POST /suites/{suite}/runs", {})
        self.add("later_eval_run", owner, "POST /suites/{suite}/runs", {})
        self.add("replay", owner, "POST /agents/desk/replays", {"last": 1})
        work_off_jobs()
        self.do(owner, "POST /agents/{spare_agent}/publish", {})

    def work_under_way(self):
        """Last, since no job is worked off from here on."""
        starts = {
            "eval_run": ("/suites/{suite}/runs", {}),
            "replay": ("/agents/desk/replays", {"last": 1}),
            "workflow_run": ("/workflows/{workflow}/runs", {}),
        }
        for kind, (path, body) in starts.items():
            self.add(f"cancelled_{kind}", self.owner, f"POST {path}", body)
            self.do(self.owner, f"POST /{kind.replace('_', '-')}s/{{cancelled_{kind}}}/cancel")
            self.add(f"queued_{kind}", self.owner, f"POST {path}", body)
        for key in ("cancelled_job", "job"):
            self.do(
                self.owner,
                "POST /documents",
                **library.form(f"ownedmark-{key}.txt", "x", "/ownedmark-folder"),
            )
            self.rows[key] = Job.objects.filter(owner=self.owner.user).latest("id").id
        self.do(self.owner, "POST /jobs/{cancelled_job}/cancel")

    def limits(self):
        whose = {"token": "{token_id}"}
        budget = {"limit_usd": "5", "period": "day", **whose}
        self.add("budget", self.admin, "POST /budgets", budget)
        self.add("rate_limit", self.admin, "POST /rate-limits", {"requests_per_minute": 9, **whose})
        self.rows["charge"] = id_of("spending.Charge", run_id=self.rows["run"])
        self.rows["audit_entry"] = id_of("accounts.AuditEntry")
