"""Cuts a draft into statements, and works out which item each figure is said of."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from catalog.evidence import Record
from catalog.text.figures import Figure, find_figures
from catalog.text.figures.scanner import blank
from catalog.text.words import sentence_spans, words
from conversations.assistant.factcheck.mentions import Mention, find_mentions
from conversations.assistant.factcheck.plain import plain
from conversations.assistant.factcheck.verdict import Grounds, Mark, Violation
from conversations.assistant.language import FUNCTION_WORDS, GRAMMAR

Located = TypeVar("Located", Mark, Violation)
Spanned = TypeVar("Spanned", Figure, Mention)

# Longer runs without a full stop are cut, which keeps the work on each statement bounded.
LONGEST_STATEMENT = 600
CLAUSE_BREAK = re.compile(r"[;()]|, (?=\D)| [-–—] |—| (?:and|but|while|whereas|although|though|however|so|plus) ", re.I)
_ADDRESS = re.compile(r"://|www\.|@")
_CELL = re.compile(r"[^|]+")
_LIST_OF_NAMES = re.compile(r"[\s,()]*(?:(?:and|or|plus|with|&|\+) )?(?:the )?", re.I)
_IS_FOR = re.compile(r"(?: each| only)? (?:for|buys|gets you|is (?:the|for)(?: \w+ (?:of|for))?)(?: the| an?)? ", re.I)
_PRONOUN = re.compile(r"\b(?:it|its|it's|this|that)\b", re.I)
_FOREIGN = frozenset(
    "der das und ist für kostet nicht sie wir ein eine le les est une pour vous nous coûte el los las es una para por "
    "cuesta que il di che costa het een van kost voor hai ka ki ke custa não".split()
)


@dataclass
class Statement:
    """A sentence, or a cell of a table."""

    start: int
    end: int
    mentions: list[Mention]
    figures: list[Figure]
    carried: list[Record]  # What it is about if it names nothing.
    heading: str = ""  # A cell's row and column titles, or the line that introduces a list.
    is_cell: bool = False

    @property
    def cell_titles(self) -> str:
        return self.heading if self.is_cell else ""


@dataclass
class Draft:
    text: str
    origins: list[int]
    mentions: list[Mention]
    figures: list[Figure]
    unnamed: str  # The text with the items' names blanked.
    statements: list[Statement] = field(default_factory=list)

    @cached_property
    def is_english(self) -> bool:
        said = words(self.unnamed)
        foreign = sum(word in _FOREIGN or not word.isascii() for word in said)
        return foreign <= sum(word in GRAMMAR or word in FUNCTION_WORDS for word in said)

    def located(self, found: Located) -> Located:
        """With its span in the draft as the model wrote it."""
        return replace(found, start=self.origins[found.start], end=self.origins[found.end - 1] + 1)

    def clause_around(self, statement: Statement, start: int, end: int) -> tuple[int, int]:
        breaks = list(CLAUSE_BREAK.finditer(self.unnamed, statement.start, statement.end))
        return (
            max((gap.end() for gap in breaks if gap.end() <= start), default=statement.start),
            min((gap.start() for gap in breaks if gap.start() >= end), default=statement.end),
        )

    def owners(self, statement: Statement, start: int, end: int) -> list[Record]:
        """The items that the words at this span are said of."""
        before = [mention for mention in statement.mentions if mention.end <= start]
        after = [mention for mention in statement.mentions if mention.start >= end]
        if not before and not after:
            return statement.carried
        if after and _IS_FOR.fullmatch(self.text, end, after[0].start):
            return _distinct(self._run_of_names(after))
        clause_start, clause_end = self.clause_around(statement, start, end)
        if not before and _PRONOUN.search(self.text, statement.start, start):
            named = {mention.item.id for mention in after}
            return [item for item in statement.carried if item.id not in named] or statement.carried
        opens_clause = (
            bool(after)
            and after[0].start < clause_end
            and self.text[clause_start:start].strip().lower() in ("at", "for")
        )
        if not before or opens_clause:
            return _distinct(self._run_of_names(after))
        return _distinct(self._run_of_names(before[::-1])[::-1])

    def _run_of_names(self, mentions: list[Mention]) -> list[Mention]:
        """The first mention, with those joined to it as in "A, B and C"."""
        run = mentions[:1]
        for mention in mentions[1:]:
            left, right = sorted((run[-1], mention), key=lambda each: each.start)
            if left.item.id != right.item.id and not _LIST_OF_NAMES.fullmatch(self.text, left.end, right.start):
                break
            run.append(mention)
        return run


def read_draft(written: str, grounds: Grounds) -> Draft:
    reading = plain(written)
    text = reading.text
    subjects = [item for item in grounds.items if item.id in grounds.subjects]
    mentions = _outside_links(text, find_mentions(text, grounds.items, subjects))
    unnamed = blank(text, ((mention.start, mention.end) for mention in mentions if not mention.is_partial))
    draft = Draft(text, reading.origins, mentions, find_figures(unnamed), unnamed)
    draft.statements = list(_statements(draft, subjects or (grounds.items[:1] if grounds.subjects else [])))
    return draft


def _outside_links(text: str, mentions: list[Mention]) -> list[Mention]:
    masked = re.sub(r"\S+", lambda word: _hide_address(word[0]) if _ADDRESS.search(word[0]) else word[0], text)
    return [mention for mention in mentions if masked[mention.start] != "\0"]


def _hide_address(word: str) -> str:
    label = word.find("](") + 1
    return word[:label] + "\0" * (len(word) - label)


def _statements(draft: Draft, carried: list[Record]) -> Iterator[Statement]:
    header: list[Statement] = []
    lead_in = ""
    for line in re.finditer(r"[^\n]+", draft.unnamed):
        if "|" in line[0]:
            cells = [_statement(draft, *cell.span(), carried) for cell in _CELL.finditer(draft.unnamed, *line.span())]
            if re.search(r"[^\s|:-]", line[0]):
                yield from _row(draft, cells, header)
                header = header or cells
            continue
        header = []
        for start, end in _pieces(draft.unnamed, *line.span()):
            statement = replace(_statement(draft, start, end, carried), heading=lead_in)
            yield statement
            carried = _distinct(statement.mentions) or carried
        if line[0].rstrip().endswith(":"):
            lead_in = line[0][-LONGEST_STATEMENT:]


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for low, high in sentence_spans(text[start:end]):
        for cut in range(low, high, LONGEST_STATEMENT):
            yield start + cut, start + min(cut + LONGEST_STATEMENT, high)


def _row(draft: Draft, cells: list[Statement], header: list[Statement]) -> Iterator[Statement]:
    in_row = _distinct([mention for cell in cells[:2] for mention in cell.mentions]) if header or len(cells) < 4 else []
    for column, cell in enumerate(cells):
        above = header[column : column + 1]
        in_column = _distinct([mention for title in above for mention in title.mentions])
        titles = " ".join(
            draft.unnamed[title.start : title.end][:100] for title in (*above, cells[0]) if title is not cell
        )
        nearest = _distinct(
            next((left.mentions for left in reversed(cells[max(0, column - 8) : column]) if left.mentions), [])
        )
        for start, end in _pieces(draft.unnamed, cell.start, cell.end):
            owners = in_column or nearest or in_row or cell.carried
            yield replace(_statement(draft, start, end, owners), heading=titles, is_cell=True)


def _statement(draft: Draft, start: int, end: int, carried: list[Record]) -> Statement:
    return Statement(start, end, _between(draft.mentions, start, end), _between(draft.figures, start, end), carried)


def _between(found: Sequence[Spanned], start: int, end: int) -> list[Spanned]:
    first, last = (bisect_left(found, place, key=lambda each: each.start) for place in (start, end))
    return list(found[first:last])


def _distinct(mentions: list[Mention]) -> list[Record]:
    """A SKU says more than a title, since it picks the variant."""
    items: dict[int, Record] = {}
    for mention in mentions:
        if mention.is_code or mention.item.id not in items:
            items[mention.item.id] = mention.item
    return list(items.values())
