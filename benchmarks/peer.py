"""The floor (embed, query Chroma) and the peer (LlamaIndex's chat engine), on a copy of the desk's own vectors."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import chromadb
import django
from llama_index.core import VectorStoreIndex
from llama_index.core.chat_engine import CondensePlusContextChatEngine
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.schema import TextNode
from llama_index.llms.openai_like import OpenAILike
from llama_index.vector_stores.chroma import ChromaVectorStore

from catalog.search.embeddings import load_embedder

RESULTS = 5


class _SameEmbedder(BaseEmbedding):
    """With the cache of recent texts that the desk has."""

    def _get_query_embedding(self, query: str) -> list[float]:
        return load_embedder().embed(query).tolist()

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return self._get_query_embedding(query)

    _get_text_embedding = _get_query_embedding


class Peer:
    def __init__(self, folder: Path, model_url: str) -> None:
        os.environ.update(DJANGO_SETTINGS_MODULE="desk.settings", DESK_DATA_DIR=str(folder / "peer"))
        django.setup()
        copy = shutil.copytree(next((folder / "data" / "index").iterdir()), folder / "peer" / "index")
        client = chromadb.PersistentClient(copy, chromadb.Settings(anonymized_telemetry=False))
        with closing(sqlite3.connect(folder / "data" / "desk.sqlite3")) as database:
            texts = dict(database.execute("SELECT CAST(id AS text), text FROM catalog_passage"))
        # The desk keeps no text in Chroma, and the peer needs it there.
        store = ChromaVectorStore(
            client.create_collection("peer", configuration={"hnsw": {"space": "cosine"}}, embedding_function=None)
        )
        for shelf in ("items", "shop-texts"):
            found: Any = client.get_collection(shelf, embedding_function=None).get(include=["embeddings"])
            pairs = list(zip(found["ids"], found["embeddings"].tolist(), strict=True))
            for start in range(0, len(pairs), 5000):
                store.add([TextNode(id_=id_, text=texts[id_], embedding=v) for id_, v in pairs[start : start + 5000]])
        self._items = client.get_collection("items", embedding_function=None)
        self._retriever = VectorStoreIndex.from_vector_store(store, _SameEmbedder()).as_retriever(
            similarity_top_k=RESULTS
        )
        self._model = OpenAILike(
            model="stub", api_base=model_url, api_key="unused", is_chat_model=True, context_window=128_000
        )

    def floor(self, question: str) -> None:
        self._items.query(query_embeddings=load_embedder().compute(question), n_results=RESULTS, include=["distances"])

    def new_chat(self) -> Any:
        return CondensePlusContextChatEngine.from_defaults(self._retriever, self._model).chat
