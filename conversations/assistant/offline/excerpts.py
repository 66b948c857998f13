"""Finds the part of an entry that answers: an item's own sentences and attributes, or the sections of a policy."""

import re
from dataclasses import dataclass, replace

from catalog.figures import find_figures
from catalog.records import FAQ, ITEMS, Record
from catalog.text.terms import text_terms
from catalog.text.words import sentences, singular, words
from conversations.assistant.attributes import OWN
from conversations.assistant.evidence.scoring import SURE, Query
from conversations.assistant.evidence.search import Match
from conversations.assistant.protocols import Catalogue

DESCRIPTION_READ = 20_000  # characters
SENTENCES_EMBEDDED = 24
SENTENCES_HINTED = 6
SENTENCES_QUOTED = 2
KNOWN_ITEM = 0.2  # The item is known, so its own passages need not be as near as any other.
LABELLED = 1.2  # The score of an attribute whose name is all that was asked for.
WORDS_WEIGHT = 0.35
LONGEST_SENTENCE = 600
QUOTE_LENGTH = 700
ANSWER_LENGTH = 2500  # An FAQ's answer is meant to be read whole.
_LINK = re.compile(r"\[[^\]]*\]\([^)]*\)")


@dataclass(frozen=True)
class Excerpt:
    score: float = 0
    text: str = ""
    asks: tuple[str, ...] = ()  # The item's attributes that answer.


def search_item(catalogue: Catalogue, query: Query, item: Record) -> Excerpt:
    """Finds the attribute, or the two sentences of the description, nearest to the query."""
    frequencies = catalogue.frequencies(ITEMS)
    description = _description(catalogue, item)
    # Each passage, with the ask for its attribute. A sentence has "".
    passages = {f"{detail.label}: {detail.shown}": OWN + detail.name for detail in item.details}
    passages |= dict.fromkeys(description, "")

    asked_by_value = {OWN + name for name in _attributes_asked_by_value(catalogue, query)}
    coverages = {text: query.share_in(frozenset(text_terms(text)), frequencies) for text in passages}
    labelled = []
    for detail in item.details:
        if query.share_in(frozenset(text_terms(detail.label)), frequencies) == 1:
            labelled.append(OWN + detail.name)
    if labelled:
        return Excerpt(LABELLED, asks=tuple(labelled))
    asks = tuple(ask for ask in passages.values() if ask in asked_by_value)
    if asks and len(query.terms) == 1 and not any(coverages[text] for text in description):
        return Excerpt(SURE, asks=asks)
    scores = {}
    for text in sorted(passages, key=lambda text: -coverages[text])[:SENTENCES_EMBEDDED]:
        similarity = catalogue.similarities(query.text, [text])[0]
        scores[text] = KNOWN_ITEM + similarity + WORDS_WEIGHT * coverages[text]
    nearest = sorted(scores, key=lambda text: -scores[text])[:SENTENCES_QUOTED]
    if not nearest:
        return Excerpt()
    score = scores[nearest[0]]
    if passages[nearest[0]]:
        return Excerpt(score, asks=(passages[nearest[0]],))
    return Excerpt(score, " … ".join(sentence for sentence in description if sentence in nearest))


def nearest_sentence(catalogue: Catalogue, text: str, item: Record) -> str:
    """The one of the description's first sentences that is nearest to the text. "" if it has none."""
    description = _description(catalogue, item)[:SENTENCES_HINTED]
    similarities = catalogue.similarities(text, description)
    return max(zip(similarities, description, strict=True), default=(0, ""))[1]


def _description(catalogue: Catalogue, item: Record) -> list[str]:
    """The distinct sentences that say something of this item."""
    frequencies = catalogue.frequencies(ITEMS)
    distinct = dict.fromkeys(sentence[:LONGEST_SENTENCE] for sentence in sentences(item.body[:DESCRIPTION_READ]))
    return [sentence for sentence in distinct if not (_is_heading(sentence) or frequencies.is_boilerplate(sentence))]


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


def text_of(match: Match) -> tuple[int, str, bool]:
    """The best section's number, the text to quote, and whether that is only part of a table or of an FAQ's answer.

    The text is the best section, with those about as good that fit.
    """
    match = _without_headings(match)
    rows = _table_rows(match)
    wants_whole_table = len(set(rows) & set(match.sections)) > 1  # No one row was asked for.
    numbers = _sections_to_quote(match, rows, wants_whole_table)
    separator = "\n" if set(numbers) <= set(rows) else "\n\n"
    text = separator.join(_paragraphs(match, numbers))
    if match.record.kind == FAQ:
        return match.sections[0], text, len(numbers) < len(match.record.sections)
    return match.sections[0], text, wants_whole_table and not set(rows) <= set(numbers)


def _without_headings(match: Match) -> Match:
    """Passes over the sections that are only a page's heading or menu, to the text that follows them."""
    sections = match.record.sections
    prose = [number for number, section in enumerate(sections) if section.is_row or _is_prose(section.text)]
    if match.record.kind == FAQ or not prose:
        return match
    kept = [number for number in match.sections if number in prose]
    following = [number for number in prose if number > match.sections[0]]
    return replace(match, sections=tuple(kept or following[:1] or prose[:1]))


def _is_prose(text: str) -> bool:
    """Whether some line is a sentence or has a figure. A menu's lines are a few words each."""
    lines = [_LINK.sub("", line).strip() for line in text.splitlines()]
    return any(line.endswith((".", "!")) or len(line.split()) > 5 or find_figures(line) for line in lines)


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
    """The distinct paragraphs of these sections, in order. Where the heading changes, the new one comes first."""
    sections = match.record.sections
    current_heading = sections[match.sections[0]].heading  # The line above the quotation names this one.
    paragraphs = []
    for number in sorted(numbers):
        section = sections[number]
        text = section.text
        heading = section.own_heading
        if section.heading != current_heading and heading not in ("", match.record.title):
            text = f"{heading}: {text}"
        current_heading = section.heading
        paragraphs += text.split("\n\n")
    return list(dict.fromkeys(paragraphs))
