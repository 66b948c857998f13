"""Puts restored files in place, all or none. What they replace is kept beside them, and is never overwritten."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.conf import settings

DATABASE = "desk.sqlite3"
ATTACHMENTS = "attachments"
SECRET_KEY = "secret_key"
FILES = "files"
JOURNALS = ("-wal", "-shm")
_ENDING = ".before-restore"


def kept_name(name: str, number: str = "") -> Path:
    """Returns the path at which a restore keeps the file or folder that it replaced.

    The latest restore keeps the database as desk.before-restore. Earlier copies are numbered: desk-1.before-restore.
    """
    return settings.DATA_DIR / f"{Path(name).stem}{number}{_ENDING}"


def kept_databases() -> list[Path]:
    return sorted(settings.DATA_DIR.glob(f"desk*{_ENDING}"))


def kept_with(database: Path, name: str) -> Path:
    """Returns the path of the copy of `name` that was set aside by the same restore as this database."""
    return kept_name(name, database.stem.removeprefix("desk"))


class Moves:
    """Moves files. Each move is taken back if anything fails before the block ends."""

    def __init__(self, undo: ExitStack) -> None:
        self._undo = undo

    def move(self, source: Path, target: Path) -> None:
        if source.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, target)
            self._undo.callback(shutil.move, target, source)

    def move_database(self, source: Path, target: Path) -> None:
        for ending in ("", *JOURNALS):
            self.move(Path(f"{source}{ending}"), Path(f"{target}{ending}"))

    def number_earlier_copies(self) -> None:
        """Gives the last restore's copies the first free number, to make room for this one's."""
        names = (DATABASE, ATTACHMENTS, SECRET_KEY, FILES)
        number = 1
        while any(kept_name(name, f"-{number}").exists() for name in names):
            number += 1
        for name in names:
            self.move_database(kept_name(name), kept_name(name, f"-{number}"))


@contextmanager
def moves() -> Iterator[Moves]:
    with ExitStack() as undo:
        yield Moves(undo)
        undo.pop_all()
