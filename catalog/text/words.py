"""How text is cut into words. Search, understanding and the fact check share it, so that they agree."""

import re
import threading
import unicodedata
from functools import lru_cache

import snowballstemmer

WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")

_stemmer = snowballstemmer.stemmer("english")
_stemmer_in_use = threading.Lock()


@lru_cache(maxsize=100_000)
def fold(word: str) -> str:
    """Lower case, without accents or apostrophes."""
    decomposed = unicodedata.normalize("NFKD", word.casefold())
    return "".join(c for c in decomposed if not unicodedata.combining(c) and c not in "'’")


def words(text: str) -> list[str]:
    return [fold(word) for word in WORD.findall(text)]


@lru_cache(maxsize=100_000)
def singular(word: str) -> str:
    """The same form for a noun and its plural. Gentler than `stem`, so it suits names."""
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if len(word) > 4 and word.endswith("ie"):
        return word[:-2] + "y"
    if word.endswith(("sses", "shes", "ches", "xes")) and len(word) > 4:
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")) else word


@lru_cache(maxsize=4096)
def name_words(text: str) -> tuple[str, ...]:
    return tuple(singular(word) for word in words(text) if word not in ("and", "the"))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    with _stemmer_in_use:
        return str(_stemmer.stemWord(word))


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in words(text))


def code_of(sku: str) -> str:
    """A SKU as it is compared: any case, any spacing."""
    return "".join(words(sku))


_SENTENCE_END = re.compile(
    r"\n+|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Rs|rs|Mr|Ms|Dr|St|vs|No)\.)(?<!\be\.g\.)(?<!\bi\.e\.) +"
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    spans, start = [], 0
    for gap in _SENTENCE_END.finditer(text):
        spans.append((start, gap.start()))
        start = gap.end()
    return [(start, end) for start, end in [*spans, (start, len(text))] if text[start:end].strip()]


def sentences(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in sentence_spans(text)]
