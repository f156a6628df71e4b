"""Empties the database after each test that commits, far sooner than Django's TRUNCATE does."""

import pytest
from django.db import connection
from django.test import TransactionTestCase

KEPT = {"django_migrations", "django_content_type", "auth_permission"}


def delete_every_row(_test_case):
    tables = set(connection.introspection.django_table_names(only_existing=True)) - KEPT
    deletes = "".join(f"DELETE FROM {table};" for table in sorted(tables))
    with connection.cursor() as cursor:
        # One string is one transaction. As a replica, it fires no trigger and checks no key.
        cursor.execute(f"SET LOCAL session_replication_role = replica; {deletes}")


@pytest.fixture(scope="session", autouse=True)
def empty_quickly():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", delete_every_row)
        yield
