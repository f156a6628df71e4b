"""Workflows saved and run through the API, with their jobs worked off in this process."""

from itertools import count

import pytest

from agents.workflows.engine.sweeping import wake_ready

_numbers = count(1)


class Studio:
    def __init__(self, person, run_jobs):
        self.person, self.run_jobs = person, run_jobs

    def of(self, person):
        return Studio(person, self.run_jobs)

    def save(self, *steps, name=None, **keys):
        name = name or f"flow{next(_numbers)}"
        self.person.api("PUT", f"/workflows/{name}", {"steps": steps, **keys})
        return name

    def refusal(self, *steps, name="refused"):
        return self.person.refused(400, "PUT", f"/workflows/{name}", {"steps": steps})

    def start(self, name, **input):
        return self.person.api("POST", f"/workflows/{name}/runs", {"input": input})

    def run(self, *steps, **input):
        return self.settled(self.start(self.save(*steps), **input))

    def settled(self, run):
        """Once neither a worker nor beat has anything to do. No retry waits for its time."""
        while self.run_jobs(delayed=True) or wake_ready() or self.run_jobs():
            pass
        return self.person.api("GET", f"/workflow-runs/{run['id']}")

    def order(self, verb, run):
        """Cancels or retries."""
        return self.settled(self.person.api("POST", f"/workflow-runs/{run['id']}/{verb}"))

    def pending(self):
        return self.person.api("GET", "/approvals?status=pending")["results"]

    def decide(self, verb, reason=""):
        (approval,) = self.pending()
        return self.person.api("POST", f"/approvals/{approval['id']}/{verb}", {"reason": reason})


@pytest.fixture
def studio(admin, run_jobs):
    return Studio(admin, run_jobs)
