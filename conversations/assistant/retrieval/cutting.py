"""Cuts entries to a size, at whole sentences and sections."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from catalog.records import Record
from catalog.text.terms import text_terms
from catalog.text.words import sentence_spans

BODY_READ = 20_000
LONGEST_DETAIL, DETAILS_LENGTH = 1000, 4000


def how_many_fit(texts: Iterable[str], length: int) -> int:
    return sum(total <= length for total in accumulate(map(len, texts)))


def cut_item(item: Record, length: int, terms: Sequence[str] = ()) -> Record:
    """Keeps `length` characters of the description in whole sentences: its start, and those that have the terms."""
    details = [replace(each, value=_start_of(each.value, LONGEST_DETAIL)) for each in item.details]
    count = how_many_fit((each.name + each.value for each in details), DETAILS_LENGTH)
    item = replace(item, details=tuple(details[:count]))
    if len(item.body) <= length:
        return item
    body = item.body[:BODY_READ]
    spans = list(sentence_spans(body))
    shared = {span: len(set(terms).intersection(text_terms(body[slice(*span)]))) for span in spans}
    # Half of the room goes to the start, whatever its words.
    spans.sort(key=lambda span: (span[1] > length / 2, -shared[span], span))
    kept = sorted(spans[: how_many_fit((body[slice(*span)] for span in spans), length)])
    return replace(item, body="\n".join(body[slice(*span)].strip() for span in kept) or _start_of(body, length))


def sections_within(text: Record, best: Sequence[int], length: int) -> set[int]:
    """As far as they fit: the best sections, the first, which often has the main rule, tables, then the nearest."""
    sections = text.sections
    order = sorted(
        range(len(sections)), key=lambda n: (n not in best, n > 0, not sections[n].is_row, abs(n - best[0]), -n)
    )
    sizes = (text.sections[number].heading + text.sections[number].text for number in order)
    return set(order[: how_many_fit(sizes, length) or 1])


def _start_of(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rpartition(' ')[0]} …"
