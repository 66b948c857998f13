"""Writes a backup from one snapshot of the database, without holding up the chat."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import FileField
from django.utils import timezone

from desk.backups import FOLDERS, FORMAT, MANIFEST, STORAGE
from desk.backups.tables import last_id, models_at
from desk.secrets import fingerprint


@dataclass(frozen=True)
class BackupSummary:
    rows: int
    missing: list[str]  # The files that rows name, and that the storage has lost.


def write_backup(path: Path) -> BackupSummary:
    """Writes a backup to `path`. The file appears only when it is whole, and only its owner can read it."""
    handle, unfinished = tempfile.mkstemp(dir=path.parent, prefix=".backup-")
    try:
        with os.fdopen(handle, "wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
                summary = _write_tables(archive)
                _write_files(archive)
            file.flush()
            os.fsync(handle)
        Path(unfinished).replace(path)
    finally:
        Path(unfinished).unlink(missing_ok=True)
    return summary


def _write_tables(archive: ZipFile) -> BackupSummary:
    migrations = MigrationLoader(None).graph.leaf_nodes()
    with _snapshot():
        models = models_at(migrations)
        tables = {name: _write_table(archive, name, model) for name, model in models.items()}
        unread = []
        for model in models.values():
            unread.extend(_write_stored_files(archive, model))
    # A file that was erased since the snapshot has lost its row too.
    missing = [name for name, row in unread if row.exists()]
    key = "" if settings.HAS_OWN_SECRET_KEY else settings.SECRET_KEY
    manifest = {
        "format": FORMAT,
        "made": timezone.now(),
        "migrations": migrations,
        "secret_key": key,
        "tables": tables,
        "key_fingerprint": fingerprint(settings.SECRET_KEY),
    }
    archive.writestr(MANIFEST, json.dumps(manifest, default=str, indent=1))
    return BackupSummary(sum(table["rows"] for table in tables.values()), missing)


def _write_table(archive: ZipFile, name: str, model: Any) -> dict[str, Any]:
    columns = [field.attname for field in model._meta.concrete_fields]
    rows = 0
    with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as file:
        for row in model._base_manager.order_by("pk").values_list(*columns).iterator():
            file.write(json.dumps(row, default=str).encode() + b"\n")
            rows += 1
    return {"columns": columns, "rows": rows, "last_id": last_id(model)}


def _write_stored_files(archive: ZipFile, model: Any) -> list[tuple[str, Any]]:
    """Writes the files that the model's rows name. Returns the name of each missing one, with a query for its row."""
    unread = []
    file_columns = [field.name for field in model._meta.concrete_fields if isinstance(field, FileField)]
    for column in file_columns:
        for name in model._base_manager.exclude(**{column: ""}).values_list(column, flat=True):
            try:
                with default_storage.open(name) as file:
                    archive.writestr(STORAGE + name, file.read(), ZIP_STORED)
            except FileNotFoundError:
                unread.append((name, model._base_manager.filter(**{column: name})))
    return unread


def _write_files(archive: ZipFile) -> None:
    for folder in FOLDERS:
        for file in (settings.DATA_DIR / folder).rglob("*"):
            if file.is_file():
                with suppress(FileNotFoundError):  # An upload has just been applied.
                    archive.write(file, f"files/{file.relative_to(settings.DATA_DIR).as_posix()}")


@contextmanager
def _snapshot() -> Iterator[None]:
    if connection.vendor != "sqlite":
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    connection.cursor().execute("BEGIN DEFERRED")  # The desk's own transactions take the write lock.
    try:
        yield
    finally:
        connection.cursor().execute("ROLLBACK")
