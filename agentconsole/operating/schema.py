"""How a database's migrations compare with those of this code. Each is named `app.name`."""

import pkgutil
from pathlib import Path

from django.apps import apps
from django.db.migrations.loader import MigrationLoader

from agentconsole.operating.database import Database, has_table


def applied_migrations(database: Database) -> set[str]:
    if not has_table(database, "django_migrations"):
        return set()
    return {
        name for (name,) in database.execute("SELECT app || '.' || name FROM django_migrations")
    }


def outstanding(applied: set[str]) -> list[str]:
    return sorted(_on_disk() - applied)


def unknown(applied: set[str]) -> list[str]:
    """Those that a later release applied."""
    if strange := applied - _on_disk():
        migrations = MigrationLoader(None).disk_migrations.values()
        strange -= {".".join(squashed) for each in migrations for squashed in each.replaces}
    return sorted(strange)


def _on_disk() -> set[str]:
    """By their files' names, since importing them would slow the start of every process."""
    return {
        f"{app.label}.{module.name}"
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path) / "migrations")])
        if not (module.ispkg or module.name.startswith("_"))
    }
