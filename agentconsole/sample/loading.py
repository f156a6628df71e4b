"""Adds what is missing of the sample, and leaves alone whatever already has one of its names."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.core.files import File
from django.db.models import Q

from agentconsole.sample import FOLDER, SAMPLES
from agentconsole.sample.parts import ADDRESS
from agentconsole.sample.restaurants import add_restaurants
from agents.models import Agent, Skill
from agents.services.pushes import push_documents
from agents.skill_files.bundles import read_folder
from agents.skill_files.transfer import import_skills
from agents.workflows.models import Workflow
from agents.workflows.services import save_workflow
from core.accounts.caller import Caller
from core.errors import Conflict
from core.jobs.schedules.models import Schedule
from core.jobs.schedules.services import save_schedule
from core.parsing import parse_yaml
from core.writes import configuring
from evals.documents.pushes import push_suites
from evals.models import Suite
from knowledge.catalog.models import Source
from knowledge.models import Document
from knowledge.services import upload
from knowledge.state.models import Namespace
from providers.models import LanguageModel, ModelKind
from providers.tools.models import Server
from providers.tools.services import save_server

DESK = "sample-parts-desk"
SERVER = "sample-parts"
REPORT = "sample-stock-report"
# Each folder of documents, with the labels that its files get.
FOLDERS = {"specs": ("", ""), "invoices": ("sample", "invoice")}


def load_sample(caller: Caller, model: str | None = None) -> list[str]:
    """All or nothing. Returns what was added. `model` is provider:api_name."""
    caller.require_admin("load the sample")
    with configuring(caller, "Loaded the sample"):
        chosen = model or str(_usual_model(caller))
        return [
            *_add_server(caller),
            *_add_skills(caller),
            *add_restaurants(caller),
            *_add_agents(caller, chosen),
            *_add_documents(caller),
            *_add_suites(caller),
            *_add_nightly_report(caller),
        ]


def _usual_model(caller: Caller) -> LanguageModel:
    models = LanguageModel.objects.visible_to(caller).filter(kind=ModelKind.CHAT, enabled=True)
    defaults = Agent.objects.filter(is_default=True).values("config__model")
    if model := models.filter(id__in=defaults).first() or models.order_by("id").first():
        return model
    raise Conflict(
        "The sample needs a chat model. Connect one on the console's first page, or under "
        "Providers, and load the sample again.",
        code="no_model",
    )


def _add_server(caller: Caller) -> Iterator[str]:
    server = Server.objects.visible_to(caller).filter(name=SERVER).first()
    if server is None:
        save_server(caller, Server(name=SERVER, url=ADDRESS))
        yield f"server {SERVER}"
    elif server.url != ADDRESS and not Agent.objects.filter(name=DESK).exists():
        # A fictional desk must never be given somebody's real tools.
        raise Conflict(f"Another server is named {SERVER}. Rename it first.", code="name_taken")


def _add_skills(caller: Caller) -> Iterator[str]:
    stored = Skill.objects.visible_to(caller)
    for bundle in map(read_folder, sorted(SAMPLES.glob("*/skills"))):
        new = {at: s for at, s in bundle.skills.items() if not stored.filter(name=s.name).exists()}
        imported = import_skills(caller, replace(bundle, skills=new), visibility="public")
        yield from (f"skill {name}" for name in imported.created)


def _add_agents(caller: Caller, model: str) -> Iterator[str]:
    new = []
    for path in sorted(SAMPLES.glob("*/agents/*.yaml")):
        document = parse_yaml(path.read_bytes()) | {"model": model}
        in_its_place = Q(name=document["name"])
        if pair := document.get("extracts"):
            in_its_place |= Q(
                extracts_origin=pair["origin"], extracts_doctype=pair["doctype"], archived_at=None
            )
        if (
            not _uses_what_is_foreign(caller, document)
            and not Agent.objects.filter(in_its_place).exists()
        ):
            new.append(document)
    yield from (f"agent {pushed.name}, on {model}" for pushed in push_documents(caller, new, {}))


def _uses_what_is_foreign(caller: Caller, document: dict[str, Any]) -> bool:
    """A fictional agent must not be given somebody's real tables, data or agents."""
    named: list[tuple[Any, list[str]]] = [
        (Namespace, [document.get("state", {}).get("namespace")]),
        (Source, [bound["source"] for bound in document.get("catalog", [])]),
        (Agent, document.get("sub_agents", [])),
    ]
    others = (kind.objects.exclude(owner=caller.user_id).filter(name__in=n) for kind, n in named)
    return any(rows.exists() for rows in others)


def _is_own_desk(name: str) -> bool:
    """And not somebody's agent that has its name."""
    desks = Agent.objects.filter(archived_at=None, tool_bindings__server__url=ADDRESS)
    return desks.filter(name=name).exists()


def _add_suites(caller: Caller) -> Iterator[str]:
    for path in sorted((FOLDER / "suites").glob("*.yaml")):
        document = parse_yaml(path.read_bytes())
        is_taken = Suite.objects.filter(name=document["suite"]).exists()
        if not is_taken and _is_own_desk(document["agent"]):
            yield from (f"suite {pushed.name}" for pushed in push_suites(caller, [document], {}))


def _add_nightly_report(caller: Caller) -> Iterator[str]:
    has_tools = Server.objects.visible_to(caller).filter(name=SERVER, url=ADDRESS).exists()
    if Workflow.objects.filter(name=REPORT).exists() or not (has_tools and _is_own_desk(DESK)):
        return
    document = parse_yaml((FOLDER / "workflows" / f"{REPORT}.workflow.yaml").read_bytes())
    workflow, _ = save_workflow(caller, REPORT, document)
    yield f"workflow {REPORT}"
    if not Schedule.objects.filter(name=(name := f"{REPORT}-nightly")).exists():
        schedule = Schedule(
            name=name,
            subject_kind="workflow",
            subject_id=workflow.id,
            cron="0 2 * * *",
            timezone=caller.profile.timezone or "UTC",
            enabled=False,  # or a sample that was forgotten would pay for a model call each night
        )
        save_schedule(caller, schedule)
        yield f"schedule {name}, switched off"


def _add_documents(caller: Caller) -> Iterator[str]:
    for folder, (origin, doctype) in FOLDERS.items():
        for path in sorted((FOLDER / "documents" / folder).glob("*.md")):
            place: dict[str, Any] = {"scope": f"/sample/{folder}", "source": path.name}
            if not Document.objects.visible_to(caller).filter(**place).exists():
                with path.open("rb") as file:
                    upload(caller, **place, file=File(file), origin=origin, doctype=doctype)
                yield f"document {place['scope']}/{path.name}"
