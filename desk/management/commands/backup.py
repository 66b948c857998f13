from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.utils import timezone

from desk.backups.create import write_backup
from desk.commands import DeskCommand


class Command(DeskCommand):
    help = "Writes all the desk's data, as it is at one instant, to one file. Safe while the server runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, nargs="?", default=Path(), help="a new file, or a folder to put one in")

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        if path.is_dir():
            path /= f"factdesk-{timezone.now():%Y%m%d-%H%M%S}.zip"
        if path.exists():
            raise CommandError(f"{path} already exists. Choose another name.")
        try:
            summary = write_backup(path)
        except OSError as error:
            raise CommandError(f"Cannot write {path}: {error.strerror}.") from None
        if settings.HAS_OWN_SECRET_KEY:
            holds = "It holds transcripts: keep it private. DESK_SECRET_KEY is not in it, and a restore needs that too."
        else:
            holds = "It holds transcripts and the secret key: keep it private."
        self.stdout.write(f"Wrote {summary.rows:,} rows to {path}. {holds}")
        if missing := summary.missing:
            self.stderr.write(
                f"Warning: attached files that are missing from the desk, and so from this backup: {len(missing):,}, "
                f"such as {', '.join(missing[:3])}. Keep your earlier backups, which may have them."
            )
