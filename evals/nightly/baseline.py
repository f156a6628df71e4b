"""Which earlier run a scheduled one is held against."""

from django.db.models import TextField
from django.db.models.functions import Cast

from core.jobs.schedules.models import Firing, FiringStatus
from evals.models import EvalRun, EvalStatus


def baseline_of(firing: Firing, eval_run: EvalRun) -> EvalRun | None:
    """The schedule's last good one, so that no run by hand in between can hide a regression."""
    earlier = EvalRun.objects.alias(work_id=Cast("id", TextField())).filter(
        suite=eval_run.suite_id,
        agent=eval_run.agent_id,
        status=EvalStatus.FINISHED,
        id__lt=eval_run.id,
    )
    started = firing.schedule.firings.filter(subject_kind=firing.subject_kind).values("work_id")
    scheduled = earlier.filter(work_id__in=started.filter(status=FiringStatus.SUCCEEDED))
    others = earlier.exclude(work_id__in=started)
    whole = others.filter(only_cases=None, model="", revision__lte=eval_run.revision)
    return scheduled.first() or whole.first()
