from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import DatabaseError, connection
from django.utils import timezone
from filelock import Timeout

from catalog.search import index
from conversations.runtime import lasting_records
from desk.backups import BackupProblem
from desk.backups.restore import holds_data, restore_backup
from desk.backups.set_aside import DATABASE, kept_name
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
        parser.add_argument("--other-key", action="store_true", help="even under another secret key than it had")

    def handle(self, *args: Any, path: Path, replace: bool, other_key: bool, **options: Any) -> None:
        try:
            with index.ownership():
                if _a_cluster_is_serving():
                    raise CommandError(STILL_SERVING)
                has_data = _may_hold_data()
                if has_data and not replace:
                    raise CommandError(f"{database_name()} is not empty. Add --replace to restore over it.")
                lasting = lasting_records.read() if has_data else None
                restored = restore_backup(path, other_key)
                migrate_if_needed(always=True)
                index.discard_index()
                if has_data:
                    self.stdout.write(lasting_records.apply_again(lasting))
        except Timeout:
            raise CommandError(STILL_SERVING) from None
        except BackupProblem as problem:
            raise CommandError(str(problem)) from None
        except OSError as error:
            raise CommandError(f"Cannot use {error.filename or path}: {error.strerror}.") from None
        self.stdout.write(
            f"Restored the desk as it was at {restored.made[:19]} UTC. The server rebuilds the search index."
        )
        if not restored.is_key_known:
            self.stdout.write(
                "This backup does not say which secret key it had. Check that DESK_SECRET_KEY is the same."
            )
        kept = kept_name(DATABASE)
        if has_data and kept.exists():
            self.stdout.write(f"The earlier data is in {kept}. Delete *.before-restore* there once you are sure.")


def _may_hold_data() -> bool:
    try:
        return holds_data()
    except DatabaseError:
        return True


def _a_cluster_is_serving() -> bool:
    has_workers = settings.IS_CLUSTER and Worker._meta.db_table in connection.introspection.table_names()
    return has_workers and Worker.objects.filter(seen_at__gte=timezone.now() - PRESUMED_DEAD).exists()
