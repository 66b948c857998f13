"""Compares a message with the example messages of each intent, policy topic and attribute."""

from collections.abc import Iterable
from statistics import fmean

from conversations.assistant.language import EXAMPLES
from conversations.assistant.protocols import Catalogue

CLEAR, LIKELY, FAINT = 0.7, 0.55, 0.35  # Similarities to an example.
EXAMPLE_TEXTS = tuple(text.lower().replace("'", "").replace(",", "") for text in EXAMPLES)


def resemblances(text: str, catalogue: Catalogue) -> dict[str, float]:
    """Each name with the similarity of its nearest example, the nearest first."""
    return _nearest(zip(catalogue.similarities(text, EXAMPLE_TEXTS), EXAMPLES.values(), strict=True))


def likeness_among(examples: dict[str, str], text: str, catalogue: Catalogue) -> dict[str, float]:
    """The same for other examples, each given with its name."""
    return _nearest(zip(catalogue.similarities(text, tuple(examples)), examples.values(), strict=True))


def mean_likeness(examples: dict[str, str], text: str, catalogue: Catalogue, nearest: int) -> dict[str, float]:
    """Each name with the mean of its nearest examples. One alone may only be spelled alike: "Muslim", "Mustafa"."""
    scored = sorted(zip(catalogue.similarities(text, tuple(examples)), examples.values(), strict=True), reverse=True)
    return {name: fmean([score for score, each in scored if each == name][:nearest]) for name in set(examples.values())}


def _nearest(scored: Iterable[tuple[float, str]]) -> dict[str, float]:
    nearest: dict[str, float] = {}
    for score, name in scored:
        if score > nearest.get(name, -2):
            nearest[name] = score
    return dict(sorted(nearest.items(), key=lambda each: each[::-1], reverse=True))
