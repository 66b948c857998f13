"""Finds the part of an entry that answers: an item's own sentences and attributes, or the sections of a policy."""

from dataclasses import dataclass

from catalog.evidence import ITEMS, Record
from catalog.text.terms import text_terms
from catalog.text.words import sentences
from conversations.assistant.attributes import OWN
from conversations.assistant.protocols import Catalogue
from conversations.assistant.retrieval.scoring import FOUND, Query
from conversations.assistant.retrieval.search import Match

DESCRIPTION_READ = 20_000  # characters
SENTENCES_EMBEDDED, SENTENCES_QUOTED, LONGEST_SENTENCE = 24, 3, 600
QUOTE_LENGTH = 700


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


def text_of(match: Match) -> tuple[str, int]:
    """The best section, with others under its heading that are about as good. Also the rows of a table left unsaid."""
    sections, first = match.record.sections, match.sections[0]
    beside = [
        n
        for n, each in enumerate(sections)
        if (each.heading, each.is_row) == (sections[first].heading, sections[first].is_row)
    ]
    near = [number for number in match.sections if number in beside]
    is_whole_table = sections[first].is_row and len(near) > 1  # No one row was asked for.
    kept, length = list[int](), 0
    for number in dict.fromkeys([first, *near, *(beside if is_whole_table else ())]):
        if not kept or length + len(sections[number].text) < QUOTE_LENGTH:
            kept.append(number)
            length += len(sections[number].text)
    blocks = dict.fromkeys(block for number in sorted(kept) for block in sections[number].text.split("\n\n"))
    return ("\n" if sections[first].is_row else "\n\n").join(blocks), (len(beside) - len(kept)) * is_whole_table
