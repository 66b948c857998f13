"""Compares a message with the example messages of each intent, policy topic and attribute."""

from conversations.assistant.language import EXAMPLES
from conversations.assistant.protocols import Catalogue

CLEAR, LIKELY, FAINT = 0.7, 0.55, 0.35  # Similarities to an example.
EXAMPLE_TEXTS = tuple(text.lower().replace("'", "").replace(",", "") for text in EXAMPLES)


def resemblances(text: str, catalogue: Catalogue) -> dict[str, float]:
    """Each name with the similarity of its nearest example, the nearest first."""
    scored = zip(catalogue.similarities(text, EXAMPLE_TEXTS), EXAMPLES.values(), strict=True)
    nearest: dict[str, float] = {}
    for score, name in sorted(scored, reverse=True):
        nearest.setdefault(name, score)
    return nearest
