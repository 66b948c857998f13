"""What a message was understood to ask, with the entries that answer it as they were read on this turn."""

from dataclasses import dataclass
from enum import StrEnum, auto

from catalog.records import Filter, Record
from conversations.assistant.memory.buffer import Reference
from conversations.assistant.memory.notes import ProposedNote
from conversations.assistant.offline.task_intents import TaskIntent
from conversations.assistant.outcome import Outcome


class Remark(StrEnum):
    """Something to say before the facts."""

    NONE = ""
    CORRECTION = auto()  # The customer stated a figure that the catalogue contradicts.
    CONFIRMATION = auto()
    CLOSEST = auto()  # A weak match: nothing has all that was asked for.
    NO_SUCH_VARIANT = auto()
    CHEAPEST = auto()
    DEAREST = auto()
    SOONEST = auto()
    SHORTEST = auto()
    LONGEST = auto()
    LIGHTEST = auto()
    HEAVIEST = auto()


class Gap(StrEnum):
    PRODUCT = auto()
    WITHDRAWN = auto()
    DETAIL = auto()
    QUESTION = auto()
    OFF_TOPIC = auto()
    NO_MATCH = auto()
    NO_MORE = auto()
    LEFT_OUT = auto()  # The message holds more than one reply answers.


@dataclass(frozen=True)
class Items:
    records: tuple[Record, ...]
    # Attributes of the language files by name, or an item's own as "detail:NAME". None asked means an overview.
    asks: tuple[str, ...] = ()
    remark: Remark = Remark.NONE
    excerpt: str = ""
    compare: bool = False
    add_up: bool = False
    count: int = 1
    search: Filter | None = None
    matches: int = 0  # How many the search found in all.


@dataclass(frozen=True)
class Quote:
    record: Record
    section: int
    excerpt: str
    item: Record | None = None  # The item under discussion, if the question was about it.
    is_weak: bool = False
    is_partial: bool = False  # A table or an FAQ's answer was too long to quote whole.


@dataclass(frozen=True)
class Clarify:
    candidates: tuple[Record, ...] = ()
    asks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Missing:
    gap: Gap
    item: Record | None = None
    alternatives: tuple[Record, ...] = ()
    asks: tuple[str, ...] = ()
    searched: tuple[Record, ...] = ()  # The items that were asked about. Their cards show what is known of them.
    left_out: str = ""  # The start of the first question that was not answered.


@dataclass(frozen=True)
class Categories:
    sizes: tuple[tuple[str, int], ...]
    total: int  # How many categories there are.


@dataclass(frozen=True)
class Chat:
    intent: str


@dataclass(frozen=True)
class Handoff:
    is_complaint: bool = False


Part = Items | Quote | Clarify | Missing | Categories | Chat | Handoff | TaskIntent


@dataclass(frozen=True)
class Plan:
    question: str
    parts: tuple[Part, ...]
    references: tuple[Reference, ...] = ()
    customer_name: str = ""
    noticed: tuple[ProposedNote, ...] = ()

    @property
    def task_intent(self) -> TaskIntent | None:
        return next((part for part in self.parts if isinstance(part, TaskIntent)), None)

    @property
    def item_parts(self) -> list[Items]:
        return [part for part in self.parts if isinstance(part, Items)]

    @property
    def quotes(self) -> list[Quote]:
        return [part for part in self.parts if isinstance(part, Quote)]

    @property
    def sources(self) -> list[Record]:
        """The entries that answer, in the order in which the quoter shows them."""
        records: list[Record] = []
        for part in self.parts:
            if isinstance(part, Items):
                records += part.records
            elif isinstance(part, Quote):
                records.append(part.record)
            elif isinstance(part, Missing):
                records += part.searched
        records_by_ref = {record.ref: record for record in records}
        return list(records_by_ref.values())

    @property
    def suggestions(self) -> list[Record]:
        records: list[Record] = []
        for part in self.parts:
            if isinstance(part, Clarify):
                records += part.candidates
            elif isinstance(part, Missing):
                records += part.alternatives
        return records

    @property
    def outcome(self) -> Outcome:
        kinds = {type(part) for part in self.parts}
        if Handoff in kinds:
            return Outcome.HANDOFF
        if TaskIntent in kinds:
            return Outcome.ACTION
        if kinds & {Items, Quote, Categories}:
            return Outcome.ANSWERED
        if Clarify in kinds:
            return Outcome.CLARIFY
        if Missing in kinds:
            return Outcome.UNKNOWN
        return Outcome.CHAT
