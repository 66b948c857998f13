"""Finds the policy section or FAQ that answers a clause, and the part of it to quote."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from catalog.evidence import FAQ, SHOP_TEXTS, Hit, Record
from catalog.text.passages import section_text
from catalog.text.words import sentences, words
from conversations.assistant.attributes import PRICE
from conversations.assistant.language import ATTRIBUTES, CHATTER, FUNCTION_WORDS, GRAMMAR, TOPICS, root, roots
from conversations.assistant.protocols import Catalogue
from conversations.assistant.understanding.clause import Clause

QUOTED_WHOLE = 400  # characters
LONG_LIST = 8  # lines
RERANKED = 5
# Scores are a cosine similarity plus the bonuses below.
GOOD, GOOD_FOR_OWN_FAQ, CERTAIN = 0.52, 0.36, 0.85
WORTH_A_SECOND_LOOK = 0.22
UNRELATED_WORD = 0.17
SENTENCE_ANSWERS = 0.36
_PLAIN = roots(" ".join(FUNCTION_WORDS))
_OPENS_A_TIME = frozenset("at after before once when during".split())


@dataclass(frozen=True)
class Text:
    record: Record
    section: int
    similarity: float
    bonus: float
    coverage: float  # The share of the clause's topic words that it has.
    is_on_topic: bool

    @property
    def score(self) -> float:
        return self.similarity + self.bonus

    @property
    def passage(self) -> str:
        return section_text(self.record.title, self.record.sections[self.section])

    @property
    def is_good(self) -> bool:
        return self.score >= (GOOD_FOR_OWN_FAQ if self.record.about else GOOD)

    @property
    def is_certain(self) -> bool:
        return self.is_good and (self.is_on_topic or self.score >= CERTAIN)

    @property
    def shares_words(self) -> bool:
        return self.coverage > 0 or self.is_on_topic


def find_text(clause: Clause, topics: list[str], item: Record | None, catalogue: Catalogue) -> Text | None:
    """The best of the shop's own texts and the item's FAQs, if it is good enough."""
    query = " ".join(word for word in clause.text.split() if word not in CHATTER) or clause.text
    marks = frozenset().union(*(TOPICS[topic] for topic in topics))
    hits = catalogue.search(SHOP_TEXTS, query, [*(token.word for token in clause.topic), *sorted(marks)])
    hits += catalogue.search_faqs_of(item.id, query) if item else []
    records = {record.id: record for record in catalogue.read(hit.entry for hit in hits) if record.active}
    texts = [
        _scored(record, hit, clause, marks)
        for hit in hits
        if (record := records.get(hit.entry)) and hit.section < len(record.sections)
    ]
    best = sorted((text for text in texts if text.score >= WORTH_A_SECOND_LOOK), key=lambda text: -text.score)
    best = [_second_look(text, query, clause, item, catalogue) for text in best[:RERANKED]]
    # What the item's own FAQ says overrides what holds for the shop in general.
    best.sort(key=lambda text: -text.score - 0.1 * bool(text.record.about))
    return next((text for text in best if text.is_good and _explains_the_words(text, clause, catalogue)), None)


def _scored(record: Record, hit: Hit, clause: Clause, marks: frozenset[str]) -> Text:
    passage = section_text(record.title, record.sections[hit.section])
    present, title, said = roots(passage), roots(record.title), clause.topic_roots
    # Words that name the policy are in all its sections. The others say which section.
    weights = {word: 0.5 if word in marks else 1 for word in said}
    coverage = sum(weights[word] for word in said & present) / sum(weights.values()) if said else 0
    is_general = hit.section == 0 and record.kind != FAQ and bool(said & title) and said <= title | _throughout(record)
    # Pairs of words tell "check in" from "check out", which the embedding hardly does.
    shared_pairs = sum(not GRAMMAR.issuperset(pair) for pair in _pairs(clause.text) & _pairs(passage))
    bonus = 0.27 * coverage + 0.2 * bool(marks & present) + 0.12 * bool(marks & title)
    bonus += 0.12 * is_general + 0.05 * min(shared_pairs, 2)
    return Text(record, hit.section, hit.similarity, bonus, coverage, bool(marks & present))


def _throughout(policy: Record) -> frozenset[str]:
    """The words that every section has."""
    return frozenset.intersection(*(roots(section.text) for section in policy.sections))


@lru_cache(maxsize=4096)
def _pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(words(text)))


def _second_look(text: Text, query: str, clause: Clause, item: Record | None, catalogue: Catalogue) -> Text:
    """A question is nearer to another question, or to one sentence, than to a whole passage."""
    record, section = text.record, text.record.sections[text.section]
    if record.kind == FAQ:
        name = set(words(item.title)) if item and record.about else set()
        nearer = [" ".join(word for word in words(record.title) if word not in name)]
    else:
        lines = sorted(sentences(section.text), key=lambda line: -len(clause.topic_roots & roots(line)))
        nearer = [section.heading.rpartition("›")[2] or record.title, *lines[:1]]
    # Without its framing ("do you know if they…"), a wordy question is nearer still.
    gist = " ".join(token.word for token in clause.topic) if len(clause.tokens) > 2 * len(clause.topic) + 3 else ""
    similarity = max(catalogue.similarities(asked, [each])[0] for each in nearer for asked in (query, gist) if asked)
    return replace(text, similarity=max(text.similarity, (text.similarity + 2 * similarity) / 3))


def _explains_the_words(text: Text, clause: Clause, catalogue: Catalogue) -> bool:
    """ "Is there a hostel for students?" sounds like "Is there a student discount?", but for its main word."""
    missing = [token.word for token in clause.topic if root(token.word) not in roots(text.passage)]
    if text.is_on_topic or text.record.about or 2 * len(missing) < len(clause.topic) or not missing:
        return True
    # "Do I get a certificate at the end?" is the whole question of an FAQ, and a circumstance.
    first, *later = clause.topic_runs()
    is_whole_question = {root(token.word) for token in first} == roots(text.record.title) - _PLAIN
    if is_whole_question and later and clause.tokens[clause.tokens.index(first[-1]) + 1].word in _OPENS_A_TIME:
        return True
    return catalogue.similarities(" ".join(missing), [text.passage])[0] >= UNRELATED_WORD


def excerpt(record: Record, section: int, said: Iterable[str]) -> str:
    """A short policy is quoted whole, so that no condition is lost; of a long list, the lines asked about."""
    if len(record.sections) > 1 and sum(len(part.text) for part in record.sections) <= QUOTED_WHOLE:
        return "\n\n".join(f"{part.heading.rpartition('› ')[2]}: {part.text}".lstrip(": ") for part in record.sections)
    text = record.sections[section].text
    lines = text.split("\n")
    entries = [line for line in lines if line.lstrip().startswith("- ")]
    telling = set(said) - roots(" ".join([record.title, *(line for line in lines if line not in entries)]))
    asked = [line for line in entries if telling & roots(line)]
    if len(entries) < LONG_LIST or not asked:
        return text
    return "\n".join(line for line in lines if line in asked or line not in entries)


def describing_sentences(clause: Clause, item: Record, catalogue: Catalogue) -> str:
    """What the item's description and attributes say on the clause's topic, or ""."""
    lines = [*(f"{detail.label}: {detail.shown}" for detail in item.details), *sentences(item.body)[:40]]
    said = clause.topic_roots - roots(item.title)
    if not lines or not said:
        return ""
    shares = [len(said & roots(line)) / len(said) for line in lines]
    if max(shares) >= 0.5:
        return " ".join([line for line, share in zip(lines, shares, strict=True) if share == max(shares)][:3])
    scores = catalogue.similarities(" ".join(token.word for token in clause.topic), lines[:16])
    return lines[scores.index(max(scores))] if max(scores) >= SENTENCE_ANSWERS else ""


def sentences_about(asks: Iterable[str], item: Record) -> str:
    """What the description says of attributes that the item has no column for: "Weighs 250 g."."""
    asked = [ATTRIBUTES[ask] for ask in asks if ask in ATTRIBUTES and ask != PRICE]
    cues = {root(cue[0]) for attribute in asked for cue in attribute.cues if len(cue) == 1}
    cues |= {root(word) for attribute in asked for word in attribute.told_by}
    return " ".join([line for line in sentences(item.body) if cues & roots(line)][:2])
