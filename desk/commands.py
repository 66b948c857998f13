"""The base of every Factdesk command: it works on an empty data folder and fails with one clear line."""

from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from desk.db.locks import exclusive
from desk.models import SharedKey

MIGRATION_WAIT_SECONDS = 3600


def migrate_if_needed(always: bool = False) -> None:
    with exclusive("migrate", MIGRATION_WAIT_SECONDS):
        executor = MigrationExecutor(connection)
        unknown_migrations = executor.loader.applied_migrations - executor.loader.graph.nodes.keys()
        if any(app in ("desk", "catalog", "conversations") for app, _ in unknown_migrations):
            raise CommandError(f"{database_name()} was written by a newer release of Factdesk. Upgrade this one.")
        if always or executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)


def share_the_secret_key() -> None:
    """Adopts the secret key that a cluster's first process generated, as all its processes must sign alike."""
    if settings.IS_CLUSTER and not settings.HAS_OWN_SECRET_KEY:
        shared, _ = SharedKey.objects.get_or_create(pk=1, defaults={"key": settings.SECRET_KEY})
        settings.SECRET_KEY = shared.key


def database_name() -> str:
    return "The database at DATABASE_URL" if settings.IS_CLUSTER else f"The database in {settings.DATA_DIR}"


class DeskCommand(BaseCommand):
    requires_system_checks: list[str] = []
    migrates_first = True

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.migrates_first:
                migrate_if_needed()
                share_the_secret_key()
            return super().execute(*args, **options)
        except DatabaseError as error:
            first_line = str(error).partition("\n")[0]
            raise CommandError(f"{database_name()} cannot be used: {first_line}.") from error
