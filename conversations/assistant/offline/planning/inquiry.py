"""One question with all that was read from it, and the memory and catalogue in which it is answered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from catalog.records import ITEM, Filter
from catalog.text.words import name_words, singular
from conversations.assistant.attributes import PRICE
from conversations.assistant.evidence.listing import BY_MEASURE
from conversations.assistant.evidence.scoring import Query
from conversations.assistant.examples import CLEAR, resemblances
from conversations.assistant.language import ATTRIBUTES, TOPICS
from conversations.assistant.memory.buffer import BufferMessage, Memory
from conversations.assistant.offline.plan import Clarify, Part
from conversations.assistant.offline.references import asks
from conversations.assistant.offline.references.conditions import read_conditions
from conversations.assistant.offline.references.questions import ParsedMessage
from conversations.assistant.offline.references.subjects import find_subject
from conversations.assistant.offline.references.tokens import Token
from conversations.assistant.protocols import Catalogue, read_refs

MAX_ITEMS = 12
# The scores of answers that come from no ranking. An FAQ that all but repeats the question scores more than EXACT.
EXACT = 1.15
CERTAIN = 2.0
# The order that each tag asks for.
_ORDERS = {name: name for name in ("cheapest", "dearest", "soonest", *BY_MEASURE)}
_ORDERS |= {"cheaper": "cheapest", "dearer": "dearest"}


@dataclass(frozen=True)
class Candidate:
    """One way to answer. The one with the highest score is given."""

    score: float
    parts: Sequence[Part]
    origin: BufferMessage | None = None  # The message in the buffer that it depends on.


class Inquiry:
    """Reads a question once, for all the sources of answers. Some steps tag tokens, so the order matters."""

    def __init__(self, question: ParsedMessage, memory: Memory, catalogue: Catalogue, today: date) -> None:
        self.question = question
        self.memory = memory
        self.catalogue = catalogue
        self.today = today
        self.conditions = read_conditions(question, catalogue, today)
        self.order = _read_order(question)

        self.subject = find_subject(question, memory, catalogue)
        refs = [ref for ref in self.subject.refs if ref.entry not in self.conditions.excluded]
        self.records = read_refs(catalogue, refs[:MAX_ITEMS])
        self.left_out = refs[MAX_ITEMS:]
        self.is_deleted = bool(refs) and not self.records

        sure_items = [record for record in self.records if record.kind == ITEM and self.subject.is_sure]
        choices = [asks.choose_variants(question, item) for item in sure_items]
        self.items = tuple(choice.item for choice in choices)
        self.item = self.items[0] if len(self.items) == 1 else None
        self.variant_words = [token for choice in choices for token in choice.tokens]
        self.has_variant = all(choice.exists for choice in choices)

        self.stated_figures, self.count, figure_words = asks.read_figures(question, self.variant_words)
        self.subject_words = self._words_for_the_subject()
        # The words that only a search can answer.
        self.search_words = asks.unexplained(question, [*self.variant_words, *figure_words, *self.subject_words])
        # The attributes that are named, and those of them that are asked of the subject.
        self.cues = tuple(dict.fromkeys(token.value for token in asks.cues(question)))
        self.asks = asks.read_asks(question, self.search_words)
        if not self.asks and self._checks_the_price:
            self.asks = (PRICE,)

        self.likeness = resemblances(self.query(self._tokens_without_names()).text, catalogue)
        self.intent, self.resemblance = next(iter(self.likeness.items()))
        if self.resemblance >= CLEAR:
            self._apply_intent()

    def _words_for_the_subject(self) -> list[Token]:
        """The words that only describe the current item, such as "hotel" in "the price of this hotel"."""
        if not self.item:
            return []
        item_words = name_words(f"{self.item.title} {self.item.category}")
        tokens: list[Token] = []
        for token in self.question.topic:
            before = self.question.beside(token, -1)
            if singular(token.word) in item_words and (before.is_in("definite") or before in tokens):
                tokens.append(token)
        return tokens

    def _tokens_without_names(self) -> list[Token]:
        """The question with "it" in place of each item's name, as in the examples that it is compared with."""
        tokens = []
        for token in self.question.tokens:
            if token.tag != "name":
                tokens.append(token)
            elif token.opens:
                tokens.append(replace(token, word="it"))
        return tokens

    def _apply_intent(self) -> None:
        """Corrects the attributes asked for, when the question clearly resembles an example."""
        question = self.question
        is_of_the_subject = self.subject.is_pointed_at or (self.item and not question.says("speaker", "possessive"))
        if self.intent in TOPICS and not is_of_the_subject:
            self.asks = ()  # "How long do I have to get my money back?" asks for a policy, not for a duration.
        elif self.intent in ATTRIBUTES and not self.cues and (self.search_words or question.is_asked):
            self.asks = (self.intent,)
            self.search_words = []

    @property
    def has_pronoun(self) -> bool:
        return any(not token.is_aside for token in self.question.tagged("it", "them"))

    @property
    def is_about_the_subject(self) -> bool:
        return bool(self.items) and (self.subject.is_pointed_at or self.has_pronoun)

    @property
    def _has_price_condition(self) -> bool:
        return bool(self.conditions.lowest or self.conditions.highest or self.conditions.on_sale is not None)

    @property
    def _checks_the_price(self) -> bool:
        """Whether it tests the current item's price against a condition: "is it under 20?", "is it on sale?"."""
        question = self.question
        return bool(
            self._has_price_condition
            and self.item
            and question.is_asked
            and not self.search_words
            and (question.tagged("it") or self.subject.is_pointed_at)
            and not question.tagged("seek", "any")
        )

    @property
    def is_seeking(self) -> bool:
        """Whether the customer is looking for items, as opposed to asking about one."""
        question = self.question
        if self._has_price_condition and not self._checks_the_price:
            return True
        if question.tagged("seek"):
            return True
        # In "do I need a licence?" and "is there any parking?", the words may well be about the subject.
        may_be_about_the_subject = question.is_asked and self.items and not question.says("vague")
        return not may_be_about_the_subject and bool(question.tagged("wish", "any"))

    @property
    def names_products(self) -> bool:
        """Whether it speaks of "courses" or "a product", as opposed to "one" of those in view."""
        return any(token.is_product_noun and not token.is_in("one") for token in self.question.tokens)

    @property
    def prices_another_thing(self) -> bool:
        """Whether it asks the price of something other than the subject: "how much is shipping?"."""
        if PRICE not in self.cues or PRICE in self.asks:
            return False
        return not (self.is_seeking or self.question.tagged("compare"))

    @property
    def compares(self) -> bool:
        if len(self.items) < 2:
            return False
        return bool(self.question.tagged("compare") or (self.question.says("selecting") and self.search_words))

    @property
    def is_follow_up(self) -> bool:
        """Whether it continues the question before: "and to France?", "what about the other one?"."""
        return self.question.tokens[0].is_in("joiner") or bool(self.question.tagged("and_also"))

    @property
    def needs_search(self) -> bool:
        """Whether the question itself, as opposed to a remark beside it, has words to search for."""
        return any(not token.is_aside for token in self.search_words)

    def resembles(self, intent: str, similarity: float) -> bool:
        """Whether the nearest example is of this intent, and at least this similar."""
        return self.intent == intent and self.resemblance >= similarity

    def which_one(self) -> Clarify:
        """Asks the customer which of the possible subjects they mean."""
        available = [record for record in self.records if record.is_available]
        candidates = tuple(record for record in available if record.kind == ITEM or self.subject.is_pointed_at)
        return Clarify(candidates, self.asks)

    def query(self, tokens: Sequence[Token]) -> Query:
        text = self.question.text_of(tokens)
        if tokens and self.question.is_asked:
            text += "?"
        return Query(text)

    def item_query(self, tokens: Sequence[Token], conditions: Filter) -> Query:
        """A query for items. Its keywords leave out the words that are conditions, or that ask for an attribute."""
        text_tokens = [token for token in tokens if not token.is_negated and token.tag != "figure"]
        keywords = (token for token in text_tokens if token.is_topic or token.tag in ("name", "kind"))
        return Query(self.query(text_tokens).text, self.question.text_of(keywords), conditions)


def _read_order(question: ParsedMessage) -> str:
    """The order that the question asks for, such as "cheapest", or ""."""
    for token in question.tagged(*_ORDERS):
        if not token.is_negated:
            return _ORDERS[token.tag]
    return ""
