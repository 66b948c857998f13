"""Corrects typos, but never a real word: "pottery" must not become the shop's "battery"."""

from rapidfuzz import process
from rapidfuzz.distance import OSA

from catalog.text.words import singular
from conversations.assistant.language import FUNCTION_WORDS, SPELLINGS
from conversations.assistant.protocols import Catalogue

_OWN_WORDS = sorted(SPELLINGS)
_ENDINGS = ("ing", "ed", "er", "ers", "ly", "es", "able", "less", "ness")


def corrected(word: str, catalogue: Catalogue) -> list[str]:
    """The word, its correction, or the two words that were run together in it."""
    if not 3 <= len(word) <= 30 or not (word.isalpha() and word.isascii()) or _is_word(word, catalogue):
        return [word]
    if parts := catalogue.lexicon.parts_of(word):
        return parts
    slips = 1 if len(word) < 7 else 2
    near_in_length = catalogue.lexicon.words_of_length(range(len(word) - slips, len(word) + slips + 1))
    choices = _OWN_WORDS + (near_in_length if len(word) > 3 else [])
    near = process.extract(word, choices, scorer=OSA.distance, score_cutoff=slips, limit=8)
    # People seldom slip on the first letter, except by swapping it, and a short word has too many neighbours.
    fitting = [
        (distance, sorted(choice) != sorted(word), -len(choice), choice)
        for choice, distance, _ in near
        if sorted(choice) == sorted(word)
        or (
            choice[0] == word[0]
            and (distance == 1 or len(word) > 8 or catalogue.lexicon.knows(choice))
            and (len(word) > 4 or len(choice) > len(word) or bool(catalogue.lexicon.with_word(singular(choice))))
        )
    ]
    if fitting and min(fitting)[0] == 1:
        return [min(fitting)[-1]]
    for cut in range(1, len(word)):
        halves = [word[:cut], word[cut:]]
        is_joined = any(half in FUNCTION_WORDS for half in halves) and (
            min(map(len, halves)) > 1 or _is_letter_and_word(halves)
        )
        if is_joined and all(_is_known(half, catalogue) for half in halves):
            return halves
    return [min(fitting)[-1]] if fitting else [word]


def _is_letter_and_word(halves: list[str]) -> bool:
    """ "iwant" and "ushow" are two words each; "iphone" is not."""
    return halves[0] in ("a", "i", "u") and halves[1] in FUNCTION_WORDS


def _is_known(word: str, catalogue: Catalogue) -> bool:
    return word in SPELLINGS or singular(word) in SPELLINGS or catalogue.lexicon.knows(word)


def _is_word(word: str, catalogue: Catalogue) -> bool:
    bases = [word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending) and len(word) > len(ending) + 3]
    return _is_known(word, catalogue) or any(map(catalogue.is_word, [word, singular(word), *bases]))
