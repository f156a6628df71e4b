"""Records a database and a backup as this checkout writes them, for the upgrade tests.

At a release, run `pytest tests/upgrades/record.py`, and commit the two new files in releases/.
"""

import json
import re
import subprocess
from pathlib import Path

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from psycopg.conninfo import make_conninfo

import agentconsole
from agentconsole.backups.making import back_up
from agentconsole.up.install import installed_programs
from core.vault.keys import derive_key
from core.vault.sealing import unseal_all
from knowledge.state.installing import product_parameters
from tests.upgrades.answers import lasting, questions
from tests.upgrades.stocking import Stocking

RELEASES = Path(__file__).parent / "releases"
MADE_BY_MIGRATING = {"django_migrations", "django_content_type", "auth_permission"}


def use_recorded_master_key(settings):
    settings.MASTER_KEY = bytes(range(32))
    settings.PGCRYPTO_KEY = derive_key(settings.MASTER_KEY, "pgcrypto").hex()


def test_record(settings, world, admin, author, member, library, door, mcp_server):
    assert Path(agentconsole.__file__).parents[1] == RELEASES.parents[2], "another checkout's code"
    use_recorded_master_key(settings)
    people = {"admin": admin, "author": author, "member": member}
    stocked = Stocking(**people, world=world, library=library, door=door, mcp_server=mcp_server)
    stocked.stock()
    leaves = MigrationLoader(connection).graph.leaf_nodes()
    name = "-".join(f"{app}{name[:4]}" for app, name in leaves if app in ("agents", "runs"))

    if (RELEASES / f"{name}.json").exists():  # only other apps have migrated since
        name += f"-{len(MigrationLoader(connection).disk_migrations)}"

    # A restored installation goes on with its work at once, so the backup must hold none.
    assert back_up(RELEASES / f"{name}.zip").left_out == []
    stocked.leave_work_waiting()
    release = {
        "migrations": leaves,
        "etag": admin.send("GET", "/agents/everything/document").headers["ETag"],
        "document": admin.api("GET", "/agents/everything/document"),
        "tokens": {name: person.token for name, person in people.items()},
        "secrets": {ref.purpose: value for ref, value in unseal_all().items()},
        "catalog_tables": _catalog_tables(),
        **_contents(),
        "answers": [
            [(who, *request), lasting(people[who].api(*request))]
            for who, *request in questions(stocked)
        ],
    }
    (RELEASES / f"{name}.json").write_text(json.dumps(release, indent=1) + "\n")


def _contents():
    tables = {}
    with connection.cursor() as cursor:
        for table in sorted(set(connection.introspection.table_names()) - MADE_BY_MIGRATING):
            with cursor.copy(f"COPY {table} TO STDOUT") as copy:
                tables[table] = b"".join(copy).decode().split("\n")[:-1]
        cursor.execute(
            "SELECT sequencename, last_value FROM pg_sequences"
            " WHERE last_value > 0 AND schemaname = 'public'"
        )
        sequences = dict(cursor.fetchall())
    return {
        "tables": {table: rows for table, rows in tables.items() if rows},
        "sequences": {
            name: last
            for name, last in sequences.items()
            if name.removesuffix("_id_seq") not in MADE_BY_MIGRATING
        },
    }


def _catalog_tables():
    """The lines of SQL that make and fill them, since no migration does."""
    options = ["--schema=source_*", "--inserts", "--no-owner", "--no-privileges"]
    dump = [installed_programs() / "pg_dump", *options, make_conninfo(**product_parameters())]
    script = subprocess.run(dump, capture_output=True, text=True, check=True).stdout
    not_of_the_tables = re.compile(r"$|--|\\|SET |SELECT pg_catalog.set_config")
    return [line for line in script.splitlines() if not not_of_the_tables.match(line)]
