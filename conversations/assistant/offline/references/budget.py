"""The most that the customer has said they will pay."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from catalog.records import Filter, Record
from conversations.assistant.memory.buffer import CUSTOMER, BufferMessage, Memory
from conversations.assistant.offline.references.conditions import read_conditions
from conversations.assistant.offline.references.questions import Question, read_question
from conversations.assistant.protocols import Catalogue

MESSAGES_READ = 20
LONGEST_READ = 1000  # characters of each


@dataclass(frozen=True)
class Budget:
    highest: Decimal
    currencies: tuple[str, ...]
    origin: BufferMessage | None = None  # None if the question itself gives it.

    @property
    def bound(self) -> Filter:
        return Filter(highest=self.highest, currencies=self.currencies)

    def covers(self, item: Record) -> bool | None:
        """Whether some variant is within it. None if the item has no price that can be compared with it."""
        amounts = [price.amount for price in item.prices if price.currency in (self.currencies or [price.currency])]
        return min(amounts) <= self.highest if amounts else None


def find_budget(
    question: Question, conditions: Filter, memory: Memory, catalogue: Catalogue, today: date
) -> Budget | None:
    """The latest upper price that the customer gave and has not lifted.

    "Under 50" may have been meant for one search alone, so it counts only once the customer has spoken of a budget.
    """
    if conditions.highest:
        return Budget(conditions.highest, conditions.currencies)
    if conditions.lowest or question.tagged("any_price"):
        return None
    latest = None
    messages = [message for message in memory.messages if message.role == CUSTOMER]
    for message in reversed(messages[-MESSAGES_READ:]):
        earlier = read_question(message.text[:LONGEST_READ], catalogue)
        bounds = read_conditions(earlier, catalogue, today)
        if earlier.tagged("any_price") or (bounds.lowest and not bounds.highest):
            return None
        if bounds.highest:
            latest = latest or Budget(bounds.highest, bounds.currencies, message)
            is_for_one_search = earlier.tagged("below", "near", "between") and not earlier.tagged("budget")
            if question.tagged("budget") or not is_for_one_search:
                return latest
    return None
