"""A suite's latest scores, in one line."""

from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from evals.shapes import SCORES


def page_of_eval_run(id: int) -> str:
    return f"/admin/evals/evalrun/{id}/change/"


def latest_scores(latest: dict[str, Any] | None) -> SafeString:
    """`latest` is as `with_latest_run` gives it."""
    context: dict[str, Any] = {}
    if latest:
        summaries = ((name, latest["scores"].get(name) or {}) for name in SCORES)
        shown = [_shown(name, **each) for name, each in summaries if _was_asked(each)]
        context = {"url": page_of_eval_run(latest["id"]), "latest": latest, "scores": shown}
    return render_to_string("evals/suites/scores.html", context)


def _was_asked(summary: dict[str, Any]) -> bool:
    return bool(summary.get("scored") or summary.get("unscored"))


def _shown(name: str, mean: float | None, unscored: int, **_: Any) -> tuple[str, str]:
    """Its text and its tone. Only a perfect score reads as 100%."""
    if mean is None:
        return f"{name} unscored", "warn"
    text = f"{name} {mean if mean == 1 else min(mean, 0.99):.0%}"
    if unscored:
        return f"{text}, {unscored:,} unscored", "warn"
    return text, "good" if mean == 1 else "plain"
