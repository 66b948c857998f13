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
SERVING_BATCH = 16
OFFLINE_BATCH = 256
READ_SECONDS = 3
SAMPLE_SIZE = 200  # About how many passages `Frequencies` are counted on.
SHELVES = (ITEMS, SHOP_TEXTS, ITEM_FAQS)

logger = logging.getLogger(__name__)


def ownership() -> AbstractContextManager[object]:
    """A lock on the index's folder. Entering it raises filelock's Timeout if another process has the folder."""
    if settings.IS_CLUSTER:
        return nullcontext()
    return FileLock(settings.DATA_DIR / "index.lock", timeout=0, thread_local=False)


def backlog() -> int:
    """How many entries have passages that are not indexed yet."""
    return _waiting_passages().values("entry").distinct().count()


def _waiting_passages() -> QuerySet[Passage]:
    # Unless the shelves are named, SQLite reads every passage instead of the index of waiting ones.
    return Passage.objects.filter(shelf__in=SHELVES, embedded=False, entry__isnull=False)


def _live_passages(shelf: str) -> QuerySet[Passage]:
    return Passage.objects.filter(shelf=shelf, entry__isnull=False).exclude(entry__in=_staged_entries())


def _staged_entries() -> QuerySet[Entry]:
    return Entry.objects.filter(kind__in=STAGED_KINDS)


@transaction.atomic
def discard_index() -> None:
    """Makes the owner, now or when it next starts, build a new index without opening the old one."""
    CatalogueState.load()
    CatalogueState.objects.update(index_name=uuid.uuid4())
    Passage.objects.filter(entry=None).delete()
    Passage.objects.update(embedded=False)


def ask_the_server() -> None:
    """Raises an httpx error unless the Chroma server answers in time."""
    httpx.get(f"{settings.CHROMA_URL}/api/v2/heartbeat", timeout=READ_SECONDS, trust_env=False).raise_for_status()


class VectorStore:
    """The three Chroma collections ("shelves"): items, shop-wide texts and items' FAQs.

    `place` is a folder, a name on the Chroma server, or None for memory.
    """

    def __init__(self, place: Path | str | None) -> None:
        import chromadb  # Takes seconds, so commands that need no index never pay for it.

        client_settings = chromadb.Settings(anonymized_telemetry=False)
        if isinstance(place, Path):
            self._client: Any = chromadb.PersistentClient(place, client_settings)
            suffix = ""
        elif place:
            ask_the_server()  # Chroma's client has no timeout, and calls the server before one can be set.
            self._client = chromadb.HttpClient(settings.CHROMA_URL, settings=client_settings)
            self._client._server._session.timeout = READ_SECONDS
            suffix = f"-{place}"
        else:
            self._client = chromadb.EphemeralClient(client_settings)
            suffix = f"-{uuid.uuid4()}"
        self._collections: dict[str, Any] = {
            shelf: self._client.get_or_create_collection(
                shelf + suffix, configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
            )
            for shelf in SHELVES
        }

    def add(self, passages: Sequence[Passage], embedder: Embedder, item_texts: Frequencies) -> None:
        for shelf, collection in self._collections.items():
            on_shelf = [passage for passage in passages if passage.shelf == shelf]
            if not on_shelf:
                continue
            texts = [passage.text for passage in on_shelf]
            if shelf == ITEMS:
                texts = [item_texts.without_boilerplate(text) for text in texts]
            # A serving batch leaves the other cores to the chat.
            threads = os.cpu_count() if len(on_shelf) > SERVING_BATCH else 1
            with ThreadPoolExecutor(threads) as pool:
                vectors = np.stack(list(pool.map(embedder.compute, texts)))
            collection.upsert(ids=[str(passage.id) for passage in on_shelf], embeddings=vectors)

    def remove(self, passages: Sequence[Passage]) -> None:
        for shelf, collection in self._collections.items():
            if ids := [str(passage.id) for passage in passages if passage.shelf == shelf]:
                collection.delete(ids=ids)

    def nearest(self, shelf: str, vector: Vector, limit: int) -> dict[int, float]:
        """The ids of the passages nearest to the vector, each with its similarity."""
        result = self._collections[shelf].query(query_embeddings=[vector], n_results=limit, include=["distances"])
        return {int(id_): 1 - distance for id_, distance in zip(result["ids"][0], result["distances"][0], strict=True)}

    def similarities(self, shelf: str, vector: Vector, ids: Sequence[int]) -> dict[int, float]:
        """The similarity of each of these passages to the vector. Those that are not indexed yet are left out."""
        result = self._collections[shelf].get(ids=[str(id_) for id_ in ids], include=["embeddings"])
        if not result["ids"]:
            return {}
        scores = np.asarray(result["embeddings"], np.float32) @ vector
        return dict(zip(map(int, result["ids"]), scores.tolist(), strict=True))

    def count(self) -> int:
        return sum(collection.count() for collection in self._collections.values())

    def delete_others(self, mark: str) -> None:
        """Deletes the collections that have `mark` in their name, except the three in use."""
        names_in_use = {collection.name for collection in self._collections.values()}
        marked_names = {collection.name for collection in self._client.list_collections() if mark in collection.name}
        for name in marked_names - names_in_use:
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
        """How common each term and sentence is on a shelf. Cached until the catalogue's revision changes."""
        if cached := self._frequencies.get(shelf):
            cached_revision, frequencies = cached
            if cached_revision == revision:
                return frequencies
        passages = _live_passages(shelf)
        step = (passages.count() // SAMPLE_SIZE) | 1  # Odd, and so never 0.
        spread = passages.alias(place=F("entry_id") % step).filter(place=0)
        sample = list(spread.values_list("text", "terms")[: 2 * SAMPLE_SIZE])
        frequencies = Frequencies(sample)
        self._frequencies[shelf] = (revision, frequencies)
        return frequencies

    def catch_up(self, batch_size: int = OFFLINE_BATCH) -> None:
        while self.work_once(batch_size):
            pass

    def work_once(self, batch_size: int) -> bool:
        """Does one batch of the backlog, and says whether there was any."""
        if not self._claim_for_this_model():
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
        vector_store = self.vector_store
        self.vector_store = None
        if vector_store:
            vector_store.close()

    def _claim_for_this_model(self) -> bool:
        """Returns whether the index is for this process's embedding model. The first call makes it so.

        The process that started last thus sets the model. Another one with an older model keeps to keyword search.
        """
        identity = self.embedder.identity
        is_same = CatalogueState.load().embedding_model == identity
        if not (is_same or self._has_set_the_model):
            with transaction.atomic():
                was_changed = CatalogueState.objects.exclude(embedding_model=identity).update(embedding_model=identity)
                if was_changed:
                    discard_index()
            is_same = True
        self._has_set_the_model = True
        return is_same

    def _write(self, batch_size: int) -> bool:
        """Removes a batch of retired passages and adds a batch of waiting ones. Returns whether there were any."""
        vector_store, name = self._open_or_rebuild()
        if retired := list(Passage.objects.filter(entry=None)[:batch_size]):
            vector_store.remove(retired)
            Passage.objects.filter(id__in=[passage.id for passage in retired]).delete()
        waiting = list(_waiting_passages()[:batch_size])
        # An import's new entries wait until it is applied, or they would take the places of real ones in a search.
        if waiting and _staged_entries().filter(id__in=[passage.entry_id for passage in waiting]).exists():
            waiting = []
        if waiting:
            vector_store.add(waiting, self.embedder, self.frequencies(ITEMS, CatalogueState.load().revision))
            with transaction.atomic():
                if CatalogueState.objects.select_for_update().get().index_name == name:
                    Passage.objects.filter(id__in=[passage.id for passage in waiting]).update(embedded=True)
        return bool(retired or waiting)

    def _open(self, name: uuid.UUID) -> VectorStore:
        """Returns the store of this name. The one that is open is reused, unless its folder has gone."""
        place = f"{_desk_mark()}-{name.hex}" if settings.IS_CLUSTER else settings.DATA_DIR / "index" / name.hex
        vector_store = self.vector_store
        if vector_store and place == self._place and (isinstance(place, str) or place.is_dir()):
            return vector_store
        self.close()
        vector_store = VectorStore(place)
        self.vector_store = vector_store
        self._place = place
        self._is_checked = False
        return vector_store

    def _open_or_rebuild(self) -> tuple[VectorStore, uuid.UUID]:
        """Opens the index, and starts a new one if it is damaged or incomplete."""
        name = CatalogueState.load().index_name
        vector_store = None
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
            return self._open_or_rebuild()
        if isinstance(self._place, Path):
            for stale in set(self._place.parent.iterdir()) - {self._place}:
                shutil.rmtree(stale, ignore_errors=True)
        else:
            vector_store.delete_others(_desk_mark())
        self._is_checked = True
        return vector_store, name


def _desk_mark() -> str:
    """The part of a collection's name that tells this desk from others on the same server."""
    return f"factdesk-{derived('chroma')[:12]}"
