"""Who can get the files that lie in a folder."""

from functools import cache

from django.db.models import Q

from agentconsole.access.answers import AccessAnswer, Everyone, Reason, Ways
from agentconsole.access.holders import revisions_with, through_agents
from agentconsole.access.sharing import ADMIN
from agentconsole.access.workflows import Flow, through_workflows
from agents.workflows.steps.readers import editors_of_workflow
from core.accounts.caller import Caller
from knowledge.models import Folder, reach_of
from knowledge.scopes import ROOT, clean_scope, covers, lineage, prefix_below


def who_reaches_folder(typed: str) -> AccessAnswer:
    path, everyone = clean_scope(typed, "folder"), Everyone()
    closed = Folder.objects.filter(path__in=lineage(path), is_closed=True)
    notes = [
        Reason("closed", f"{folder} is closed to all but {' and '.join(_readers_of(folder))}.")
        for folder in closed.prefetch_related("readers")
    ]
    return everyone.answer(f"the folder {path}", _ways(everyone, path, bool(notes)), notes)


def _readers_of(folder: Folder) -> list[str]:
    return ["admins", *(f"the people of {each}" for each in folder.readers.all())]


def _ways(everyone: Everyone, path: str, is_closed: bool) -> Ways:
    @cache
    def is_open_to_such(role: str, organization_ids: frozenset[int]) -> bool:
        return path in reach_of(Caller(0, "", role, organization_ids))

    def may_read(person: Caller) -> bool:
        return not is_closed or is_open_to_such(person.role, person.organization_ids)

    def searches_it(flow: Flow) -> bool:
        searched = (step.own.get("scopes", [ROOT]) for step in flow.steps("search"))
        return any(covers(map(clean_scope, scopes), path) for scopes in searched)

    def all_may_read(flow: Flow) -> bool:
        return all(map(may_read, [flow.author, *editors_of_workflow(flow.workflow)]))

    readers = list(filter(may_read, everyone.callers))
    why = "among its readers" if is_closed else "and it is open"
    author = Reason("author", f"Is an author, {why}.")
    yield from ((each, ADMIN if each.is_admin else author) for each in readers if each.is_staff)
    above = Q(spec__scopes__has_any_keys=[*lineage(path), *map(prefix_below, lineage(path))])
    agents = [
        agent
        for agent, is_served, (scopes, mode) in revisions_with(above, "scopes", "retrieval__mode")
        if is_served and mode != "off" and covers(scopes, path)
        if may_read(everyone.by_id[agent.owner_id])
    ]
    yield from through_agents(readers, agents, "agent", "May use the agent {}, which reads it.")
    yield from through_workflows(readers, lambda flow: searches_it(flow) and all_may_read(flow))
