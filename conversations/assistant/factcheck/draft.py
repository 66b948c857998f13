"""Cuts a draft into sentences and clauses, and works out which items each is about."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from catalog.figures import Figure, Kind
from catalog.figures.languages import find_figures_in_any_language
from catalog.figures.scanner import BLANK, blank
from catalog.records import Record
from catalog.text.words import code_of, sentence_spans
from conversations.assistant.factcheck.mentions import Mention, find_mentions
from conversations.assistant.factcheck.passages import clause_spans, content_words, is_english, passages_of
from conversations.assistant.factcheck.verdict import CheckContext

Spanned = TypeVar("Spanned", Figure, Mention)

LONGEST_SENTENCE = 600  # A longer one is cut, which bounds the work on each.
NAME = "\x01"  # Stands for each character of an item's name, as the scanner's BLANK does for a figure's.
_ABBREVIATION = re.compile(r"(?:(?<= [a-z]{2})|(?<= [a-z]{3}))\.(?= [a-z\x00])")  # "ca." and "bzw." end no sentence.
_CAPITALS = re.compile(r"\b(?<![^\n])[A-Z]{5,40}:|\b(?P<word>[A-Z]{5,40})\b")  # A line may open with "PLEASE:".
_CELL = re.compile(r"[^|]+")
_JOINS_A_LIST = re.compile(r"[\s,()&+]*(?:[^\W\d]{1,4}\.? ){0,2}")  # "A, B and the C", in most languages.
_NOT_A_JOIN = re.compile(r"\b(?:is|are|than|like|for|in|at|to|on|has|not|but|fits?|from)\b")


@dataclass(frozen=True)
class Sentence:
    """A sentence, or a cell of a table. Offsets are those of the whole draft."""

    start: int
    end: int
    text: str  # The whole draft,
    masked: str  # and the same with names and figures masked.
    mentions: list[Mention]
    figures: list[Figure]
    carried: list[Record]  # What it is about if it names nothing.
    cited: frozenset[int] = frozenset()
    heading: str = ""  # A cell's row and column titles.
    is_english: bool = True  # Of the whole draft.

    @cached_property
    def clauses(self) -> list[tuple[int, int]]:
        return list(clause_spans(self.masked, self.start, self.end))

    def clause_at(self, place: int) -> tuple[int, int]:
        return next(((start, end) for start, end in self.clauses if start <= place < end), (self.start, self.end))

    @cached_property
    def items(self) -> list[Record]:
        return items_of(self.mentions) + [item for item in self.carried if item not in items_of(self.mentions)]

    def names_for(self, place: int) -> list[Mention]:
        """The name, or list of names, that the words at this place are said of. Those of its own clause come first."""
        start, end = self.clause_at(place)
        lists = self.lists_of(self.mentions)
        before, after = ([each for each in lists if (each[0].start < place) is side] for side in (True, False))
        if after and after[0][0].start < end and not (before and before[-1][-1].end > start):
            return after[0]
        return before[-1] if before else after[0] if after else []

    def owners(self, place: int) -> list[Record]:
        names = self.names_for(place)
        return items_of(names) or self.carried

    def lists_of(self, found: Sequence[Spanned]) -> list[list[Spanned]]:
        lists: list[list[Spanned]] = []
        for each in found:
            gap = self.text[lists[-1][-1].end : each.start] if lists else "."
            if _JOINS_A_LIST.fullmatch(gap) and not _NOT_A_JOIN.search(gap):
                lists[-1].append(each)
            else:
                lists.append([each])
        return lists


def read_sentences(text: str, context: CheckContext, citations: Sequence[tuple[int, int]]) -> list[Sentence]:
    """`citations` are places in the text, each with the id of the entry that is cited there."""
    subjects = context.subject_items
    mentions = [each for each in find_mentions(text, context.items, subjects) if _is_a_name(each, text, subjects)]
    unnamed = blank(text, ((each.start, each.end) for each in mentions))
    figures, masked = _figures_in(unnamed), unnamed.replace(BLANK, NAME)
    masked = blank(masked, ((each.start, each.end) for each in figures))
    whole = Sentence(0, len(text), text, masked, mentions, figures, [], is_english=is_english(masked))
    sentences: list[Sentence] = []
    carried, header = subjects, list[Sentence]()
    for line in re.finditer(r"[^\n]+", whole.masked):
        if "|" in line[0]:
            cells = [_part(whole, *cell.span(), carried) for cell in _CELL.finditer(whole.masked, *line.span())]
            if re.search(r"[^\s|:-]", line[0]):
                sentences += _row(cells, header)
                header = header or cells
            continue
        header = []
        for sentence in _cut(_part(whole, *line.span(), carried)):
            cited = frozenset(entry for place, entry in citations if sentence.start < place <= sentence.end + 1)
            about = [item for item in context.items if item.id in cited] or carried
            sentences.append(replace(sentence, carried=about, cited=cited))
            sure = [mention for mention in sentence.mentions if mention.is_sure]
            carried = items_of(sure) or list({i.id: i for i in (*items_of(sentence.mentions), *about)}.values())
    return sentences


def _figures_in(text: str) -> list[Figure]:
    """A long word in capitals counts as a code, as a discount code may have no digit."""
    figures = find_figures_in_any_language(text)
    capitals = _CAPITALS.finditer(blank(text, ((each.start, each.end) for each in figures)))
    codes = [Figure(Kind.CODE, *match.span(), word=code_of(match[0])) for match in capitals if match["word"]]
    return sorted(figures + codes, key=lambda figure: figure.start)


def _is_a_name(mention: Mention, text: str, subjects: list[Record]) -> bool:
    """Words that may be part of another item's title are not, if the subject's own description uses them."""
    if mention.is_sure or len(subjects) != 1 or any(item.id == subjects[0].id for item in mention.items):
        return True
    said = content_words(text[mention.start : mention.end])
    return not any(said <= passage.affirmed for passage in passages_of(subjects[0]))


def items_of(mentions: Iterable[Mention]) -> list[Record]:
    """A SKU says more than a title, since it picks the variant."""
    items: dict[int, Record] = {}
    for mention in mentions:
        items |= {item.id: item for item in mention.items if mention.is_code or item.id not in items}
    return list(items.values())


def _row(cells: list[Sentence], header: list[Sentence]) -> Iterator[Sentence]:
    in_row = items_of(mention for cell in cells[:2] for mention in cell.mentions)
    for column, cell in enumerate(cells):
        above = header[column : column + 1]
        in_column = items_of(mention for title in above for mention in title.mentions)
        titles = " ".join(each.masked[each.start : each.end][:100] for each in (*above, cells[0]) if each is not cell)
        yield from _cut(replace(cell, carried=in_column or in_row or cell.carried, heading=titles))


def _cut(whole: Sentence) -> Iterator[Sentence]:
    masked = _ABBREVIATION.sub("_", whole.masked[whole.start : whole.end])
    for low, high in sentence_spans(masked):
        for start in range(whole.start + low, whole.start + high, LONGEST_SENTENCE):
            yield _part(whole, start, min(start + LONGEST_SENTENCE, whole.start + high), whole.carried)


def _part(whole: Sentence, start: int, end: int, carried: list[Record]) -> Sentence:
    mentions, figures = _between(whole.mentions, start, end), _between(whole.figures, start, end)
    return replace(whole, start=start, end=end, mentions=mentions, figures=figures, carried=carried)


def _between(found: Sequence[Spanned], start: int, end: int) -> list[Spanned]:
    first, last = (bisect_left(found, place, key=lambda each: each.start) for place in (start, end))
    return list(found[first:last])
