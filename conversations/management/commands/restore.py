from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import DatabaseError, connection
from django.utils import timezone
from filelock import Timeout

from catalog.search import index
from desk.backups import BackupProblem
from desk.backups.restore import holds_data, restore_backup
from desk.claims import PRESUMED_DEAD
from desk.commands import DeskCommand, database_name, migrate_if_needed
from desk.models import Worker

STILL_SERVING = "A server is using this data. Stop it first, or restore to another data folder or database."


class Command(DeskCommand):
    help = "Restores a backup, from SQLite or PostgreSQL, to the database that is configured now."
    migrates_first = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument("--replace", action="store_true", help="even if the desk already has data")

    def handle(self, *args: Any, path: Path, replace: bool, **options: Any) -> None:
        try:
            with index.ownership():
                if _a_cluster_is_serving():
                    raise CommandError(STILL_SERVING)
                if not replace and _may_hold_data():
                    raise CommandError(f"{database_name()} is not empty. Add --replace to restore over it.")
                made = restore_backup(path)
                migrate_if_needed(always=True)
                index.discard_index()
        except Timeout:
            raise CommandError(STILL_SERVING) from None
        except BackupProblem as problem:
            raise CommandError(str(problem)) from None
        except OSError as error:
            raise CommandError(f"Cannot use {error.filename or path}: {error.strerror}.") from None
        self.stdout.write(f"Restored the desk as it was at {made[:19]} UTC. The server rebuilds the search index.")


def _may_hold_data() -> bool:
    try:
        return holds_data()
    except DatabaseError:
        return True


def _a_cluster_is_serving() -> bool:
    has_workers = settings.IS_CLUSTER and Worker._meta.db_table in connection.introspection.table_names()
    return has_workers and Worker.objects.filter(seen_at__gte=timezone.now() - PRESUMED_DEAD).exists()
