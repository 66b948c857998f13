"""Finds the part of an entry that answers: an item's own sentences and attributes, or the sections of a policy."""

from dataclasses import dataclass

from catalog.records import FAQ, ITEMS, Record
from catalog.text.terms import text_terms
from catalog.text.words import sentences, singular, words
from conversations.assistant.attributes import OWN
from conversations.assistant.evidence.scoring import FOUND, Query
from conversations.assistant.evidence.search import Match
from conversations.assistant.protocols import Catalogue

DESCRIPTION_READ = 20_000  # characters
SENTENCES_EMBEDDED = 24
SENTENCES_QUOTED = 3
LONGEST_SENTENCE = 600
QUOTE_LENGTH = 700
ANSWER_LENGTH = 2500  # An FAQ's answer is meant to be read whole.


@dataclass(frozen=True)
class Excerpt:
    score: float = 0
    text: str = ""
    asks: tuple[str, ...] = ()  # The item's attributes that answer.


def search_item(catalogue: Catalogue, query: Query, item: Record, hints: frozenset[str] = frozenset()) -> Excerpt:
    """Finds the attribute, or the few sentences of the description, that best answer the query.

    `hints` are terms that mark an answer as well as the query's own do, such as "steel" for "made of".
    """
    frequencies = catalogue.frequencies(ITEMS)
    description = dict.fromkeys(sentence[:LONGEST_SENTENCE] for sentence in sentences(item.body[:DESCRIPTION_READ]))
    # Each passage, with the ask for its attribute. A sentence has "".
    passages = {f"{detail.label}: {detail.shown}": OWN + detail.name for detail in item.details}
    for sentence in description:
        if not (_is_heading(sentence) or frequencies.is_boilerplate(sentence)):
            passages[sentence] = ""

    attribute_names = _attributes_asked_by_value(catalogue, query)
    coverages: dict[str, float] = {}
    for text, ask in passages.items():
        terms = frozenset(text_terms(text))
        is_asked_for = ask.removeprefix(OWN) in attribute_names and len(query.terms) < 3
        coverages[text] = 1 if is_asked_for or hints & terms else query.share_in(terms, frequencies)

    scores = {}
    for text in sorted(passages, key=lambda text: -coverages[text])[:SENTENCES_EMBEDDED]:
        similarity = catalogue.similarities(query.text, [text])[0]
        weight = 0.4 if passages[text] else 0.25
        scores[text] = 0.16 + similarity + weight * coverages[text]
    if not scores:
        return Excerpt()

    best, *others = sorted(scores, key=lambda text: -scores[text])[:SENTENCES_QUOTED]
    if passages[best]:
        return Excerpt(scores[best], asks=(passages[best],))
    threshold = max(scores[best], FOUND) - 0.2
    best_sentences = {best, *(text for text in others if not passages[text] and scores[text] > threshold)}
    return Excerpt(scores[best], " … ".join(sentence for sentence in description if sentence in best_sentences))


def _attributes_asked_by_value(catalogue: Catalogue, query: Query) -> set[str]:
    """The attributes that have a word of the query as a value. "Is it red?" asks for the one that is ever "red"."""
    names = set()
    for word in words(query.text):
        attributes = catalogue.lexicon.attributes_with(singular(word))
        if attributes and text_terms(word)[0] in query.terms:
            names.update(attributes)
    return names


def _is_heading(line: str) -> bool:
    return (line.endswith(":") or line.isupper()) and len(line.split()) <= 4 and not any(map(str.isdigit, line))


def text_of(match: Match) -> tuple[str, bool]:
    """The text to quote, and whether it is only part of a table or of an FAQ's answer.

    It is the best section, with those about as good that fit.
    """
    rows = _table_rows(match)
    wants_whole_table = len(set(rows) & set(match.sections)) > 1  # No one row was asked for.
    numbers = _sections_to_quote(match, rows, wants_whole_table)
    separator = "\n" if set(numbers) <= set(rows) else "\n\n"
    text = separator.join(_paragraphs(match, numbers))
    if match.record.kind == FAQ:
        return text, len(numbers) < len(match.record.sections)
    return text, wants_whole_table and not set(rows) <= set(numbers)


def _table_rows(match: Match) -> list[int]:
    """The section numbers of all the rows of the table that the best section is in. Empty if it is not a row."""
    sections = match.record.sections
    best = sections[match.sections[0]]
    if not best.is_row:
        return []
    return [number for number, section in enumerate(sections) if section.is_row and section.heading == best.heading]


def _sections_to_quote(match: Match, rows: list[int], wants_whole_table: bool) -> list[int]:
    sections = match.record.sections
    best = sections[match.sections[0]]
    notes = []  # The notes round a table hold for each of its rows, so they are quoted even if they do not fit.
    if rows:
        neighbours = [number for number in (rows[0] - 1, rows[-1] + 1) if 0 <= number < len(sections)]
        notes = [number for number in neighbours if sections[number].heading == best.heading]
    candidates = [*notes, *match.sections[1:]]
    if wants_whole_table:
        candidates += rows

    numbers = [match.sections[0]]
    room = ANSWER_LENGTH if match.record.kind == FAQ else QUOTE_LENGTH
    room -= len(best.text)
    for number in dict.fromkeys(candidates):
        if number in numbers:
            continue
        if sections[number].is_row and number not in rows:
            continue  # Some rows of another table would pass for all of it.
        room -= len(sections[number].text)
        if room < 0 and number not in notes:
            break
        numbers.append(number)
    return numbers


def _paragraphs(match: Match, numbers: list[int]) -> list[str]:
    """The distinct paragraphs of these sections, in order. One under another heading than the best starts with it."""
    sections = match.record.sections
    best = sections[match.sections[0]]
    paragraphs = []
    for number in sorted(numbers):
        section = sections[number]
        text = section.text
        heading = section.heading.rpartition("› ")[2]
        if section.heading != best.heading and heading not in ("", match.record.title):
            text = f"{heading}: {text}"
        paragraphs += text.split("\n\n")
    return list(dict.fromkeys(paragraphs))
