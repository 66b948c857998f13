"""The Chroma index, which maps text to passage ids and can always be rebuilt from SQL.

Embedded Chroma loses vectors when two processes write, so one process owns the folder under `ownership()`.
Others write SQL only, and their passages wait as a backlog. In a cluster every server reads the Chroma server, and they
take turns at the backlog.
"""

import logging
import os
import shutil
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from filelock import FileLock

from catalog.entries.snapshots import batches
from catalog.models import CatalogueState, Entry, Passage
from catalog.models.entries import STAGED_KINDS
from catalog.records import ITEM_FAQS, ITEMS, SHOP_TEXTS
from catalog.search.embeddings import Embedder, Vector
from catalog.text.frequencies import Frequencies
from desk.db import locks
from desk.secrets import derived

# A Chroma write holds the GIL, so a large one would freeze every conversation.
SERVING_BATCH, OFFLINE_BATCH = 16, 256
READ_SECONDS = 3
SAMPLE = 200  # Passages, for `Frequencies`.
SHELVES = (ITEMS, SHOP_TEXTS, ITEM_FAQS)

logger = logging.getLogger(__name__)


def ownership() -> AbstractContextManager[object]:
    """Entering it raises filelock's Timeout if another process has the folder."""
    if settings.IS_CLUSTER:
        return nullcontext()
    return FileLock(settings.DATA_DIR / "index.lock", timeout=0, thread_local=False)


def backlog() -> int:
    return _waiting().values("entry").distinct().count()


def _waiting() -> QuerySet[Passage]:
    # Unless the shelves are named, SQLite reads every passage instead of the index of waiting ones.
    return Passage.objects.filter(shelf__in=SHELVES, embedded=False, entry__isnull=False)


def _live(shelf: str) -> QuerySet[Passage]:
    return Passage.objects.filter(shelf=shelf, entry__isnull=False).exclude(entry__in=_staged())


def _staged() -> QuerySet[Entry]:
    return Entry.objects.filter(kind__in=STAGED_KINDS)


@transaction.atomic
def discard_index() -> None:
    """Makes the owner, now or when it next starts, build a new index without opening the old one."""
    CatalogueState.load()
    CatalogueState.objects.update(index_name=uuid.uuid4())
    Passage.objects.filter(entry=None).delete()
    Passage.objects.update(embedded=False)


def ask_the_server() -> None:
    httpx.get(f"{settings.CHROMA_URL}/api/v2/heartbeat", timeout=READ_SECONDS, trust_env=False).raise_for_status()


class VectorStore:
    """The three Chroma collections ("shelves"): items, shop-wide texts and items' FAQs.

    `place` is a folder, a name on the Chroma server, or None for memory.
    """

    def __init__(self, place: Path | str | None) -> None:
        import chromadb  # Takes seconds, so commands that need no index never pay for it.

        quiet, suffix = chromadb.Settings(anonymized_telemetry=False), ""
        if isinstance(place, Path):
            self._client: Any = chromadb.PersistentClient(place, quiet)
        elif place:
            ask_the_server()  # Chroma's client has no timeout, and calls the server before one can be set.
            self._client, suffix = chromadb.HttpClient(settings.CHROMA_URL, settings=quiet), f"-{place}"
            self._client._server._session.timeout = READ_SECONDS
        else:
            self._client, suffix = chromadb.EphemeralClient(quiet), f"-{uuid.uuid4()}"
        self._collections: dict[str, Any] = {
            shelf: self._client.get_or_create_collection(
                shelf + suffix, configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
            )
            for shelf in SHELVES
        }

    def add(self, passages: Sequence[Passage], embedder: Embedder, item_texts: Frequencies) -> None:
        for shelf, collection in self._collections.items():
            if mine := [passage for passage in passages if passage.shelf == shelf]:
                texts = [item_texts.without_boilerplate(p.text) if shelf == ITEMS else p.text for p in mine]
                # A serving batch leaves the other cores to the chat.
                with ThreadPoolExecutor(os.cpu_count() if len(mine) > SERVING_BATCH else 1) as cores:
                    vectors = np.stack(list(cores.map(embedder.compute, texts)))
                collection.upsert(ids=[str(passage.id) for passage in mine], embeddings=vectors)

    def remove(self, passages: Sequence[Passage]) -> None:
        for shelf, collection in self._collections.items():
            if ids := [str(passage.id) for passage in passages if passage.shelf == shelf]:
                collection.delete(ids=ids)

    def nearest(self, shelf: str, vector: Vector, limit: int) -> dict[int, float]:
        found = self._collections[shelf].query(query_embeddings=[vector], n_results=limit, include=["distances"])
        return {int(id_): 1 - distance for id_, distance in zip(found["ids"][0], found["distances"][0], strict=True)}

    def similarities(self, shelf: str, vector: Vector, ids: Sequence[int]) -> dict[int, float]:
        """The similarity of each of these passages to the vector. Those that are not indexed yet are left out."""
        found = self._collections[shelf].get(ids=[str(id_) for id_ in ids], include=["embeddings"])
        if not found["ids"]:
            return {}
        scores = np.asarray(found["embeddings"], np.float32) @ vector
        return dict(zip(map(int, found["ids"]), scores.tolist(), strict=True))

    def count(self) -> int:
        return sum(collection.count() for collection in self._collections.values())

    def delete_others(self, mark: str) -> None:
        own = {collection.name for collection in self._collections.values()}
        for name in {each.name for each in self._client.list_collections() if mark in each.name} - own:
            self._client.delete_collection(name)

    def close(self) -> None:
        self._client.close()


class Index:
    """Keeps Chroma in step with SQL. `vector_store` is None while there is no usable index."""

    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        self.vector_store: VectorStore | None = None
        self._place: Path | str | None = None
        self._is_checked = False
        self._has_set_the_model = False
        self._frequencies: dict[str, tuple[int, Frequencies]] = {}

    def frequencies(self, shelf: str, revision: int) -> Frequencies:
        """Counted again whenever the catalogue has changed."""
        if (counted := self._frequencies.get(shelf)) is None or counted[0] != revision:
            live = _live(shelf)
            spread = live.alias(place=F("entry_id") % (live.count() // SAMPLE | 1)).filter(place=0)
            sample = list(spread.values_list("text", "terms")[: 2 * SAMPLE])
            self._frequencies[shelf] = counted = revision, Frequencies(sample)
        return counted[1]

    def catch_up(self, batch_size: int = OFFLINE_BATCH) -> None:
        while self.work_once(batch_size):
            pass

    def work_once(self, batch_size: int) -> bool:
        """Does one batch of the backlog, and says whether there was any."""
        if not self._is_of_this_model():
            if self.vector_store:
                logger.warning(
                    "Another process rebuilt the index with another embedding model. Restart this one with that model."
                )
            self.close()
            return False
        if not settings.IS_CLUSTER:
            return self._write(batch_size)
        try:
            self._open(CatalogueState.load().index_name).count()  # It fails if the server has lost the collections.
            with locks.exclusive("index", 0):
                return self._write(batch_size)
        except locks.Taken:
            return False
        except Exception:
            self.close()
            raise

    def note_failure(self) -> None:
        """Stops using a Chroma server that failed, so that no customer waits for it. `work_once` reconnects."""
        if settings.IS_CLUSTER:
            self.close()

    def load_copy_in_memory(self) -> None:
        """Builds a temporary index, for a process that must search while the server owns the folder."""
        self.vector_store = VectorStore(None)
        for batch in batches(Passage.objects.exclude(entry=None).iterator(), OFFLINE_BATCH):
            self.vector_store.add(batch, self.embedder, self.frequencies(ITEMS, CatalogueState.load().revision))

    def close(self) -> None:
        vector_store, self.vector_store = self.vector_store, None
        if vector_store:
            vector_store.close()

    def _is_of_this_model(self) -> bool:
        """The process that started last sets the model. Another one with an older model keeps to keyword search."""
        is_same = CatalogueState.load().embedding_model == self.embedder.identity
        if not (is_same or self._has_set_the_model):
            with transaction.atomic():
                if CatalogueState.objects.exclude(embedding_model=self.embedder.identity).update(
                    embedding_model=self.embedder.identity
                ):
                    discard_index()
            is_same = True
        self._has_set_the_model = True
        return is_same

    def _write(self, batch_size: int) -> bool:
        vector_store, name = self._whole_vector_store()
        if retired := list(Passage.objects.filter(entry=None)[:batch_size]):
            vector_store.remove(retired)
            Passage.objects.filter(id__in=[passage.id for passage in retired]).delete()
        waiting = list(_waiting()[:batch_size])
        # An import's new entries wait until it is applied, or they would take the places of real ones in a search.
        if waiting and _staged().filter(id__in=[passage.entry_id for passage in waiting]).exists():
            waiting = []
        if waiting:
            vector_store.add(waiting, self.embedder, self.frequencies(ITEMS, CatalogueState.load().revision))
            with transaction.atomic():
                if CatalogueState.objects.select_for_update().get().index_name == name:
                    Passage.objects.filter(id__in=[passage.id for passage in waiting]).update(embedded=True)
        return bool(retired or waiting)

    def _open(self, name: uuid.UUID) -> VectorStore:
        place = f"{_own_mark()}-{name.hex}" if settings.IS_CLUSTER else settings.DATA_DIR / "index" / name.hex
        vector_store = self.vector_store
        if not (vector_store and place == self._place and (isinstance(place, str) or place.is_dir())):
            self.close()
            self.vector_store = vector_store = VectorStore(place)
            self._place, self._is_checked = place, False
        return vector_store

    def _whole_vector_store(self) -> tuple[VectorStore, uuid.UUID]:
        """Opens the index, and starts a new one if it is damaged or incomplete."""
        name, vector_store = CatalogueState.load().index_name, None
        embedded = Passage.objects.filter(embedded=True, entry__isnull=False)
        try:
            vector_store = self._open(name)
            if self._is_checked:
                return vector_store, name
            damage = "vectors are missing" if embedded.count() > vector_store.count() else ""
        except Exception as error:  # Chroma has no one error type for a damaged folder.
            if settings.IS_CLUSTER or not embedded.exists():
                raise
            damage = str(error)
        if damage or vector_store is None:
            logger.warning("The search index is incomplete (%s), so it is being rebuilt.", damage)
            discard_index()
            return self._whole_vector_store()
        if isinstance(self._place, Path):
            for stale in set(self._place.parent.iterdir()) - {self._place}:
                shutil.rmtree(stale, ignore_errors=True)
        else:
            vector_store.delete_others(_own_mark())
        self._is_checked = True
        return vector_store, name


def _own_mark() -> str:
    """The part of a collection's name that tells this desk from others on the same server."""
    return f"factdesk-{derived('chroma')[:12]}"
