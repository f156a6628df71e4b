"""The notices that schedules send."""

from django.db.models import Max

from core.accounts.caller import Caller
from core.errors import AppError
from core.jobs.schedules.models import Firing, FiringStatus, Schedule
from core.notices.sending import Link, News, admin_ids, send_notice


def tell_of_failure(firing: Firing, error: AppError) -> None:
    """Once a day for each cause, unless it has succeeded in between."""
    schedule = firing.schedule
    successes = schedule.firings.filter(status=FiringStatus.SUCCEEDED)
    since = successes.aggregate(latest=Max("id"))["latest"]
    links = [_link_to(schedule)]
    if firing.work_id:
        links.insert(0, Link(f"The {firing.kind.work_name}", firing.work_page))
    news = News(
        type="schedule.failed",
        key=f"schedule.failed:{schedule.id}:{error.code}:{since}:{firing.created_at:%F}",
        title=f"The schedule {schedule} could not run",
        body=error.message,
        links=links,
        data={"schedule": schedule.name, "firing": firing.id, "error": firing.error},
    )
    send_notice([firing.ran_as_id or schedule.owner_id], news)


def tell_of_overlap(firing: Firing) -> None:
    """Once a day."""
    schedule = firing.schedule
    news = News(
        type="schedule.skipped",
        key=f"schedule.skipped:{schedule.id}:{firing.created_at:%F}",
        title=f"The schedule {schedule} skipped a run",
        body=f"{firing.note} Runs of one schedule never overlap.",
        links=[_link_to(schedule)],
        data={"schedule": schedule.name, "firing": firing.id},
    )
    send_notice([schedule.owner_id], news)


def tell_of_stop(firing: Firing, error: AppError) -> None:
    """The admins too, since its owner may be unable to mend it."""
    schedule = firing.schedule
    news = News(
        type="schedule.disabled",
        key=f"schedule.disabled:{firing.id}",
        title=f"The schedule {schedule} is switched off",
        body=error.message,
        links=[_link_to(schedule)],
        data={"schedule": schedule.name, "firing": firing.id, "error": firing.error},
    )
    send_notice([schedule.owner_id, *admin_ids()], news)


def tell_of_leaving(schedule: Schedule, when: str) -> None:
    news = News(
        type="schedule.disabled",
        key=f"schedule.disabled:{schedule.id}:{when}",
        title=f"The schedule {schedule} is switched off",
        body=f"It ran as {schedule.owner}, who has been deactivated. Give it another owner.",
        links=[_link_to(schedule)],
        data={"schedule": schedule.name, "firing": None, "error": None},
    )
    send_notice(admin_ids(), news)


def tell_of_takeover(before: Schedule, caller: Caller, when: str) -> None:
    news = News(
        type="schedule.taken_over",
        key=f"schedule.taken_over:{before.id}:{when}",
        title=f"The schedule {before} now runs as {caller.username}",
        body=f"{caller.username} changed what it runs or when, and so became its owner.",
        links=[_link_to(before)],
        data={"schedule": before.name, "owner": caller.username},
    )
    send_notice([before.owner_id], news)


def _link_to(schedule: Schedule) -> Link:
    return Link("The schedule and its history", schedule.get_absolute_url())
