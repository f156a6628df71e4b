"""Real PostgreSQL and Redis in the test run's own home, started when a test first needs them.

A test that uses the database gets both. One that needs only Redis asks for `redis_server`.
"""

import pytest
from django.db import connection

from agentconsole.home import Home
from agentconsole.up.claim import claim
from agentconsole.up.postgres import postgres_service
from agentconsole.up.redis import redis_service
from tests.support.cluster import copy_migrated_cluster


@pytest.fixture(scope="session")
def session_home():
    home = Home.from_environment()
    with claim(home):
        yield home


@pytest.fixture(scope="session")
def postgres_server(session_home):
    copy_migrated_cluster(session_home)
    with postgres_service(session_home, fsync="off").running():
        yield


@pytest.fixture(scope="session")
def redis_server(session_home):
    service = redis_service(session_home)
    with service.running():
        yield service


@pytest.fixture(scope="session")
def django_db_setup(postgres_server, redis_server, django_test_environment):
    """In place of pytest-django's: the home's own database is migrated already, and disposable."""
    yield
    connection.close_pool()
