"""The evidence as sentences, each with the words that it affirms and those that it denies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from catalog.evidence import FAQ, ITEM, Record
from catalog.text.figures import Kind, find_figures
from catalog.text.figures.scanner import blank
from catalog.text.words import sentence_spans, singular, words
from conversations.assistant.factcheck.plain import plain
from conversations.assistant.language import (
    FUNCTION_WORDS,
    NEUTRAL,
    PRODUCT_NOUNS,
    SCOPE,
    TERMS,
    any_phrase,
    root,
    roots,
)

FREE = roots("free")
NEGATION = re.compile(rf"\b{any_phrase('negations')}\b|n't\b", re.I)
_PLEASANTRY = re.compile(
    rf"\b{any_phrase('pleasantries')}\b(?! to (?:bring|use|pay|return))|\b(?!interest|tax|duty)\w+-free\b", re.I
)
_CLAUSE_END = re.compile(
    r"[;()—]| [-–] |,? \b(?:but|however|although|though|whereas|while|so|which|whichever|as we)\b,?|, and\b"
    r"|,?(?<!even) (?=except|unless|if\b)| and (?=(?:we|you|it|they|there|no|do|does|is|are|can|cannot)\b)",
    re.I,
)
_OPENING_CLAUSE = re.compile(r"\s*(?:if|when|once|unless|except|for|yes|no|sorry|unfortunately)\b[^,]*,", re.I)
_TERMS_OR_SCOPE = TERMS | SCOPE
_SAYS_NOTHING = NEUTRAL | roots("offer provide include pay fee non excludes qualify require")
_ARTICLES = frozenset("a an the your our their".split())
_BEFORE_AN_OBJECT = frozenset("with by to in for on via from of accept accepts take cover covers and or return".split())
_AFTER_A_SUBJECT = frozenset("is are isnt arent can cannot cant may will wont get".split())
_VERBS_OF_TERMS = roots("refund return accept cancel deliver allow")


@dataclass(frozen=True)
class Passage:
    entry: int
    text: str
    affirmed: frozenset[str]
    denied: frozenset[str]
    setting: frozenset[str]  # Words of its title and heading, which have no polarity.

    @property
    def stated(self) -> frozenset[str]:
        return self.affirmed | self.denied

    def supports(self, said: frozenset[str], is_negative: bool, spare: frozenset[str] = frozenset()) -> bool:
        """`spare` are the words of `said` that it need not have."""
        same, opposite = (self.denied, self.affirmed) if is_negative else (self.affirmed, self.denied)
        is_contradicted = bool((said & opposite) - same - (self.setting - TERMS))
        if is_contradicted or not said & same or not said <= self.stated | self.setting | spare:
            return False
        # "Certificates are not refundable" does not say that nothing is.
        subject = self.denied - _VERBS_OF_TERMS - SCOPE
        return not is_negative or not subject or bool(subject & said)


def content_words(text: str) -> frozenset[str]:
    said = words(
        text.lower().replace("money back", "refund").replace("any time", "anytime").replace("even if", "regardless")
    )
    kept = (w for w in said if root(w) in _TERMS_OR_SCOPE or not (w in FUNCTION_WORDS or singular(w) in PRODUCT_NOUNS))
    return frozenset(map(root, kept)) - _SAYS_NOTHING


def spare_words(clause: str) -> frozenset[str]:
    """Verbs and asides that a paraphrase may add. What is accepted, returned or shipped to is never one of them."""
    said = [word for word in words(clause) if word not in _ARTICLES]
    subject_end = next((place for place, word in enumerate(said) if word in _AFTER_A_SUBJECT), 0)
    spare = {
        root(word)
        for before, word, after in list(zip(["", *said], said, [*said[1:], ""], strict=False))[subject_end:]
        if before not in _BEFORE_AN_OBJECT and singular(after) not in PRODUCT_NOUNS
    }
    return content_words(clause) & spare - _TERMS_OR_SCOPE


def clauses(sentence: str) -> Iterator[tuple[int, str]]:
    """The parts that have a polarity of their own, each with its offset."""
    sentence = _PLEASANTRY.sub(lambda match: " " * len(match[0]), sentence)
    cuts = {0, len(sentence), *(place for gap in _CLAUSE_END.finditer(sentence) for place in gap.span())}
    if opening := _OPENING_CLAUSE.match(sentence):
        cuts.add(opening.end())
    return ((start, sentence[start:end]) for start, end in pairwise(sorted(cuts)) if sentence[start:end].strip())


@lru_cache(maxsize=512)
def passages_of(record: Record) -> tuple[Passage, ...]:
    if not record.is_available:
        return ()
    if record.kind != ITEM:
        parts = (_passages(record, section.text, f"{record.title} {section.heading}") for section in record.sections)
        return tuple(passage for passages in parts for passage in passages)
    lines = [record.body, record.category, *(f"{detail.label} {detail.shown}" for detail in record.details)]
    lines += (f"{name} {value}" for offer in record.all_offers for name, value in offer.options)
    lines += ("On sale at a discount, a deal." for offer in record.offers if offer.former_price)
    return tuple(_passages(record, "\n".join(dict.fromkeys(lines)), f"{record.title} {record.category}"))


def _passages(record: Record, written: str, heading: str) -> Iterator[Passage]:
    text = plain(written).text
    masked = blank(text, ((figure.start, figure.end) for figure in find_figures(text) if figure.kind is not Kind.FREE))
    # "Is delivery free?" asks; it does not state.
    setting = content_words(heading) - (SCOPE | FREE if record.kind == FAQ else frozenset())
    lead_in = ""
    for number, (start, end) in enumerate(sentence_spans(masked)):
        sides: dict[bool, frozenset[str]] = {False: frozenset(), True: frozenset()}
        # An entry of a list goes on from the line above it, and a bare "No." from the FAQ's question.
        for _, clause in clauses(f"{lead_in} {masked[start:end]}"):
            sides[bool(NEGATION.search(clause))] |= content_words(clause)
        if record.kind == FAQ and number == 0:
            is_no = bool(re.match(r"\s*no\b", text, re.I) or (sides[True] and not sides[False]))
            sides[is_no] |= setting - sides[not is_no]
        yield Passage(record.id, text[start:end], sides[False], sides[True], setting)
        if masked[start:end].rstrip().endswith(":"):
            lead_in = masked[start:end]
        elif masked[end : end + 1] != "\n" or masked[end : end + 2] == "\n\n":
            lead_in = ""
