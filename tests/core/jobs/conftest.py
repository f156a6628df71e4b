import pytest
import redis

from core.jobs import job_kind
from core.jobs.kinds import KINDS, QUEUES


@pytest.fixture
def kind():
    """Registers the decorated function as this test's kind of job."""
    yield lambda **options: job_kind("under_test", **options)
    KINDS.pop("under_test", None)


@pytest.fixture
def broker(transactional_db, session_home):
    with redis.from_url(session_home.redis_url) as client:
        client.delete(*QUEUES)
        yield client
