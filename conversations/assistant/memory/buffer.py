"""The buffer: the last messages of a conversation, and the entries that each reply showed.

It is used to resolve references such as "the second one", and never as a source of facts.
"""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any

from catalog.records import Facet, Filter, Ref

CUSTOMER = "customer"
ASSISTANT = "assistant"
STAFF = "staff"
SYSTEM = "system"

# These stand in place of a message's seq.
ON_SCREEN = -1  # The page around the widget.
EARLIER = -2  # An earlier conversation.

STAFF_MESSAGES_READ = 6
WORDS_LENGTH = 4000


@dataclass(frozen=True)
class Referents:
    """The ids of the entries that a reply showed or offered."""

    items: tuple[Ref, ...] = ()  # In the order shown.
    offered: tuple[Ref, ...] = ()  # Candidates or alternatives, which are not yet the subject.
    texts: tuple[tuple[int, int], ...] = ()  # (entry, section)
    offered_sections: tuple[tuple[int, int], ...] = ()  # (entry, section) at which an offered policy opens.
    categories: tuple[str, ...] = ()  # In the order listed.
    asks: tuple[str, ...] = ()
    next_page: Filter | None = None  # The reply's search, less what it has shown.
    sought: str = ""  # The words of that search.
    # Only so that "the ₹12,000 one" finds its item after the price has changed.
    price_labels: tuple[tuple[int, Decimal], ...] = ()
    # The customer moved on to something that the shop does not have, so "it" is no longer the old subject.
    drops_subject: bool = False

    def to_json(self) -> dict[str, Any]:
        """Returns the fields that are set. Dates and decimals are left for the JSON encoder to write as strings."""
        return {name: value for name, value in asdict(self).items() if value}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Referents":
        def refs(name: str) -> tuple[Ref, ...]:
            return tuple(Ref(ref["entry"], tuple(ref["offers"])) for ref in data.get(name, ()))

        return cls(
            items=refs("items"),
            offered=refs("offered"),
            texts=tuple((entry, section) for entry, section in data.get("texts", ())),
            offered_sections=tuple((entry, section) for entry, section in data.get("offered_sections", ())),
            categories=tuple(data.get("categories", ())),
            asks=tuple(data.get("asks", ())),
            next_page=_filter_from_json(data["next_page"]) if "next_page" in data else None,
            sought=data.get("sought", ""),
            price_labels=tuple((entry, Decimal(amount)) for entry, amount in data.get("price_labels", ())),
            drops_subject=data.get("drops_subject", False),
        )


def _filter_from_json(data: dict[str, Any]) -> Filter:
    names = {field.name for field in dataclasses.fields(Filter)}  # A stored filter may have others too.
    fields: dict[str, Any] = {name: value for name, value in data.items() if name in names and value is not None}
    fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
    fields |= {name: Decimal(fields[name]) for name in ("lowest", "highest") if name in fields}
    if "earliest" in fields:
        fields["earliest"] = date.fromisoformat(fields["earliest"])
    fields["having"] = tuple(tuple(Facet(**facet) for facet in group) for group in data.get("having", ()))
    fields["lacking"] = tuple(Facet(**facet) for facet in data.get("lacking", ()))
    return Filter(**fields)


@dataclass(frozen=True)
class BufferMessage:
    seq: int  # 0 for an earlier part of the message being answered.
    role: str
    text: str
    pointers: Referents = field(default_factory=Referents)
    viewing: str = ""
    outcome: str = ""
    files: int = 0  # How many were attached.

    @property
    def shown(self) -> tuple[Ref, ...]:
        return self.pointers.items or self.pointers.offered

    @property
    def listed(self) -> tuple[Ref, ...]:
        """What "the second one" picks from."""
        return self.pointers.offered or self.pointers.items


@dataclass(frozen=True)
class Reference:
    """Words of the customer's that only the buffer could explain."""

    words: str
    entries: tuple[int, ...]
    seq: int  # The message that explained them.


@dataclass(frozen=True)
class PastMention:
    """An item that was shown on an earlier visit."""

    ref: Ref
    day: date
    was_alone: bool  # It was the only item of its reply.


@dataclass(frozen=True)
class Memory:
    messages: tuple[BufferMessage, ...] = ()

    def last(self, count: int) -> "Memory":
        return Memory(self.messages[-count:] if count else ())

    def including(self, message: BufferMessage) -> "Memory":
        return Memory((*self.messages, message))

    def with_staff_mentions(self, named_in: Callable[[str], Sequence[Ref]]) -> "Memory":
        """Makes the latest staff messages point at the items that they name, as the assistant's replies do."""
        staff_messages = [message for message in self.messages if message.role == STAFF]
        replacements = {}
        for message in staff_messages[-STAFF_MESSAGES_READ:]:
            replacements[message.seq] = replace(message, pointers=Referents(items=tuple(named_in(message.text))))
        return Memory(tuple(replacements.get(message.seq, message) for message in self.messages))

    def customers_words(self) -> str:
        """The end of all that the customer has written."""
        return "\n".join(message.text for message in self.messages if message.role == CUSTOMER)[-WORDS_LENGTH:]

    def previous_page(self) -> str:
        """The page that the customer was viewing at their last message, or ""."""
        for message in reversed(self.messages):
            if message.role == CUSTOMER:
                return message.viewing
        return ""

    def showing_items(self) -> Iterator[BufferMessage]:
        """Replies that showed or offered items, newest first."""
        return (message for message in reversed(self.messages) if message.shown)

    def latest_answer(self) -> BufferMessage | None:
        """The newest reply that was about an entry or a search. Small talk does not count."""
        for message in reversed(self.messages):
            if message.pointers != Referents():
                return message
        return None

    def discussed(self) -> list[tuple[Ref, BufferMessage]]:
        """Each item that was a reply's only subject, newest first."""
        newest_by_entry: dict[int, tuple[Ref, BufferMessage]] = {}
        for message in self.showing_items():
            if len(message.pointers.items) == 1:
                ref = message.shown[0]
                newest_by_entry.setdefault(ref.entry, (ref, message))
        return list(newest_by_entry.values())
