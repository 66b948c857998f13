"""Groups misses (unanswered questions, thumbs-down, rejected drafts) by meaning. It runs in the background."""

import base64
from collections import defaultdict

import numpy as np
from django.db import transaction

from catalog.search.embeddings import Vector, load_embedder
from catalog.text.words import words
from conversations.assistant.language import FUNCTION_WORDS, PRODUCT_NOUNS
from conversations.models import Miss, MissGroup

SAME_MEANING = 0.55
BATCH, MISSES_COMPARED = 100, 5000


def group_new_misses() -> None:
    if not (new := list(Miss.objects.filter(group=None).select_related("question").order_by("id")[:BATCH])):
        return
    vectors = [load_embedder().compute(_gist(miss.question.text)) for miss in new]
    sums: dict[int, Vector] = defaultdict(lambda: np.zeros_like(vectors[0]))
    for group, stored in (
        Miss.objects.exclude(group=None).order_by("-id").values_list("group", "vector")[:MISSES_COMPARED]
    ):
        # One made without the embedding model has another length.
        if len(vector := np.frombuffer(base64.b64decode(stored), np.float16)) == len(vectors[0]):
            sums[group] += vector
    for miss, own in zip(new, vectors, strict=True):
        with transaction.atomic():
            group = _nearest(sums, own) or MissGroup.objects.create().pk
            Miss.objects.filter(pk=miss.pk).update(
                group=group, vector=base64.b64encode(own.astype(np.float16).tobytes()).decode()
            )
        sums[group] += own


def _gist(question: str) -> str:
    """The question's topic words. Whole, "do you sell pianos?" would be too similar to "do you sell saddles?"."""
    return (
        " ".join(word for word in words(question) if word not in FUNCTION_WORDS and word not in PRODUCT_NOUNS)
        or question
    )


def _nearest(sums: dict[int, Vector], vector: Vector) -> int | None:
    if not sums:
        return None
    centres = np.stack(list(sums.values()))
    closeness = centres @ vector / np.maximum(np.linalg.norm(centres, axis=1), 1e-6)
    return list(sums)[int(closeness.argmax())] if closeness.max() >= SAME_MEANING else None
