"""Stores and searches the passages' vectors in Chroma, embedded or on a server."""

import os
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from django.conf import settings

from catalog.models import Passage
from catalog.records import ITEM_FAQS, ITEMS, SHOP_TEXTS
from catalog.search.embeddings import Embedder, Vector
from catalog.text.frequencies import Frequencies

# A Chroma write holds the GIL, so a large one would freeze every conversation.
SERVING_BATCH = 16
READ_SECONDS = 3
SHELVES = (ITEMS, SHOP_TEXTS, ITEM_FAQS)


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
