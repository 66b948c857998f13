"""Keeps files in the database, which is all that the processes of a cluster share."""

from typing import Any

from django.core.files.base import ContentFile, File
from django.core.files.storage import Storage

from desk.models import StoredFile


class DatabaseStorage(Storage):
    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        content = StoredFile.objects.filter(pk=name).values_list("content", flat=True).first()
        if content is None:
            raise FileNotFoundError(name)
        return ContentFile(bytes(content), name)

    def _save(self, name: str, content: "File[Any]") -> str:
        return StoredFile.objects.create(name=name, content=b"".join(content.chunks())).name

    def exists(self, name: str) -> bool:
        return StoredFile.objects.filter(pk=name).exists()

    def delete(self, name: str) -> None:
        StoredFile.objects.filter(pk=name).delete()
