"""The notice that a suite regressed."""

from django.db.models import Q
from django.urls import reverse

from agents.models import Revision
from core.accounts.models import User
from core.jobs.schedules.models import Firing
from core.notices.sending import Link, News
from evals.models import EvalRun, Suite
from evals.results.comparing import Comparison, Finding

CASES_NAMED = 10

_ON_THE_WHOLE = {
    Finding.WORSE: "Over the whole suite, the fall is more than noise.",
    Finding.MIXED: "Over the whole suite, one score fell and another rose.",
    Finding.BETTER: "Over the whole suite, the scores rose all the same.",
    Finding.NOISE: "Over the whole suite, the difference is within noise.",
    Finding.TOO_FEW: "The suite has too few cases to tell this from noise.",
}


def recipients_of(eval_run: EvalRun) -> list[int]:
    """Those concerned who may open the suite, since the notice quotes its cases."""
    concerned = User.objects.filter(
        Q(id__in=[eval_run.started_by_id, eval_run.suite.owner_id])
        | Q(username=_revision_of(eval_run).author)
    )
    suite = Suite.objects.filter(id=eval_run.suite_id)
    return [person.id for person in concerned if suite.visible_to(person.caller).exists()]


def count_of_regressions(comparison: Comparison) -> str:
    count = len(comparison.regressions)
    return "1 case no longer passes" if count == 1 else f"{count:,} cases no longer pass"


def news_of(firing: Firing, comparison: Comparison) -> News:
    before, after, regressions = comparison.before, comparison.after, comparison.regressions
    revision = _revision_of(after)
    compared = f"{reverse('admin:evals_evalrun_compare', args=[after.id])}?before={before.id}"
    history = reverse("admin:agents_agent_history", args=[after.agent_id])
    if before.revision != after.revision:
        history += f"?from={before.revision}&to={after.revision}"
    cases = [
        Link(f"Case: {pair}", f"{compared}#case-{pair.result.id}")
        for pair in regressions[:CASES_NAMED]
    ]
    return News(
        type="suite.regressed",
        key=f"suite.regressed:{after.id}",
        title=f"The suite {after.suite} regressed: {count_of_regressions(comparison)}",
        body=f"{_what_ran(before, revision)}\n\n{_ON_THE_WHOLE[comparison.verdict]}",
        links=[
            Link("Compare the two runs", compared),
            Link(f"Revision {after.revision} of {after.agent}", history),
            *cases,
        ],
        data={
            "schedule": firing.schedule.name,
            "suite": after.suite.name,
            "agent": after.agent.name,
            "revision": after.revision,
            "earlier_revision": before.revision,
            "author": revision.author or None,
            "before": before.id,
            "after": after.id,
            "cases": [pair.result.case_id for pair in regressions],
        },
    )


def _revision_of(eval_run: EvalRun) -> Revision:
    return eval_run.agent.revisions.defer("spec").get(number=eval_run.revision)


def _what_ran(before: EvalRun, revision: Revision) -> str:
    said = f"Callers of {revision.agent} get revision {revision.number}, made "
    said += f"by {revision.author}" if revision.author else "with plain SQL"
    publication = revision.agent.publications.filter(revision=revision.number).first()
    if publication and publication.author:
        said += f" and published by {publication.author}"
    if before.revision == revision.number:
        return (
            f"{said}. The same revision passed last time, so look at what is outside it: "
            "its model, tools, documents or sub-agents, or the judge."
        )
    quoted = revision.reason.removesuffix(".")
    reason = f" The reason given was “{quoted}”." if quoted else ""
    return f"{said}.{reason} The run before tried revision {before.revision}."
