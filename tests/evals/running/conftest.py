from itertools import count

import pytest

from agents.models import Agent
from evals.models import Case, Suite


class Evals:
    def __init__(self, admin, run_jobs):
        self.admin, self.run_jobs, self._numbers = admin, run_jobs, count(1)

    def suite(self, agent, *cases, judge=None, by=None, **fields):
        """Each case is its input and what is expected."""
        suite = Suite.objects.create(
            name=f"suite{next(self._numbers)}",
            owner=(by or self.admin).user,
            agent=Agent.objects.get(name=agent),
            judge=judge and Agent.objects.get(name=judge),
            **fields,
        )
        Case.objects.bulk_create(Case(suite=suite, input=i, expected=e) for i, e in cases)
        return suite

    def start(self, suite, by=None, **request):
        """The eval run's path."""
        started = (by or self.admin).api("POST", f"/suites/{suite}/runs", request)
        return f"/eval-runs/{started['id']}"

    def ended(self, path):
        self.run_jobs()
        return self.admin.api("GET", path)

    def run(self, suite, **request):
        return self.ended(self.start(suite, **request))

    def trials(self, eval_run, by=None):
        results = (by or self.admin).api("GET", f"/eval-runs/{eval_run['id']}/results")["results"]
        return [trial for result in results for trial in result["trials"]]


@pytest.fixture
def evals(admin, run_jobs):
    return Evals(admin, run_jobs)
