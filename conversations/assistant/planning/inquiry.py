"""One question with all that was read from it, and the memory and catalogue in which it is answered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from catalog.records import ITEM, Filter
from catalog.text.words import name_words, singular
from conversations.assistant.attributes import PRICE
from conversations.assistant.language import ATTRIBUTES, TOPICS
from conversations.assistant.memory.buffer import BufferMessage, Memory
from conversations.assistant.plan import Clarify, Part
from conversations.assistant.protocols import Catalogue, read_refs
from conversations.assistant.references import asks
from conversations.assistant.references.conditions import read_conditions
from conversations.assistant.references.questions import ParsedMessage
from conversations.assistant.references.subjects import find_subject
from conversations.assistant.references.tokens import Token
from conversations.assistant.retrieval.examples import CLEAR, resemblances
from conversations.assistant.retrieval.listing import BY_MEASURE
from conversations.assistant.retrieval.scoring import Query

MAX_ITEMS = 12
# The scores of answers that come from no ranking. An FAQ that all but repeats the question scores more than EXACT.
EXACT, CERTAIN = 1.15, 2.0
_ORDERS = {name: name for name in ("cheapest", "dearest", "soonest", *BY_MEASURE)}
_ORDERS |= {"cheaper": "cheapest", "dearer": "dearest"}


@dataclass(frozen=True)
class Candidate:
    """One way to answer. The one with the highest score is given."""

    score: float
    parts: Sequence[Part]
    origin: BufferMessage | None = None  # The message in the buffer that it depends on.


class Inquiry:
    def __init__(self, question: ParsedMessage, memory: Memory, catalogue: Catalogue, today: date) -> None:
        self.question, self.memory, self.catalogue, self.today = question, memory, catalogue, today
        self.conditions = read_conditions(question, catalogue, today)
        self.order = next((_ORDERS[token.tag] for token in question.tagged(*_ORDERS) if not token.is_negated), "")
        self.subject = find_subject(question, memory, catalogue)
        refs = [ref for ref in self.subject.refs if ref.entry not in self.conditions.excluded]
        self.records, self.left_out = read_refs(catalogue, refs[:MAX_ITEMS]), refs[MAX_ITEMS:]
        self.is_deleted = bool(refs) and not self.records

        sure = [record for record in self.records if record.kind == ITEM and self.subject.is_sure]
        chosen = [asks.choose_variants(question, item) for item in sure]
        self.items = tuple(item for item, _, _ in chosen)
        self.item = self.items[0] if len(self.items) == 1 else None
        self.variant_words = [token for _, used, _ in chosen for token in used]
        self.has_variant = all(exists for _, _, exists in chosen)
        self.stated, self.count, figure_words = asks.read_figures(question, self.variant_words)
        self.subject_words = self._words_for_the_subject()
        # What only a search can answer.
        self.rest = asks.unexplained(question, [*self.variant_words, *figure_words, *self.subject_words])
        # The attributes that are named, and those of them that are asked of the subject.
        self.cues = tuple(dict.fromkeys(token.value for token in asks.cues(question)))
        self.asks = asks.read_asks(question, self.rest) or (PRICE,) * self._checks_the_price

        # The examples name no item, so "it" stands for one here too.
        unnamed = [
            replace(each, word="it") if each.tag == "name" else each
            for each in question.tokens
            if each.tag != "name" or each.opens
        ]
        self.likeness = resemblances(self.query(unnamed).text, catalogue)
        self.intent, self.resemblance = next(iter(self.likeness.items()))
        is_of_the_subject = self.subject.is_pointed_at or (self.item and not question.says("speaker", "possessive"))
        if self.resemblance >= CLEAR and self.intent in TOPICS and not is_of_the_subject:
            self.asks = ()  # "How long do I have to get my money back?"
        elif (
            self.resemblance >= CLEAR
            and self.intent in ATTRIBUTES
            and not self.cues
            and (self.rest or question.is_asked)
        ):
            self.asks, self.rest = (self.intent,), []

    def _words_for_the_subject(self) -> list[Token]:
        """Such as "hotel" in "the price of this hotel"."""
        own, found = name_words(f"{self.item.title} {self.item.category}") if self.item else (), []
        for token in self.question.topic:
            before = self.question.beside(token, -1)
            if singular(token.word) in own and (before.is_in("definite") or before in found):
                found.append(token)
        return found

    @property
    def has_pronoun(self) -> bool:
        return any(not token.is_aside for token in self.question.tagged("it", "them"))

    @property
    def is_about_the_subject(self) -> bool:
        return bool(self.items) and (self.subject.is_pointed_at or self.has_pronoun)

    @property
    def _checks_the_price(self) -> bool:
        """As in "is it under 20?" and "is it on sale?"."""
        wanted, question = self.conditions, self.question
        has_terms = wanted.lowest or wanted.highest or wanted.on_sale is not None
        return bool(
            has_terms
            and self.item
            and question.is_asked
            and not self.rest
            and (question.tagged("it") or self.subject.is_pointed_at)
            and not question.tagged("seek", "any")
        )

    @property
    def is_seeking(self) -> bool:
        question, wanted = self.question, self.conditions
        # In "do I need a licence?" and "is there any parking?", the words may well be about the subject.
        is_plain = not (question.is_asked and self.items) or question.says("vague")
        has_terms = (wanted.lowest or wanted.highest or wanted.on_sale is not None) and not self._checks_the_price
        return bool(has_terms or question.tagged("seek") or (is_plain and question.tagged("wish", "any")))

    @property
    def names_products(self) -> bool:
        """Whether it speaks of "courses" or "a product", as opposed to "one" of those in view."""
        return any(token.is_product_noun and not token.is_in("one") for token in self.question.tokens)

    @property
    def prices_another_thing(self) -> bool:
        return (
            PRICE in self.cues and PRICE not in self.asks and not (self.is_seeking or self.question.tagged("compare"))
        )

    @property
    def compares(self) -> bool:
        return len(self.items) > 1 and bool(
            self.question.tagged("compare") or (self.question.says("selecting") and self.rest)
        )

    @property
    def goes_on(self) -> bool:
        """Whether it leans on the question before: "and to France?", "what about the other one?"."""
        return self.question.tokens[0].is_in("joiner") or bool(self.question.tagged("and_also"))

    @property
    def is_open(self) -> bool:
        """Whether the question itself, as opposed to a remark beside it, has words to search for."""
        return any(not token.is_aside for token in self.rest)

    def resembles(self, intent: str, similarity: float) -> bool:
        return self.intent == intent and self.resemblance >= similarity

    def which_one(self) -> Clarify:
        return Clarify(
            tuple(
                record
                for record in self.records
                if record.is_available and (record.kind == ITEM or self.subject.is_pointed_at)
            ),
            self.asks,
        )

    def query(self, tokens: Sequence[Token]) -> Query:
        return Query(self.question.text_of(tokens) + "?" * (self.question.is_asked and bool(tokens)))

    def item_query(self, tokens: Sequence[Token], conditions: Filter) -> Query:
        """Leaves out the words that are conditions, or that ask for an attribute."""
        kept = [token for token in tokens if not token.is_negated and token.tag != "figure"]
        keywords = (token for token in kept if token.is_topic or token.tag in ("name", "kind"))
        return Query(self.query(kept).text, self.question.text_of(keywords), conditions)
