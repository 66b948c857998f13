"""What goes into the check and what comes out."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from catalog.evidence import ITEM, Record
from conversations.assistant.language import content_roots, roots


@dataclass(frozen=True)
class Grounds:
    records: tuple[Record, ...]
    subjects: tuple[int, ...]  # The entries that the question was resolved to.
    today: date
    # The question says what a bare "yes" or "it" refers to. It is never evidence.
    question: str = ""
    asks: tuple[str, ...] = ()
    counts: frozenset[int] = frozenset()  # How many items were found, shown or asked for.
    names: str = ""  # The desk's and the customer's.
    asks_of_description: bool = False  # As in "is it waterproof?".
    may_reword_terms: bool = True

    @property
    def items(self) -> list[Record]:
        return [record for record in self.records if record.kind == ITEM]

    @property
    def is_policy_question(self) -> bool:
        return any(record.id in self.subjects for record in self.texts)

    @property
    def texts(self) -> list[Record]:
        return [record for record in self.records if record.kind != ITEM and record.active]


@dataclass(frozen=True)
class Violation:
    kind: str
    start: int
    end: int
    catalogue_says: str


@dataclass(frozen=True)
class Mark:
    """A figure that passed, and where it comes from."""

    start: int
    end: int
    entry: int
    attribute: str


@dataclass(frozen=True)
class Verdict:
    violations: tuple[Violation, ...] = ()
    marks: tuple[Mark, ...] = ()
    named: tuple[int, ...] = ()  # The items that the draft names, in its order.
    supported_by: frozenset[int] = frozenset()
    drops_figures: bool = False  # A sentence that it relies on has a figure.
    plain: str = ""

    def repeats(self, value: str) -> bool:
        return roots(value) - {"yes", "no"} <= roots(self.plain)

    def says_something_of(self, items: Iterable[Record]) -> bool:
        described = " ".join(f"{item.title} {item.body} {item.category}" for item in items)
        telling = content_roots(described)
        return bool(self.marks or telling & roots(self.plain))
