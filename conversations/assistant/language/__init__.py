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
GRAMMAR = _word_set(_words["grammar"])
CHATTER = _word_set(_words["chatter"])
FUNCTION_WORDS = GRAMMAR | CHATTER | _word_set(_words["light_verbs"]) | _word_set(_words["meta"])
PRODUCT_NOUNS = _word_set(_words["product_nouns"])
UNITS_OF_SALE = _word_set(_words["units_of_sale"])
_UNIT_STEMS = frozenset(map(stem, UNITS_OF_SALE))
COLOURS = _word_set(_words["colours"])
# Each spelling of a size, and each synonym's stem, maps to the first of its group.
SIZES = {spelling.replace(" ", ""): group[0] for group in _words["sizes"] for spelling in group}
_SYNONYMS = {stem(word): stem(group[0]) for group in _words["synonyms"] for word in group}


@lru_cache(maxsize=100_000)
def root(word: str) -> str:
    """One form for a word, its inflections and its synonyms."""
    return _SYNONYMS.get(stem(word), stem(word))


@lru_cache(maxsize=4096)
def with_synonyms(term: str) -> frozenset[str]:
    """A stem, and the stems of the words that mean the same."""
    term_root = _SYNONYMS.get(term)
    synonyms = [other for other, other_root in _SYNONYMS.items() if other_root == term_root]
    return frozenset({term, *synonyms})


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


def _attribute(name: str, table: dict[str, Any]) -> Attribute:
    return Attribute(
        name=name,
        label=table.get("label", name),
        columns=_word_set(table.get("columns", "")),
        cues=phrases(table["cues"]),
        weak_cues=phrases(table.get("weak_cues", ())),
        absorbs=_word_set(table.get("absorbs", "")),
        told_by=_word_set(table.get("told_by", "")),
    )


def _naming_words(attribute: Attribute) -> frozenset[str]:
    """The words of the attribute's column names and cues."""
    return attribute.columns.union(*attribute.cues)


_attributes = _load("attributes")
_topics = _load("topics")
ATTRIBUTES = {name: _attribute(name, table) for name, table in _attributes.items()}
ATTRIBUTE_NAMES = frozenset().union(*map(_naming_words, ATTRIBUTES.values()))
ATTRIBUTE_WORDS = ATTRIBUTE_NAMES.union(*(attribute.absorbs for attribute in ATTRIBUTES.values()))
# Each topic of a policy, with the stems that speak of it.
TOPICS = {name: frozenset().union(*map(with_synonyms, roots(table["words"]))) for name, table in _topics.items()}

_phrases = _load("phrases")
WORD_CLASSES = {name: _word_set(text) for name, text in _phrases["words"].items()}
# Each phrase with its tag, and for some tags a value: the places in a list, or the attribute that is asked for.
TAGS: dict[Phrase, tuple[str, str]] = {
    **{cue: ("weak_cue", name) for name, attribute in ATTRIBUTES.items() for cue in attribute.weak_cues},
    **{cue: ("cue", name) for name, attribute in ATTRIBUTES.items() for cue in attribute.cues},
    **{phrase: ("place", places) for places, text in _phrases["places"].items() for phrase in phrases(text.split(","))},
    **{phrase: (tag, "") for tag, text in _phrases["tags"].items() for phrase in phrases(text.split(","))},
}


def _labelled(examples_by_label: dict[str, list[str]]) -> dict[str, str]:
    """Maps each example to the label that it is listed under."""
    return {text: label for label, texts in examples_by_label.items() for text in texts}


# Every example with what it is an example of: an intent, a topic or an attribute.
EXAMPLES: dict[str, str] = {
    **_labelled(_load("intents")),
    **{text: name for name, table in (_topics | _attributes).items() for text in table.get("examples", ())},
}


def _inflections(word: str) -> list[str]:
    """The word, its plural and its past tense. Not all are real words, which does no harm: they share its stem."""
    plural = f"{word[:-1]}ies" if word.endswith("y") else f"{word}s"
    return [word, plural, f"{word.removesuffix('e')}ed"]


_synonym_words = [word for group in _words["synonyms"] for word in group]
# A typo is corrected to one of these, or to a word of the catalogue.
SPELLINGS = frozenset(
    {
        *FUNCTION_WORDS,
        *PRODUCT_NOUNS,
        *(f"{noun}s" for noun in PRODUCT_NOUNS),
        *(form for word in _synonym_words for form in _inflections(word)),
        *(word for phrase in TAGS for word in phrase),
        *WORD_CLASSES["person"],
        *(word for text, name in EXAMPLES.items() if name != "off_topic" for word in words(text)),
    }
)

_check = _load("check")
NEGATIONS = _word_set(_check["negations"])
QUALIFIERS = _word_set(_check["qualifiers"])
# Words that do not tell what a figure is of.
LIGHT_ROOTS = frozenset(map(root, FUNCTION_WORDS | PRODUCT_NOUNS)) - frozenset(map(root, QUALIFIERS))
LINKING_WORDS = _word_set(_check["linking"])
YES = _word_set(_check["yes"])
AGREEMENT = _word_set(_check["agreement"])
SENSITIVE_EXAMPLES = tuple(_check["sensitive"])

# For each kind of statement, every example with what it is an example of.
STATEMENTS: dict[str, dict[str, str]] = {kind: _labelled(table) for kind, table in _load("statements").items()}

_requests = _load("requests")


@cache
def request_pattern(name: str) -> re.Pattern[str]:
    """Compiles the named patterns of `requests.toml` as one, with each <part> replaced by its definition."""

    def expanded(pattern: str) -> str:
        return re.sub("(?<!P)<([a-z]+)>", lambda part: f"(?:{expanded(_requests['parts'][part[1]])})", pattern)

    return re.compile("|".join(map(expanded, _requests["patterns"][name])), re.I)
