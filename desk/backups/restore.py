"""Restores a backup, all or nothing. The tables are made as they were then, and migrated afterwards."""

import json
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from desk.backups import FOLDERS, FORMAT, MANIFEST, STORAGE, BackupProblem
from desk.backups.tables import continue_after, models_at

BATCH = 500
_OWN_TABLES = ("desk_", "catalog_", "conversations_", "auth_", "axes_", "django_")


def holds_data() -> bool:
    tables = {"auth_user", "catalog_entry", "conversations_conversation"} & set(connection.introspection.table_names())
    with connection.cursor() as cursor:
        for table in tables:
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                return True
    return False


def restore_backup(path: Path) -> str:
    """Returns when the backup was made."""
    try:
        with ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            migrations = [(app, name) for app, name in manifest["migrations"]]
            if manifest["format"] != FORMAT or set(migrations) - MigrationLoader(None).graph.nodes.keys():
                raise BackupProblem(f"{path} was made by a newer release of Factdesk. Upgrade this one.")
            if damaged := archive.testzip():
                raise BadZipFile(f"{damaged} fails its checksum")
            with _fresh_database():
                MigrationExecutor(connection).migrate(migrations)
                with transaction.atomic():
                    if connection.vendor != "sqlite":  # Migrating has made some of them immediate.
                        connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")
                    for name, model in models_at(migrations).items():
                        _fill(model, manifest["tables"][name], archive, f"tables/{name}.jsonl")
                if settings.IS_CLUSTER:  # Its files are rows, in the same transaction.
                    _restore_attachments(archive)
            _restore_files(archive, manifest["secret_key"])
            if not settings.IS_CLUSTER:
                _set_attachments_aside()
                _restore_attachments(archive)
            return manifest["made"]
    except (BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError, ValidationError) as error:
        raise BackupProblem(f"{path} is damaged, or is not a Factdesk backup ({error}). Nothing was changed.") from None


@contextmanager
def _fresh_database() -> Iterator[None]:
    if connection.vendor != "sqlite":
        with transaction.atomic(), connection.cursor() as cursor:
            for table in (name for name in connection.introspection.table_names() if name.startswith(_OWN_TABLES)):
                cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)} CASCADE")
            cursor.execute("DROP FUNCTION IF EXISTS audit_refuse")
            yield
        return
    path = Path(connection.settings_dict["NAME"])
    connection.close()
    _remove(staged := path.with_suffix(".restoring"))
    connection.settings_dict["NAME"] = staged
    try:
        yield
        connection.close()
        _remove(earlier := path.with_suffix(".before-restore"))
        for ending in ("", "-wal", "-shm"):
            if (file := Path(f"{path}{ending}")).exists():
                file.replace(f"{earlier}{ending}")
        staged.replace(path)
    finally:
        connection.close()
        connection.settings_dict["NAME"] = path
        _remove(staged)


def _remove(database: Path) -> None:
    for ending in ("", "-wal", "-shm"):
        Path(f"{database}{ending}").unlink(missing_ok=True)


def _fill(model: Any, table: dict[str, Any], archive: ZipFile, name: str) -> None:
    fields = {field.attname: field for field in model._meta.concrete_fields}
    for field in fields.values():  # These models are copies, made for this restore.
        field.auto_now = field.auto_now_add = False
    with archive.open(name) as file:
        while rows := [dict(zip(table["columns"], json.loads(line), strict=True)) for line in islice(file, BATCH)]:
            model._base_manager.bulk_create(
                model(**{column: fields[column].to_python(value) for column, value in row.items()}) for row in rows
            )
    if model._base_manager.count() != table["rows"]:
        raise ValueError(f"{name} does not have {table['rows']} rows")
    if table["last_id"]:
        continue_after(model, table["last_id"])


def _restore_files(archive: ZipFile, secret_key: str) -> None:
    if secret_key:
        (settings.DATA_DIR / "secret_key").touch(mode=0o600)
        (settings.DATA_DIR / "secret_key").write_text(secret_key)
    for name in archive.namelist():
        parts = PurePosixPath(name).parts
        if len(parts) > 2 and parts[0] == "files" and parts[1] in FOLDERS and ".." not in parts and "\\" not in name:
            (target := settings.DATA_DIR.joinpath(*parts[1:])).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(name) as source, target.open("wb") as file:
                shutil.copyfileobj(source, file)


def _set_attachments_aside() -> None:
    """They go with the old database. Left in place, no row would name them and no erasure find them."""
    if (folder := Path(settings.MEDIA_ROOT)).exists():
        shutil.rmtree(earlier := folder.with_suffix(".before-restore"), ignore_errors=True)
        earlier.mkdir()
        for file in filter(Path.is_file, folder.iterdir()):  # The folder itself may be a link or a mount point.
            shutil.move(file, earlier)


def _restore_attachments(archive: ZipFile) -> None:
    for name in (name for name in archive.namelist() if name.startswith(STORAGE)):
        default_storage.save(PurePosixPath(name).name, ContentFile(archive.read(name)))
