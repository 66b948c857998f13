"""What goes into the check and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from enum import StrEnum, auto
from functools import cached_property

from catalog.records import ITEM, Record


@dataclass(frozen=True)
class CheckContext:
    records: tuple[Record, ...]  # The evidence.
    subjects: tuple[int, ...]  # The entries that "it" may mean: those that the message names, or the last shown.
    today: date
    discussed: frozenset[int] = frozenset()  # The entries of the latest replies, and those that the model searched for.
    counts: frozenset[int] = frozenset()  # How many items each search found.
    names: str = ""  # The shop's, which may look like a code.
    # The customer's words are never evidence. They tell a figure of theirs from one that the model made up.
    question: str = ""
    earlier_questions: str = ""
    is_word: Callable[[str], bool] = str.isalpha  # Whether a text in lower case is an ordinary word.

    @cached_property
    def items(self) -> list[Record]:
        return [record for record in self.records if record.kind == ITEM]

    @cached_property
    def subject_items(self) -> list[Record]:
        """The subjects that are items, in the order in which they were shown."""
        items = {item.id: item for item in self.items}
        return [items[entry] for entry in self.subjects if entry in items]

    @cached_property
    def under_discussion(self) -> frozenset[int]:
        return self.discussed.union(self.subjects)


class Level(StrEnum):
    SUPPORTED = auto()
    DOUBTED = auto()  # The second opinion decides.
    FALSE = auto()  # Nothing can overrule this.


@dataclass(frozen=True)
class Finding:
    level: Level
    kind: str
    start: int
    end: int
    catalogue_says: str = ""
    entry: int = 0  # The entry that bears it out.
    attribute: str = ""  # For a figure: what it is of that entry.
    advice: str = ""  # For a violation: what the model can do about it.


@dataclass(frozen=True)
class Verdict:
    findings: tuple[Finding, ...] = ()
    sentences: tuple[tuple[int, int], ...] = ()
    named: tuple[tuple[int, int], ...] = ()  # Where the draft names an item, and the item's id.
    mentioned: frozenset[int] = frozenset()  # The ids of all the items that its words may name.

    @property
    def violations(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.level is Level.FALSE]

    @property
    def doubts(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.level is Level.DOUBTED]

    @property
    def marks(self) -> list[Finding]:
        """The figures that were found in an entry."""
        return [finding for finding in self.findings if finding.attribute and finding.level is not Level.FALSE]
