"""Rows of every app, for a release to be recorded with."""

import json
from types import SimpleNamespace
from unittest.mock import patch

from asgiref.sync import async_to_sync

from agentconsole.overview.tasks import tally_past_days
from agents.models import Agent
from core.accounts.signin import two_step
from knowledge.state.models import Namespace
from knowledge.state.statements import execute
from tests.access.stocking import work_off_jobs
from tests.agentconsole.overview.using import ran
from tests.support.authenticator import code_for
from tests.support.queries import ANCHOR, WEEKLY, grant
from tests.support.records import claim, open_kitchen, put, upload_notes
from tests.support.scripted import ECHO, call, script
from tests.support.sources import upload

SEALED = "sealed-before-the-upgrade"
WASTE = """id,at,value,reason,venueId,voided
1,2026-07-01T10:00:00Z,10.50,damage,soho,
2,2026-07-08T10:00:00Z,0.25,spoilage,soho,
3,2026-07-08T10:00:00Z,70,spoilage,leeds,
"""
STATE = """CREATE TABLE facts (id serial PRIMARY KEY, fact text NOT NULL);
INSERT INTO facts (fact) VALUES ('Valves open at four bar')"""


class Stocking(SimpleNamespace):
    """Takes the fixtures by name. It leaves no work unfinished until `leave_work_waiting`."""

    def stock(self):
        self.agents()
        self.sign_in()
        self.state_and_memories()
        self.edited_conversation()
        self.catalog()
        self.workflows()
        self.evals()
        self.spending()
        work_off_jobs()
        self.past_usage()

    def agents(self):
        admin, world = self.admin, self.world
        far = {"name": "far", "kind": "openai-compatible", "base_url": "http://127.0.0.1:9/v1"}
        admin.api("POST", "/providers", far)
        admin.api("PUT", "/providers/far/key", {"api_key": SEALED})
        skill = {"name": "tone", "description": "Manner", "content": "Be warm."}
        admin.api("POST", "/skills", skill)
        self.library.add("valves.md", "# Valves\n\nA ballast valve opens at four bar.", "/specs")
        self.model = model = world.model(input_usd_per_million="2", output_usd_per_million="8")
        server = world.server(self.mcp_server.url, "sums")
        tools = [{"server": server, "tools": ["add", "remember"], "approve": ["remember"]}]
        world.agent("First.", name="desk", model=model, tools=tools, visibility="public")
        world.edit("desk", description="Second.", scopes=["/specs"])
        admin.api("POST", "/agents/desk/publish", {"revision": 2})
        world.agent(
            name="everything",
            model=model,
            summary="Sets every key",
            settings={"temperature": 0.2, "top_p": 0.9, "max_tokens": 99, "extra": {"seed": None}},
            tools=[tools[0] | {"approvers": "meridian"}],
            sub_agents=["desk"],
            skills=[{"name": "tone", "load": "match"}],
            scopes=["/specs"],
            retrieval={"mode": "both", "top_k": 3, "max_distance": 0.5},
            context_policy={"window_messages": 6},
            limits={"steps": 3, "depth": 2, "seconds": 30, "tokens": 5000, "cost_usd": "0.25"},
            visibility="org",
            organization="meridian",
            audience="system",
            category="extractor",
            tags=["parts"],
            extracts={"origin": "mail", "doctype": "order"},
            chained_action={"kind": "tool", "target": "sums.remember"},
            properties={"fact": {"type": "string"}},
            required=["fact"],
        )
        self.door.run(self.member, "desk", script(call("add", a=1, b=2), ECHO))

    def sign_in(self):
        admin, person = self.admin, self.author.user
        issuer = {"name": "work", "issuer": "https://sign-in.example", "client_id": "console"}
        admin.api("POST", "/identity-providers", issuer)
        admin.api("PUT", "/identity-providers/work/secret", {"client_secret": "for-the-issuer"})
        admin.api("POST", "/group-mappings", {"provider": "work", "group": "ops", "role": "author"})
        two_step.begin(person)
        two_step.confirm(person, code_for(two_step.unconfirmed_key(person)))

    def state_and_memories(self):
        keys = {"state": {"namespace": "coach"}, "memory": {"top_k": 3}}
        keys["fallbacks"] = [self.world.model()]
        self.world.agent(name="coach", model=self.model, visibility="public", **keys)
        async_to_sync(execute)(Namespace.objects.get(name="coach"), STATE)
        run = self.door.run(self.author, "coach", "I work nights.")
        self.author.api("PUT", f"/runs/{run['id']}/feedback", {"rating": "down", "comment": "Curt"})
        facts = {"facts": [{"text": "Works nights.", "message": 1, "replaces": []}]}
        with patch("agents.runs.memories.reflecting.PROMPT", script({"text": json.dumps(facts)})):
            self.author.api("POST", f"/conversations/{run['conversation']}/reflect", {})
            work_off_jobs()

    def edited_conversation(self):
        conversation = self.door.run(self.author, "coach", "Waht is due?")["conversation"]
        asked, _ = self.author.listed(f"/conversations/{conversation}/messages", "id")
        edit = {"conversation": conversation, "edit": asked, "input": "What is due?"}
        self.edited = self.author.api("POST", "/runs", edit)["conversation"]
        work_off_jobs()

    def catalog(self):
        admin, author = self.admin, self.author

        def ask(operation, **arguments):
            answer = author.api("POST", f"/sources/ops/{operation}", arguments)
            assert "errors" not in answer, answer
            return answer

        source = open_kitchen(admin)
        assert upload(admin, "/sources/ops/datasets/waste/rows", WASTE).status_code == 201
        upload_notes(admin, source, ("1", "The fridge is warm", "soho"), ("2", "A leak", "leeds"))
        grant(admin, source, author, ["london", "north"])
        grant(admin, source, self.member, ["london"])
        self.world.edit("coach", catalog=[{"source": "ops", "capabilities": ["inventory"]}])
        self.receipt = ask("run_query", query=WEEKLY, anchor=ANCHOR)["executionReceipt"]
        cited = {"evidence": [{"executionReceipt": self.receipt}], "limitations": ["One month"]}
        records = [claim("fridge", **cited), claim("roof", "The roof leaks", venueId="leeds")]
        self.write = {"dataset": "memory", "records": records, "idempotencyKey": "first"}
        self.watermark = ask("put_records", **self.write)["writeReceipt"]["watermark"]
        put(self.member, claim("roof", "Tiles are loose"))  # an id that it cannot see is free
        ask("materialize_dataset", name="weekly", fromReceipt=self.receipt)
        bars = {"type": "bar", "x": "week", "y": ["wasted"]}
        ask("save_chart", artifact={"name": "Waste", "dataset": "weekly", "presentation": bars})
        shared = {"dataset": "weekly", "artifacts": ["Waste"], "audience": {"team": "meridian"}}
        proposal = ask("propose_publication", **shared)["proposal"]
        author.api("POST", f"/publications/{proposal}/approve")

    def workflows(self):
        author = self.author
        add = {"id": "add", "tool": "sums.add", "input": {"a": 1, "b": 2}}
        author.api("PUT", "/workflows/sum", {"steps": [add]})
        author.api("POST", "/webhooks", {"name": "hook", "workflow": "sum"})
        nightly = {"cron": "0 3 * * *", "timezone": "Europe/London", "workflow": "sum"}
        author.api("POST", "/schedules", {"name": "nightly", **nightly})
        author.api("POST", "/schedules/nightly/run")
        work_off_jobs()
        # Or a restored installation would call servers that have long gone.
        author.api("PATCH", "/schedules/nightly", {"enabled": False})

    def evals(self):
        admin = self.admin
        admin.api("POST", "/suites", {"name": "basics", "agent": "coach"})
        case = {"input": script({"text": "Four bar."}), "expected": {"answer": "Four bar."}}
        admin.api("POST", "/suites/basics/cases", [case])
        admin.api("PUT", "/agents/coach/gate", {"suite": "basics", "min_score": 0.5})
        self.eval_run = admin.api("POST", "/suites/basics/runs", {})["id"]

    def spending(self):
        whose = {"agent": "coach"}
        self.admin.api("POST", "/budgets", {"limit_usd": "5", "period": "month", **whose})
        self.admin.api("POST", "/rate-limits", {"requests_per_minute": 90, **whose})

    def past_usage(self):
        coach = Agent.objects.get(name="coach")
        ran(person=self.author, agent=coach, days_ago=2)
        with patch("agentconsole.overview.shares.MIN_TALLIES", 1):  # so that it has subtotals
            tally_past_days()
            work_off_jobs()

    def leave_work_waiting(self):
        self.admin.api("PUT", "/workflows/asks", {"steps": [{"id": "ask", "approval": "Go on?"}]})
        self.admin.api("POST", "/workflows/asks/runs", {})
        work_off_jobs()
        for fact in ("approved", "waiting"):
            turn = script(call("remember", fact=fact), {"text": "Done."})
            self.door.run(self.member, "desk", turn)
            if fact == "approved":  # which leaves a job in the queue
                [approval] = self.member.listed("/approvals", "id")
                self.admin.api("POST", f"/approvals/{approval}/approve")
