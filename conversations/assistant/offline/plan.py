"""What a message was understood to ask, with the entries that answer it as they were read on this turn."""

from dataclasses import dataclass
from enum import StrEnum, auto

from catalog.records import Filter, Record
from conversations.assistant.memory.buffer import Reference
from conversations.assistant.memory.notes import ProposedNote
from conversations.assistant.offline.task_intents import TaskIntent
from conversations.assistant.outcome import Outcome


class Gap(StrEnum):
    """Why there is no answer. Only NO_MATCH, NO_MORE and WITHDRAWN say that the shop lacks something."""

    UNSURE = auto()  # The question was not understood, or nothing matched it well.
    DETAIL = auto()  # Nothing that is written of the item answers it.
    NO_MATCH = auto()  # The whole question was understood as a filter, which no item passes.
    NO_MORE = auto()
    WITHDRAWN = auto()
    LEFT_OUT = auto()  # The message holds more than one reply answers.


@dataclass(frozen=True)
class Search:
    conditions: Filter
    sought: str = ""  # Words to rank by. With none, the conditions say all.
    total: int = 0
    order: str = ""  # Set if only the best in this order are shown.
    goes_on: bool = False  # It narrows an earlier search.
    keeps_budget: bool = False  # It applies a budget from an earlier message.
    is_over_budget: bool = False  # Nothing that it found is within that budget.
    others: tuple[Record, ...] = ()  # Further matches, which get only a button.


@dataclass(frozen=True)
class Items:
    records: tuple[Record, ...]
    # Attributes of the language files by name, or an item's own as "detail:NAME". With none, it is an overview.
    asks: tuple[str, ...] = ()
    excerpt: str = ""
    compare: bool = False
    add_up: bool = False
    lacks_the_variant: bool = False
    search: Search | None = None


@dataclass(frozen=True)
class Quote:
    record: Record
    section: int
    excerpt: str
    item: Record | None = None  # The item under discussion, if the question was about it.
    is_partial: bool = False  # A table or an FAQ's answer was too long to quote whole.


@dataclass(frozen=True)
class Clarify:
    candidates: tuple[Record, ...] = ()
    asks: tuple[str, ...] = ()
    lists_topics: bool = False  # The candidates are the shop's policies and FAQs, which the customer asked to see.


@dataclass(frozen=True)
class Alternative:
    """An entry that is offered in place of an answer."""

    record: Record
    section: int = 0  # Where a policy opens if it is chosen.
    hint: str = ""  # Why it may be the one: a sentence of an item's, or the heading of that section.


@dataclass(frozen=True)
class Missing:
    gap: Gap
    item: Record | None = None  # The item that was asked about.
    alternatives: tuple[Alternative, ...] = ()
    asks: tuple[str, ...] = ()
    search: Search | None = None  # Set if the customer was looking for something, so that "it" is no longer the item.
    describes_item: bool = False
    may_be_foreign: bool = False
    left_out: str = ""  # The start of the first question that was not answered.


@dataclass(frozen=True)
class OverBudget:
    records: tuple[Record, ...]
    budget: str  # As the customer wrote it.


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


Part = Items | Quote | Clarify | Missing | OverBudget | Categories | Chat | Handoff | TaskIntent


@dataclass(frozen=True)
class Plan:
    question: str
    parts: tuple[Part, ...]
    references: tuple[Reference, ...] = ()
    customer_name: str = ""
    proposed_notes: tuple[ProposedNote, ...] = ()
    is_a_choice: bool = False  # The message is the button of an entry.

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
            elif isinstance(part, Missing) and part.gap is Gap.DETAIL and part.item:
                records.append(part.item)  # Its card shows what is known of it.
        records_by_ref = {record.ref: record for record in records}
        return list(records_by_ref.values())

    @property
    def suggestions(self) -> list[Record]:
        records: list[Record] = []
        for part in self.parts:
            if isinstance(part, Clarify):
                records += part.candidates
            elif isinstance(part, Missing):
                records += [alternative.record for alternative in part.alternatives]
        return list(dict.fromkeys(records))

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
