"""A short chaos run: one fault of each kind."""

import asyncio

import pytest

from bench.chaos.checks import violations
from bench.chaos.faults import FAULTS, plan
from bench.chaos.findings import findings
from bench.chaos.trial import Trial, new_cluster
from tests.support.deployment import nginx_program
from tests.support.product import migrated


@pytest.mark.full
@pytest.mark.timeout(900)
def test_every_guarantee_holds_through_one_fault_of_each_kind(scripted):
    with new_cluster() as cluster:
        cluster.nginx_program = nginx_program()
        trial = Trial(migrated(cluster).start(), scripted.url, seed=1)
        evidence = asyncio.run(trial.run(plan(1, len(FAULTS))))
    found = violations(evidence)
    assert not any(found.values()), findings(evidence, found)
