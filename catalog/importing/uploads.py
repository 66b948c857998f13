"""Keeps the files of an import between its steps: in the data folder, or in a cluster's database."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings

from catalog.models import ImportRun

DISK_IS_FULL = "Nothing was uploaded, because the server's disk is nearly full. Free some space, and try again."


def store(run: ImportRun, files: Iterable[Any]) -> None:
    for file in files:
        if settings.IS_CLUSTER:
            run.shared_uploads.create(name=file.name, content=file.read())
        else:
            run.folder.mkdir(parents=True, exist_ok=True)
            with (run.folder / file.name).open("wb") as stored:
                shutil.copyfileobj(file, stored)


def are_kept(run: ImportRun) -> bool:
    return run.shared_uploads.exists() or run.folder.is_dir()


@contextmanager
def folder_of(run: ImportRun) -> Iterator[Path]:
    if not run.shared_uploads.exists():
        yield run.folder
        return
    with tempfile.TemporaryDirectory() as folder:
        for upload in run.shared_uploads.all():
            (Path(folder) / upload.name).write_bytes(upload.content)
        yield Path(folder)


def discard(run: ImportRun) -> None:
    run.shared_uploads.all().delete()
    shutil.rmtree(run.folder, ignore_errors=True)
