"""What the lists of cases on a run's page and on a comparison have in common."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Q, TextField
from django.db.models.functions import Cast
from django.http import HttpRequest

from agents.runs.models import Run
from core.accounts.caller import Caller
from core.console.cells import Tone
from core.text import storable
from evals.models import CaseResult, EvalRun, Trial

PER_PAGE = 25


@dataclass(frozen=True, slots=True)
class Kind:
    """A way in which a case came out."""

    title: str
    tone: Tone = "plain"


def matching(request: HttpRequest, *eval_runs: EvalRun) -> set[int] | None:
    """The ids of the results that have the words searched for. None if there are none to find.

    Answers are not searched, or one that is withheld could be read a word at a time.
    """
    if not (words := storable(request.GET.get("q", "")).strip()):
        return None
    results = CaseResult.objects.filter(eval_run__in=eval_runs)
    has_them = Q(name__icontains=words) | Q(asked__icontains=words)
    has_them |= Q(expected__answer__icontains=words)
    found = results.alias(asked=Cast("input", TextField())).filter(has_them)
    return set(found.values_list("id", flat=True))


def listing(
    request: HttpRequest, kinds: Mapping[Any, Kind], rows: Sequence[tuple[str, Any]]
) -> dict[str, Any]:
    """The tabs, and a page of the rows under the chosen one. Each row comes after its kind."""
    counts = Counter(kind for kind, _ in rows)
    chosen = request.GET["show"] if request.GET.get("show") in kinds else ""
    tabs = [("", "All", len(rows))]
    tabs += [
        (key, k.title, counts[key]) for key, k in kinds.items() if counts[key] or key == chosen
    ]
    shown = [row for kind, row in rows if chosen in ("", kind)]
    page = Paginator(shown, PER_PAGE).get_page(request.GET.get("page"))
    return {"tabs": tabs, "chosen": chosen, "page": page}


def openable_runs(reader: Caller, trials: Iterable[Trial | None]) -> set[UUID]:
    ids = [id for trial in trials if trial for id in (trial.run_id, trial.judge_run_id) if id]
    return set(Run.objects.visible_to(reader).filter(id__in=ids).values_list("id", flat=True))
