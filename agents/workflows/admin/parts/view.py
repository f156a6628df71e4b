"""Takes the editor's text, and answers with a form, or with the text as the form changed it."""

from itertools import count
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.text import normalize_newlines
from django.views.decorators.http import require_POST

from agents.workflows.admin.parts.forms import PartForm, heading_form, needs_of, step_form
from agents.workflows.admin.parts.rewriting import rewritten
from agents.workflows.admin.parts.suggestions import suggestions_for
from agents.workflows.document.reading import read_draft
from agents.workflows.kinds import step_kinds
from core.console import caller_of
from core.errors import AppError, Invalid
from core.parsing import parse_yaml
from providers.messages import Json

TEMPLATE = "workflows/editor/part.html"


@require_POST
def edit_part(request: HttpRequest) -> HttpResponse:
    """`?step=` names a step, and `?kind=` adds one. With neither, it is the heading and result."""
    source = normalize_newlines(request.POST.get("source", ""))
    data = request.POST if "apply" in request.POST else None
    try:
        document = _readable(source)
        if not request.GET.keys() & {"step", "kind"}:
            form = heading_form(data, document)
            if form.is_valid():
                return JsonResponse({"source": rewritten(source, form.edited())})
            return _show(request, form, title="Name and result")
        steps = document.get("steps") or []
        step, kind = _chosen(request, steps)
        form = step_form(data, step, step_kinds()[kind], [s["id"] for s in steps if s is not step])
        if "remove" in request.POST or form.is_valid():
            steps = _replacing(steps, step, form.edited() if form.is_valid() else None)
            return JsonResponse({"source": rewritten(source, document | {"steps": steps})})
        return _show(request, form, title=f"Step: {kind}", may_remove="step" in request.GET)
    except AppError as error:
        return render(request, TEMPLATE, {"title": "Mend the document", "problem": error.message})


def _readable(source: str) -> Json:
    try:
        document = parse_yaml(source.encode()) if source.strip() else {}
    except Invalid as error:
        raise Invalid(error.message.replace("The body", "The document")) from error
    steps = document.get("steps") or [] if isinstance(document, dict) else None
    if not (isinstance(steps, list) and all(map(_has_an_id, steps))):
        raise Invalid("It must have a list of steps, each with an id.")
    read_draft(document)  # refuses one that is too large
    return dict(document)


def _has_an_id(step: Any) -> bool:
    return isinstance(step, dict) and isinstance(step.get("id"), str)


def _chosen(request: HttpRequest, steps: list[Json]) -> tuple[Json, str]:
    """A new step follows the last."""
    ids = [step["id"] for step in steps]
    if (kind := request.GET.get("kind", "")) in step_kinds():
        free = next(id for n in count(len(ids) + 1) if (id := f"step{n}") not in ids)
        return {"id": free} | ({"needs": ids[-1:]} if ids else {}), kind
    step = next((step for step in steps if step["id"] == request.GET.get("step")), {})
    if not (kinds := [key for key in step if key in step_kinds()]):
        raise Invalid(f"Say what this step does, with one of: {', '.join(step_kinds())}.")
    return step, kinds[0]


def _replacing(steps: list[Json], old: Json, new: Json | None) -> list[Json]:
    """Steps that came after the old one follow its new name or, if it is gone, what it followed."""
    if new and not any(step is old for step in steps):
        return [*steps, new]

    def mended(step: Json) -> Json:
        heirs = [new["id"]] if new else needs_of(old)
        needs = [id for need in needs_of(step) for id in (heirs if need == old["id"] else [need])]
        return step if needs == needs_of(step) else step | {"needs": list(dict.fromkeys(needs))}

    return list(filter(None, (new if step is old else mended(step) for step in steps)))


def _show(request: HttpRequest, form: PartForm, **context: Any) -> HttpResponse:
    suggested = {}
    for name, field in form.fields.items():
        if (names := suggestions_for(name, caller_of(request))) is not None:
            field.widget = forms.TextInput({"list": f"names-of-{name}", "autocomplete": "off"})
            suggested[name] = names
    return render(request, TEMPLATE, {"form": form, "suggested": suggested, **context})
