"""Compares a message with the example messages of each intent, policy topic and attribute."""

from collections.abc import Iterable
from statistics import fmean

from conversations.assistant.language import EXAMPLES
from conversations.assistant.protocols import Catalogue

# Similarities to an example.
CLEAR = 0.7
LIKELY = 0.55
FAINT = 0.35

EXAMPLE_TEXTS = tuple(text.lower().replace("'", "").replace(",", "") for text in EXAMPLES)


def resemblances(text: str, catalogue: Catalogue) -> dict[str, float]:
    """Each intent, topic and attribute with the text's similarity to its nearest example, the nearest first."""
    return _nearest(zip(catalogue.similarities(text, EXAMPLE_TEXTS), EXAMPLES.values(), strict=True))


def likeness_among(examples: dict[str, str], text: str, catalogue: Catalogue) -> dict[str, float]:
    """Each name with the text's similarity to its nearest example, the nearest first. `examples` maps text to name."""
    return _nearest(zip(catalogue.similarities(text, tuple(examples)), examples.values(), strict=True))


def mean_likeness(examples: dict[str, str], text: str, catalogue: Catalogue, nearest: int) -> dict[str, float]:
    """Each name with the text's mean similarity to its `nearest` closest examples.

    A single example may be close only because it is spelled alike: "Muslim", "Mustafa".
    """
    scored = sorted(zip(catalogue.similarities(text, tuple(examples)), examples.values(), strict=True), reverse=True)
    means = {}
    for name in set(examples.values()):
        scores = [score for score, example_name in scored if example_name == name]
        means[name] = fmean(scores[:nearest])
    return means


def _nearest(scored: Iterable[tuple[float, str]]) -> dict[str, float]:
    nearest: dict[str, float] = {}
    for score, name in scored:
        if score > nearest.get(name, -2):
            nearest[name] = score
    names = sorted(nearest, key=lambda name: (nearest[name], name), reverse=True)
    return {name: nearest[name] for name in names}
