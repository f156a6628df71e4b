"""Suites and cases as lists show them."""

import json
from typing import Any

from django.db.models import Count, JSONField, OuterRef, Q, Subquery, TextField, Value
from django.db.models.expressions import Func
from django.db.models.functions import Coalesce, JSONObject

from core.text import storable
from evals.models import Case, EvalRun, EvalStatus


def with_case_count(suites: Any) -> Any:
    cases = Case.objects.filter(suite=OuterRef("id")).order_by().values("suite")
    return suites.annotate(
        case_count=Coalesce(Subquery(cases.annotate(n=Count("*")).values("n")), 0)
    )


def with_latest_run(suites: Any) -> Any:
    """Adds `latest`: the newest finished run of every case on the agent's own model, or None."""
    runs = EvalRun.objects.filter(
        suite=OuterRef("id"), status=EvalStatus.FINISHED, only_cases=None, model=""
    )
    summary = runs.values(summary=JSONObject(id="id", revision="revision", scores="scores"))
    return suites.annotate(latest=Subquery(summary[:1], output_field=JSONField()))


def matching(cases: Any, search: str) -> Any:
    """Those with `search` in their name or in any of their texts, in any letter case."""
    if not (search := storable(search).strip()):
        return cases
    columns = ("input", "expected", "metadata")
    texts = {f"{column}_text": _strings_in(column) for column in columns}
    as_stored = json.dumps(search, ensure_ascii=False)[1:-1]
    wanted = Q(name__icontains=search)
    for alias in texts:
        wanted |= Q((f"{alias}__icontains", as_stored))
    return cases.alias(**texts).filter(wanted)


def _strings_in(column: str) -> Func:
    """Without the keys, or "answer" would match every case that has one."""
    path = Value('strict $.** ? (@.type() == "string" || @.type() == "number")')
    template = "jsonb_path_query_array(%(expressions)s)::text"
    return Func(column, path, template=template, output_field=TextField())
