import time
from typing import Any

import httpx
from django.core.management import CommandError
from filelock import Timeout

from catalog.search import index
from catalog.search.embeddings import load_embedder
from catalog.search.full_text import rebuild_full_text
from desk.commands import DeskCommand

PATIENCE_SECONDS = 60


class Command(DeskCommand):
    help = "Builds the search index again from the database. Safe while the server runs."

    def handle(self, *args: Any, **options: Any) -> None:
        embedder = load_embedder()
        rebuild_full_text()
        if not embedder.is_semantic:
            raise CommandError("Keyword search was rebuilt, but the vector index needs the embedding model.")
        index.discard_index()
        try:
            with index.ownership():
                chroma = index.Index(embedder)
                chroma.catch_up()
                chroma.close()
            _wait_for_server()  # In a cluster, a server may have taken over the backlog.
        except Timeout:
            self.stdout.write("The running server owns the index, and is rebuilding it.")
            _wait_for_server()
        except httpx.HTTPError as error:
            raise CommandError(f"The Chroma server at CHROMA_URL does not answer: {error}.") from None
        self.stdout.write("The index is rebuilt.")


def _wait_for_server() -> None:
    """Waits until every entry is indexed. Fails if the backlog stays the same for `PATIENCE_SECONDS`."""
    left = index.backlog()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while now_left := index.backlog():
        if now_left != left:
            left = now_left
            deadline = time.monotonic() + PATIENCE_SECONDS
        if time.monotonic() > deadline:
            raise CommandError(f"The server has stopped indexing with {left} entries left. Its log says why.")
        time.sleep(0.2)
