"""The tables of a backup, as the migrations describe them: those of an older release differ from today's models."""

from typing import Any

from django.db import connection
from django.db.migrations.loader import MigrationLoader

# Of use only to the processes that were running.
_TRANSIENT = {"desk_worker", "catalog_sharedupload"}
# A backup holds these as files, so that they restore to a folder too.
_FILES = {"desk_storedfile"}


def models_at(migrations: list[tuple[str, str]]) -> dict[str, Any]:
    apps = MigrationLoader(None).project_state(migrations).apps
    models = (model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy)
    return {model._meta.db_table: model for model in models if model._meta.db_table not in _TRANSIENT | _FILES}


def last_id(model: Any) -> int:
    """Returns the last id that the table gave out, even if that row has been deleted, or 0.

    Messages point at entries by id, so no id may ever be given out again.
    """
    if not model._meta.auto_field:
        return 0
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        else:
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))", [model._meta.db_table])
        return cursor.fetchone()[0] or 0


def continue_after(model: Any, id_: int) -> None:
    """Makes the table give out only ids above this one."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [model._meta.db_table, id_])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [model._meta.db_table, id_])
