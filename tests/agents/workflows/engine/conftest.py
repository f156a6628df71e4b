"""A kind of step that does whatever a test says, so that the engine is tested by itself."""

from datetime import timedelta
from itertools import count

import pytest
from django.db.models.functions import Now

from agents.workflows.engine.starting import start_run
from agents.workflows.kinds import Keys, StepKind, step_kinds
from agents.workflows.services import save_workflow
from core.jobs.attempts import attempt_next
from core.jobs.models import Job
from core.jobs.sweeping import take_back_abandoned


class Killed(BaseException):
    """Nothing catches it, so the job is left as a dead worker leaves it."""


class ProbeKeys(Keys):
    probe: str


class Probe(StepKind):
    """`probe: NAME` calls `does[NAME](step)`, or else answers with its input."""

    name = "probe"
    keys = ProbeKeys

    def __init__(self):
        self.does, self.calls, self.abandoned = {}, [], []

    def run(self, keys, step):
        self.calls.append(str(step.row))
        return self.does[keys.probe](step) if keys.probe in self.does else step.input

    def ready(self, waiting):
        return waiting.filter(started__is_ready=True)

    def abandon(self, attempt):
        self.abandoned.append(attempt.started)


class Flows:
    Killed = Killed

    def __init__(self, author, run_jobs):
        self.author, self.run_jobs, self._numbers = author, run_jobs, count(1)

    def save(self, *steps, name=None, **keys):
        """A step of no other kind is a probe named by its id."""
        steps = [step if "wait" in step else {"probe": step["id"], **step} for step in steps]
        name = name or f"flow{next(self._numbers)}"
        return save_workflow(self.author.caller, name, {"steps": steps, **keys})[0]

    def start(self, *steps, input=None, **keys):
        return start_run(self.author.caller, self.save(*steps, **keys), input or {})

    def run(self, *steps, **keys):
        return self.settled(self.start(*steps, **keys))

    def shown(self, run):
        run_id = run["id"] if isinstance(run, dict) else run.id
        return self.author.api("GET", f"/workflow-runs/{run_id}")

    def settled(self, run):
        """As the API shows it once no job is left, with every delay cut short."""
        while self.run_jobs(delayed=True):
            pass
        return self.shown(run)

    def run_one_job(self):
        assert attempt_next(Job.objects.all())

    def crash(self):
        with pytest.raises(Killed):
            self.run_jobs(delayed=True)
        Job.objects.filter(status="running").update(lease_until=Now() - timedelta(seconds=1))
        take_back_abandoned()

    @staticmethod
    def statuses(shown):
        return {id: step["status"] for id, step in shown["steps"].items()}


@pytest.fixture
def probe(monkeypatch):
    monkeypatch.setitem(step_kinds(), "probe", Probe())
    return step_kinds()["probe"]


@pytest.fixture
def flows(author, run_jobs, probe):
    return Flows(author, run_jobs)
