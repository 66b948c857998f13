"""Puts restored files in place, all or none. What they replace is kept beside them, and is never overwritten."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from django.conf import settings

DATABASE, ATTACHMENTS, SECRET_KEY, FILES = "desk.sqlite3", "attachments", "secret_key", "files"
JOURNALS = ("-wal", "-shm")
_ENDING = ".before-restore"


def kept_name(name: str, number: str = "") -> Path:
    """The latest restore's is desk.before-restore. Those of earlier ones are numbered: desk-1.before-restore."""
    return settings.DATA_DIR / f"{Path(name).stem}{number}{_ENDING}"


def kept_databases() -> list[Path]:
    return sorted(settings.DATA_DIR.glob(f"desk*{_ENDING}"))


def kept_with(database: Path, name: str) -> Path:
    return kept_name(name, database.stem.removeprefix("desk"))


class Moves:
    """Each move is taken back if anything fails before the block ends."""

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
        names = (DATABASE, ATTACHMENTS, SECRET_KEY, FILES)
        number = next(f"-{n}" for n in count(1) if not any(kept_name(name, f"-{n}").exists() for name in names))
        for name in names:
            self.move_database(kept_name(name), kept_name(name, number))


@contextmanager
def moves() -> Iterator[Moves]:
    with ExitStack() as undo:
        yield Moves(undo)
        undo.pop_all()
