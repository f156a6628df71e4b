"""What beat starts, and how many seconds apart."""

CELERY_BEAT_SCHEDULER = "core.jobs.beat:Chores"
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": seconds}
    for task, seconds in {
        "agentconsole.overview.tasks.tally_past_days": 900,
        "agents.extractors.tasks.finish_waiting_extractions": 5,
        "agents.runs.tasks.expire_approvals": 10,
        "agents.runs.tasks.forget_old_words": 3600,
        "agents.runs.tasks.interrupt_abandoned_runs": 10,
        "agents.runs.tasks.report_ended_runs": 2,
        "agents.spending.tasks.advance_tallies": 30,
        "agents.spending.tasks.settle_abandoned_calls": 10,
        "agents.workflows.tasks.sweep_attempts": 2,
        "agents.workflows.tasks.prune_old_runs": 3600,
        "knowledge.tasks.sweep_retired_versions": 300,
        "knowledge.catalog.log.tasks.forget_old_results": 3600,
        "knowledge.search.tasks.tend_index": 120,
        "knowledge.catalog.retrieval.tasks.resume_embedding": 120,
        "knowledge.state.tasks.end_overdue_sessions": 2,
        "knowledge.state.tasks.forget_ended_calls": 600,
        "core.accounts.tasks.forget_expired_sign_ins": 3600,
        "core.jobs.tasks.sweep": 2,
        "core.jobs.tasks.prune": 3600,
        "core.jobs.schedules.tasks.tick": 2,
        "core.jobs.schedules.tasks.forget_old_firings": 3600,
        "core.notices.tasks.forget_old_notices": 3600,
    }.items()
}
