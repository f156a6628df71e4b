import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder


def test_being_alive_needs_no_token_and_no_database(client):
    assert client.get("/healthz").json() == {"alive": True}


@pytest.mark.django_db
def test_ready_when_all_is_well(client):
    response = client.get("/readyz")
    assert response.status_code == 200
    assert response.json() == {"ready": True, "database": True, "migrations": True, "redis": True}


@pytest.mark.django_db
def test_not_ready_without_redis(client, settings, tmp_path):
    settings.REDIS_URL = f"unix://{tmp_path}/absent.sock"
    response = client.get("/readyz")
    assert response.status_code == 503
    assert response.json() == {"ready": False, "database": True, "migrations": True, "redis": False}


@pytest.mark.django_db
def test_not_ready_with_a_migration_outstanding(client):
    MigrationRecorder(connection).migration_qs.filter(app="sessions").delete()
    response = client.get("/readyz")
    assert response.status_code == 503
    assert response.json() == {"ready": False, "database": True, "migrations": False, "redis": True}
