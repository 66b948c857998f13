"""Corrects typos, but never a real word: "pottery" must not become the shop's "battery"."""

from rapidfuzz import process
from rapidfuzz.distance import OSA

from catalog.text.words import singular
from conversations.assistant.language import FUNCTION_WORDS, SPELLINGS
from conversations.assistant.protocols import Catalogue

_ASSISTANT_WORDS = sorted(SPELLINGS)
# The embedding model knows "fold" as a word but not "foldable", which would then be corrected as a typo.
_ENDINGS = ("ing", "ed", "er", "ers", "ly", "es", "able", "less", "ness")


def corrected(word: str, catalogue: Catalogue) -> list[str]:
    """The word, its correction, or the two words that were run together in it."""
    if not 3 <= len(word) <= 30 or not (word.isalpha() and word.isascii()) or is_word(word, catalogue):
        return [word]
    if parts := catalogue.lexicon.parts_of(word):
        return parts
    correction, distance = _nearest_word(word, catalogue)
    if distance == 1:
        return [correction]
    return _as_two_words(word, catalogue) or [correction]


def _nearest_word(word: str, catalogue: Catalogue) -> tuple[str, int | None]:
    """The likeliest correction and its edit distance. The word itself and None, if there is no correction."""
    max_distance = 1 if len(word) < 7 else 2
    lengths = range(len(word) - max_distance, len(word) + max_distance + 1)
    shop_words = catalogue.lexicon.words_of_length(lengths)
    choices = _ASSISTANT_WORDS + shop_words if len(word) > 3 else _ASSISTANT_WORDS
    neighbours = process.extract(word, choices, scorer=OSA.distance, score_cutoff=max_distance, limit=8)
    # The nearest wins, then one with the same letters, then the longest.
    ranks = []
    for choice, distance, _ in neighbours:
        has_same_letters = sorted(choice) == sorted(word)
        if has_same_letters or _is_likely_typo(word, choice, distance, catalogue):
            ranks.append((distance, not has_same_letters, -len(choice), choice))
    if not ranks:
        return word, None
    distance, _, _, choice = min(ranks)
    return choice, distance


def _is_likely_typo(word: str, choice: str, distance: int, catalogue: Catalogue) -> bool:
    if choice[0] != word[0]:
        return False  # People seldom slip on the first letter, except by swapping it.
    if not (distance == 1 or len(word) > 8 or catalogue.lexicon.knows(choice)):
        return False
    # A short word has too many neighbours.
    return len(word) > 4 or len(choice) > len(word) or bool(catalogue.lexicon.with_word(singular(choice)))


def _as_two_words(word: str, catalogue: Catalogue) -> list[str]:
    """The two words that were run together in this one, as in "iwant" and "lawnmowers". Empty if there are none."""
    for cut in range(1, len(word)):
        halves = [word[:cut], word[cut:]]
        if min(map(len, halves)) > 3 and all(map(catalogue.lexicon.knows, halves)):
            return halves
        if not any(half in FUNCTION_WORDS for half in halves):
            continue
        if min(map(len, halves)) == 1 and not _is_letter_and_word(halves):
            continue
        if all(_is_known(half, catalogue) for half in halves):
            return halves
    return []


def _is_letter_and_word(halves: list[str]) -> bool:
    """Whether they are a one-letter word and a function word, as in "iwant" and "ushow" but not in "iphone"."""
    return halves[0] in ("a", "i", "u") and halves[1] in FUNCTION_WORDS


def _is_known(word: str, catalogue: Catalogue) -> bool:
    return word in SPELLINGS or singular(word) in SPELLINGS or catalogue.lexicon.knows(word)


def is_word(word: str, catalogue: Catalogue) -> bool:
    bases = [word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending) and len(word) > len(ending) + 3]
    return _is_known(word, catalogue) or any(map(catalogue.is_word, [word, singular(word), *bases]))
