"""The English that the assistant knows, loaded from the TOML files beside this one."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from catalog.text.words import stem, words

Phrase = tuple[str, ...]


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def phrases(texts: Iterable[str]) -> tuple[Phrase, ...]:
    return tuple(tuple(text.split()) for text in texts)


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_words = _load("words")
GRAMMAR, CHATTER = _word_set(_words["grammar"]), _word_set(_words["chatter"])
FUNCTION_WORDS = GRAMMAR | CHATTER | _word_set(_words["light_verbs"]) | _word_set(_words["meta"])
PRODUCT_NOUNS = _word_set(_words["product_nouns"])
UNITS_OF_SALE = _word_set(_words["units_of_sale"])
_UNIT_STEMS = frozenset(map(stem, UNITS_OF_SALE))
COLOURS = _word_set(_words["colours"])
SIZES = {spelling.replace(" ", ""): group[0] for group in _words["sizes"] for spelling in group}
_SYNONYMS = {stem(word): stem(group[0]) for group in _words["synonyms"] for word in group}


@lru_cache(maxsize=100_000)
def root(word: str) -> str:
    """One form for a word, its inflections and its synonyms."""
    return _SYNONYMS.get(stem(word), stem(word))


@lru_cache(maxsize=4096)
def with_synonyms(term: str) -> frozenset[str]:
    """A stem, and the stems of the words that mean the same."""
    return frozenset({term, *(other for other, own in _SYNONYMS.items() if own == _SYNONYMS.get(term))})


@lru_cache(maxsize=4096)
def roots(text: str) -> frozenset[str]:
    return frozenset(root(word) for word in words(text.lower().replace("money back", "refund")))


def content_roots(text: str) -> frozenset[str]:
    return frozenset(root(word) for word in words(text) if word not in FUNCTION_WORDS)


def is_unit_of_sale(word: str) -> bool:
    return stem(word) in _UNIT_STEMS


@dataclass(frozen=True)
class Attribute:
    name: str
    label: str
    columns: frozenset[str]
    cues: tuple[Phrase, ...]
    weak_cues: tuple[Phrase, ...]
    absorbs: frozenset[str]
    told_by: frozenset[str]


_attributes, _topics = _load("attributes"), _load("topics")
ATTRIBUTES = {
    name: Attribute(
        name,
        table.get("label", name),
        _word_set(table.get("columns", "")),
        phrases(table["cues"]),
        phrases(table.get("weak_cues", ())),
        _word_set(table.get("absorbs", "")),
        _word_set(table.get("told_by", "")),
    )
    for name, table in _attributes.items()
}
ATTRIBUTE_NAMES = frozenset(
    word for each in ATTRIBUTES.values() for group in (each.columns, *each.cues) for word in group
)
ATTRIBUTE_WORDS = ATTRIBUTE_NAMES.union(*(each.absorbs for each in ATTRIBUTES.values()))
TOPICS = {name: frozenset().union(*map(with_synonyms, roots(table["words"]))) for name, table in _topics.items()}

_phrases = _load("phrases")
WORD_CLASSES = {name: _word_set(text) for name, text in _phrases["words"].items()}
# Each phrase with its tag, and for some tags a value: the places in a list, or the attribute that is asked for.
TAGS: dict[Phrase, tuple[str, str]] = {
    **{cue: ("weak_cue", each.name) for each in ATTRIBUTES.values() for cue in each.weak_cues},
    **{cue: ("cue", each.name) for each in ATTRIBUTES.values() for cue in each.cues},
    **{way: ("place", at) for at, text in _phrases["places"].items() for way in phrases(text.split(","))},
    **{way: (tag, "") for tag, text in _phrases["tags"].items() for way in phrases(text.split(","))},
}

# Every example with what it is an example of: an intent, a topic or an attribute.
EXAMPLES: dict[str, str] = {
    **{text: name for name, texts in _load("intents").items() for text in texts},
    **{text: name for name, table in (_topics | _attributes).items() for text in table.get("examples", ())},
}


def _inflections(word: str) -> list[str]:
    """Not all are real words, which does no harm: they share the word's stem."""
    return [word, f"{word[:-1]}ies" if word.endswith("y") else f"{word}s", f"{word.removesuffix('e')}ed"]


# A typo is corrected to one of these, or to a word of the catalogue.
SPELLINGS = frozenset(
    {
        *FUNCTION_WORDS,
        *PRODUCT_NOUNS,
        *(f"{noun}s" for noun in PRODUCT_NOUNS),
        *(form for group in _words["synonyms"] for word in group for form in _inflections(word)),
        *(word for phrase in TAGS for word in phrase),
        *WORD_CLASSES["person"],
        *(word for text, name in EXAMPLES.items() if name != "off_topic" for word in words(text)),
    }
)

_check = _load("check")
NEGATIONS, QUALIFIERS = _word_set(_check["negations"]), _word_set(_check["qualifiers"])
# Words that a rewording may add or drop freely.
LIGHT_ROOTS = frozenset(map(root, FUNCTION_WORDS | PRODUCT_NOUNS)) - frozenset(map(root, QUALIFIERS))
REPLY_EXAMPLES: dict[str, str] = {text: kind for kind, texts in _check["examples"].items() for text in texts}
SENSITIVE_EXAMPLES = tuple(_check["sensitive"])

# For each kind of statement, every example with what it is an example of.
STATEMENTS: dict[str, dict[str, str]] = {
    kind: {text: name for name, texts in table.items() for text in texts} for kind, table in _load("statements").items()
}

_order_intents = _load("order_intents")


@cache
def intent_pattern(name: str) -> re.Pattern[str]:
    def expanded(pattern: str) -> str:
        return re.sub("<([a-z]+)>", lambda part: f"(?:{expanded(_order_intents['parts'][part[1]])})", pattern)

    return re.compile("|".join(map(expanded, _order_intents["patterns"][name])), re.I)
