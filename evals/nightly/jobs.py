from core.jobs import RunningJob, job_kind
from core.jobs.schedules.models import Firing
from core.notices.sending import send_notice
from evals.models import EvalRun
from evals.nightly.baseline import baseline_of
from evals.nightly.telling import count_of_regressions, news_of, recipients_of
from evals.results.comparing import compare


@job_kind("look_for_regressions")
def look_for_regressions(job: RunningJob, firing_id: int) -> None:
    firing = Firing.objects.filter(id=firing_id).first()
    if not firing or not (after := EvalRun.objects.filter(id=int(firing.work_id)).first()):
        return
    before = baseline_of(firing, after)
    if before and (comparison := compare(before, after)).regressions:
        note = f"{count_of_regressions(comparison)}. {firing.note}".strip()
        with job.committing():
            if send_notice(recipients_of(after), news_of(firing, comparison)):
                Firing.objects.filter(id=firing_id).update(note=note)
