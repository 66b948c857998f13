"""Cuts entries to a size, at whole sentences and sections."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from catalog.records import Record
from catalog.text.terms import text_terms
from catalog.text.words import sentence_spans

BODY_READ = 20_000
LONGEST_DETAIL = 1000
DETAILS_LENGTH = 4000


def how_many_fit(texts: Iterable[str], length: int) -> int:
    """How many of the texts, taken from the start, fit in `length` characters together."""
    return len([total for total in accumulate(map(len, texts)) if total <= length])


def cut_item(item: Record, length: int, terms: Sequence[str] = ()) -> Record:
    """Keeps `length` characters of the description in whole sentences: its start, and those that have the terms."""
    details = [replace(detail, value=_start_of(detail.value, LONGEST_DETAIL)) for detail in item.details]
    detail_count = how_many_fit((detail.name + detail.value for detail in details), DETAILS_LENGTH)
    item = replace(item, details=tuple(details[:detail_count]))
    if len(item.body) <= length:
        return item
    body = item.body[:BODY_READ]

    def priority(span: tuple[int, int]) -> tuple[bool, int, tuple[int, int]]:
        start, end = span
        shared_terms = set(terms).intersection(text_terms(body[start:end]))
        # Half of the room goes to the start, whatever its words.
        return end > length / 2, -len(shared_terms), span

    spans = sorted(sentence_spans(body), key=priority)
    sentence_count = how_many_fit((body[start:end] for start, end in spans), length)
    text = "\n".join(body[start:end].strip() for start, end in sorted(spans[:sentence_count]))
    return replace(item, body=text or _start_of(body, length))


def sections_within(text: Record, best: Sequence[int], length: int) -> set[int]:
    """The numbers of the sections that fit in `length` characters, and of at least one.

    The best sections come first, then the opening one, which often has the main rule, then tables, then the nearest.
    """
    sections = text.sections

    def priority(number: int) -> tuple[bool, bool, bool, int, int]:
        return number not in best, number > 0, not sections[number].is_row, abs(number - best[0]), -number

    numbers = sorted(range(len(sections)), key=priority)
    count = how_many_fit((sections[number].heading + sections[number].text for number in numbers), length)
    return set(numbers[: max(count, 1)])


def _start_of(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rpartition(' ')[0]} …"
