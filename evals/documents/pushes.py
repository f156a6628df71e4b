"""Saves suites' documents, without overwriting what was edited elsewhere, as for agents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from agents.models import Agent
from agents.services.pushes import MAX_BASES, blaming
from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.errors import Conflict, Invalid
from core.parsing import parse_as
from core.writes import configuring
from evals.documents.document import SuiteDocument, document_of, fingerprint, origin_of, tag_of
from evals.models import Suite, SuitePushRecord
from evals.shapes import CaseShape
from evals.suites import services
from providers.messages import Json

_REFERENCES: dict[str, Any] = {"agent": Agent, "judge": Agent, "organization": Organization}


@dataclass(frozen=True)
class SuiteDifference:
    suite: str
    key: str
    stored: Any
    sent: Any


@dataclass(frozen=True)
class PushedSuite:
    name: str
    outcome: Literal["created", "changed", "unchanged"]
    differences: list[SuiteDifference]


class SuiteConflict(Conflict):
    code = "edit_conflict"

    def __init__(self, differences: Sequence[SuiteDifference]) -> None:
        names = ", ".join(dict.fromkeys(f"“{each.suite}”" for each in differences))
        problem = f"This would overwrite edits made to the suite {names} outside a push."
        super().__init__(f"{problem} Nothing was saved. Pull first, or force it.")
        self.differences = differences

    def as_json(self) -> Json:
        return super().as_json() | {"differences": [vars(each) for each in self.differences]}


def push_suites(
    caller: Caller, documents: Sequence[Any], bases: Mapping[str, str], *, force: bool = False
) -> list[PushedSuite]:
    """Saves all of them or none. An error's field starts with `suites[N]`."""
    caller.require_staff("push suites")
    pushed: dict[str, PushedSuite] = {}
    lost: list[SuiteDifference] = []
    with configuring(caller):
        for index, value in enumerate(documents):
            with blaming(f"suites[{index}]"):
                document = _parse(value)
                if (name := document.suite) in pushed:
                    raise Invalid(f"Another document is also named “{name}”.", field="suite")
                pushed[name], overwritten = _push(caller, document, bases.get(name))
                lost += overwritten
        if lost and not force:
            raise SuiteConflict(lost)
    return list(pushed.values())


def _parse(value: Any) -> SuiteDocument:
    if isinstance(value, dict):
        value = {key: each for key, each in value.items() if key != "$comment"}
    return parse_as(SuiteDocument, value)


def _push(
    caller: Caller, document: SuiteDocument, base: str | None
) -> tuple[PushedSuite, list[SuiteDifference]]:
    """What changed, and which of that had been edited elsewhere."""
    name = document.suite
    suite = Suite.objects.visible_to(caller).filter(name=name).first() or Suite(name=name)
    before = document_of(suite) if suite.pk else {}
    _save(caller, suite, document)
    suite.refresh_from_db()
    after = document_of(suite)
    differences = [
        SuiteDifference(name, key, before.get(key), sent)
        for key, sent in after.items()
        if fingerprint(before.get(key)) != fingerprint(sent)
    ]

    record = SuitePushRecord.objects.filter(suite=suite).first() or SuitePushRecord(suite=suite)
    edited = {key for key in before if record.fingerprints.get(key) != fingerprint(before[key])}
    is_behind = bool(base and base.startswith(f"{origin_of(suite)}-") and base not in record.bases)
    is_current = not before or base == tag_of(suite, before)
    lost = [] if is_current else [d for d in differences if is_behind or d.key in edited]

    # An edit to a key that the document leaves out is still an edit for the next push. Once a
    # push has taken one in, files that were pulled before it are behind.
    left_out = edited - document.model_fields_set
    record.fingerprints |= {key: fingerprint(after[key]) for key in after.keys() - left_out}
    older = record.bases if edited == left_out else []
    record.bases = [*dict.fromkeys(filter(None, [tag_of(suite, after), base, *older]))]
    del record.bases[MAX_BASES:]
    record.save()
    if not before:
        return PushedSuite(name, "created", differences), lost
    return PushedSuite(name, "changed" if differences else "unchanged", differences), lost


def _save(caller: Caller, suite: Suite, document: SuiteDocument) -> None:
    for key, value in document.model_dump(exclude_unset=True, exclude={"suite", "cases"}).items():
        setattr(suite, key, _named(caller, key, value) if key in _REFERENCES else value)
    services.save_suite(caller, suite)
    if "cases" not in document.model_fields_set:
        return
    followed = suite.cases.exclude(external_id="") if suite.dataset else []
    try:
        cases = _parse_cases(document.cases) + [case.shape for case in followed]
        services.replace_cases(caller, suite, cases)
    except Invalid as error:
        raise Invalid(error.reason, field=f"cases{error.field or ''}") from None


def _parse_cases(written: Sequence[Any]) -> list[CaseShape]:
    services.require_room(len(written))
    cases = []
    for at, each in enumerate(written):
        with services.naming_position(at):
            cases.append(services.parse_case(each))
    return cases


def _named(caller: Caller, key: str, name: str | None) -> Any:
    if name is None:
        return None
    if row := _REFERENCES[key].objects.visible_to(caller).filter(name=name).first():
        return row
    raise Invalid(f"There is none with the name “{name}”.", field=key)
