from core.accounts.signin import links
from core.jobs import RunningJob, job_kind


@job_kind("mail_password_reset")
def mail_password_reset(job: RunningJob, username: str) -> None:
    """The link is made here, so that the job's arguments hold no secret."""
    if person := links.people_to_remind(username).filter(username=username).first():
        links.remind(person)
