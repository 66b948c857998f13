"""The most that the customer has said they will pay."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from catalog.records import Filter, Record
from conversations.assistant.memory.buffer import CUSTOMER, BufferMessage, Memory
from conversations.assistant.offline.references.conditions import read_conditions, sounds_like_a_budget
from conversations.assistant.offline.references.questions import Question, read_question
from conversations.assistant.protocols import Catalogue

MESSAGES_READ = 20
LONGEST_READ = 1000  # characters of each


@dataclass(frozen=True)
class Budget:
    highest: Decimal
    currencies: tuple[str, ...]
    typed: str  # The amount in the customer's words, by which they can see if it was misread.
    lasts: bool  # False if it may have been meant for one search or question alone, as "under 50" often is.
    origin: BufferMessage | None  # None if the question itself gives it.

    @property
    def bound(self) -> Filter:
        return Filter(highest=self.highest, currencies=self.currencies)

    def is_exceeded_by(self, item: Record) -> bool:
        """Whether every variant certainly costs more. A price a month or a kilo cannot be compared."""
        amounts = [price.amount for price in item.prices if price.currency in (self.currencies or [price.currency])]
        return bool(amounts) and min(amounts) > self.highest and not any(offer.price_note for offer in item.offers)


def find_budget(question: Question, bounds: Filter, memory: Memory, catalogue: Catalogue, today: date) -> Budget | None:
    """The latest budget that the customer gave and has not lifted, or a higher price that they have searched at."""
    if bounds.highest or bounds.lowest or question.tagged("any_price"):
        own = _stated_in(question, bounds, catalogue, None)
        return own if own and own.lasts else None
    later: list[Budget] = []
    messages = [message for message in memory.messages if message.role == CUSTOMER]
    for message in reversed(messages[-MESSAGES_READ:]):
        earlier = read_question(message.text[:LONGEST_READ], catalogue)
        bounds = read_conditions(earlier, catalogue, today)
        is_lifted = earlier.tagged("any_price") or (bounds.lowest and not bounds.highest)
        if is_lifted and not question.tagged("budget"):
            return None
        if budget := _stated_in(earlier, bounds, catalogue, message):
            if budget.lasts:
                return max([budget, *later], key=lambda each: each.highest)
            later.append(budget)
    return later[0] if later and question.tagged("budget") else None


def _stated_in(question: Question, bounds: Filter, catalogue: Catalogue, origin: BufferMessage | None) -> Budget | None:
    """None if there is no upper price, or the shop has no price in its currency."""
    amounts = [token for token in question.tagged("condition") if token.amount is not None]
    if not (bounds.highest and amounts and catalogue.filter(Filter(currencies=bounds.currencies), 1)):
        return None
    amount = amounts[-1]
    lasts = bool(question.tagged("budget", "above"))  # An upper price with "above" is a refusal: "nothing over 50".
    if not (lasts or question.tagged("below", "near", "between")):
        lasts = sounds_like_a_budget(amount, question, catalogue)
    assert amount.figure is not None
    typed = question.typed[amount.figure.start : amount.figure.end]
    return Budget(bounds.highest, bounds.currencies, typed, lasts, origin)
