"""Finds the part of an entry that answers: an item's own sentences and attributes, or the sections of a policy."""

from dataclasses import dataclass

from catalog.records import FAQ, ITEMS, Record
from catalog.text.terms import text_terms
from catalog.text.words import sentences, singular, words
from conversations.assistant.attributes import OWN
from conversations.assistant.protocols import Catalogue
from conversations.assistant.retrieval.scoring import FOUND, Query
from conversations.assistant.retrieval.search import Match

DESCRIPTION_READ = 20_000  # characters
SENTENCES_EMBEDDED, SENTENCES_QUOTED, LONGEST_SENTENCE = 24, 3, 600
QUOTE_LENGTH, ANSWER_LENGTH = 700, 2500  # An FAQ's answer is meant to be read whole.


@dataclass(frozen=True)
class Excerpt:
    score: float = 0
    text: str = ""
    asks: tuple[str, ...] = ()  # The item's attributes that answer.


def search_item(catalogue: Catalogue, query: Query, item: Record, hints: frozenset[str] = frozenset()) -> Excerpt:
    """`hints` are terms that mark an answer as well as the query's own do, such as "steel" for "made of"."""
    counts = catalogue.frequencies(ITEMS)
    own = dict.fromkeys(sentence[:LONGEST_SENTENCE] for sentence in sentences(item.body[:DESCRIPTION_READ]))
    passages = {f"{detail.label}: {detail.shown}": OWN + detail.name for detail in item.details}
    passages |= {sentence: "" for sentence in own if not (_is_heading(sentence) or counts.is_boilerplate(sentence))}
    terms = {text: frozenset(text_terms(text)) for text in passages}
    shares = {text: 1 if hints & own else query.share_in(own, counts) for text, own in terms.items()}
    # "Is it red?" asks for the attribute that is "red" for some other item.
    names = {
        name
        for word in words(query.text)
        for name in catalogue.lexicon.attributes_with(singular(word))
        if text_terms(word)[0] in query.terms
    }
    shares |= {text: 1 for text, ask in passages.items() if ask.removeprefix(OWN) in names and len(query.terms) < 3}
    texts = sorted(passages, key=lambda text: -shares[text])[:SENTENCES_EMBEDDED]
    scores = {
        text: 0.16 + catalogue.similarities(query.text, [text])[0] + (0.4 if passages[text] else 0.25) * shares[text]
        for text in texts
    }
    if not scores:
        return Excerpt()
    best, *others = sorted(scores, key=lambda text: -scores[text])[:SENTENCES_QUOTED]
    if passages[best]:
        return Excerpt(scores[best], asks=(passages[best],))
    chosen = {best, *(text for text in others if not passages[text] and scores[text] > max(scores[best], FOUND) - 0.2)}
    return Excerpt(scores[best], " … ".join(sentence for sentence in own if sentence in chosen))


def _is_heading(line: str) -> bool:
    return (line.endswith(":") or line.isupper()) and len(line.split()) <= 4 and not any(map(str.isdigit, line))


def text_of(match: Match) -> tuple[str, bool]:
    """The best section, with those about as good that fit. Also whether that is only part of a table or answer."""
    sections, first = match.record.sections, match.record.sections[match.sections[0]]
    rows = [
        number for number, each in enumerate(sections) if first.is_row and each.is_row and each.heading == first.heading
    ]
    is_whole_table = len({*rows} & {*match.sections}) > 1  # No one row was asked for.
    # The notes round a table hold for each of its rows.
    notes = [
        n
        for n, each in enumerate(sections)
        if rows and each.heading == first.heading and n in (rows[0] - 1, rows[-1] + 1)
    ]
    is_an_answer = match.record.kind == FAQ
    kept, room = [match.sections[0]], (ANSWER_LENGTH if is_an_answer else QUOTE_LENGTH) - len(first.text)
    for number in dict.fromkeys([*notes, *match.sections[1:], *(rows if is_whole_table else ())]):
        # Some rows of another table would pass for all of it.
        if number not in kept and (number in rows or not sections[number].is_row):
            if (room := room - len(sections[number].text)) < 0 and number not in notes:
                break
            kept.append(number)
    blocks: dict[str, None] = {}
    for section in (sections[number] for number in sorted(kept)):
        heading = section.heading.rpartition("› ")[2]
        has_others = section.heading != first.heading and heading not in ("", match.record.title)
        blocks |= dict.fromkeys((f"{heading}: {section.text}" if has_others else section.text).split("\n\n"))
    return ("\n" if set(kept) <= set(rows) else "\n\n").join(blocks), len(kept) < len(
        sections
    ) if is_an_answer else is_whole_table and not set(rows) <= set(kept)
