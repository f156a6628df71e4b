import pytest


class Replays:
    def __init__(self, admin, run_jobs):
        self.admin, self.run_jobs = admin, run_jobs

    def start(self, agent, by=None, **request):
        """The replay's path."""
        started = (by or self.admin).api("POST", f"/agents/{agent}/replays", request)
        return f"/replays/{started['id']}"

    def run(self, agent, by=None, **request):
        """The replay once it has ended, with its `results`."""
        path, reader = self.start(agent, by, **request), by or self.admin
        self.run_jobs()
        return reader.api("GET", path) | reader.api("GET", f"{path}/results")

    def only(self, agent, by=None, **request):
        (result,) = self.run(agent, by, **request)["results"]
        return result


@pytest.fixture
def replays(admin, run_jobs):
    return Replays(admin, run_jobs)
