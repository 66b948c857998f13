"""One question as it was read: its subject, its conditions, and the attributes that it asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from catalog.figures import Kind
from catalog.records import ITEM, Filter, Record
from catalog.text.words import singular
from conversations.assistant.attributes import PRICE, STOCK
from conversations.assistant.evidence.scoring import Query
from conversations.assistant.examples import CLEAR, LIKELY, resemblances
from conversations.assistant.language import ATTRIBUTES, QUESTION_OPENERS, TOPICS, root
from conversations.assistant.memory.buffer import BufferMessage, Memory
from conversations.assistant.offline.plan import Part, Plan
from conversations.assistant.offline.references.budget import Budget, find_budget
from conversations.assistant.offline.references.conditions import read_conditions
from conversations.assistant.offline.references.questions import Question, Token
from conversations.assistant.offline.references.subjects import Link, find_subject
from conversations.assistant.protocols import Catalogue

CERTAIN = 10.0  # The score of an answer that no search need compete with.
FEW_WORDS = 3  # With more topic words than this, a question tells of something new.


@dataclass(frozen=True)
class Candidate:
    """An answer that is good enough to give. Its score is on the search's scale."""

    score: float
    parts: Sequence[Part]
    origin: BufferMessage | None = None  # The earlier message that it rests on.

    @property
    def plan(self) -> Plan:
        return Plan("", tuple(self.parts))


class Inquiry:
    def __init__(self, question: Question, memory: Memory, catalogue: Catalogue, today: date) -> None:
        self.question = question
        self.memory = memory
        self.catalogue = catalogue
        self.today = today
        # Each step tags the words that it has read, so their order matters.
        self.conditions = read_conditions(question, catalogue, today)
        self.subject = find_subject(question, memory, catalogue)
        if self.item and self.seeks_another:
            self.conditions = self.conditions.narrowed_by(Filter(excluded=(self.item.id,)))

    @property
    def items(self) -> tuple[Record, ...]:
        return tuple(record for record in self.subject.records if record.kind == ITEM)

    @property
    def item(self) -> Record | None:
        return self.items[0] if len(self.items) == 1 else None

    @property
    def is_picked(self) -> bool:
        return self.subject.link in (Link.PICKED, Link.PRICED)

    @property
    def is_about_the_subject(self) -> bool:
        return bool(self.items) and self.subject.link is not Link.ASSUMED

    @property
    def is_sure_of_the_subject(self) -> bool:
        """Whether it picks the subject, or points at an answer. What was only offered may be beside the point."""
        origin = self.subject.origin
        was_answered = origin is not None and bool(origin.pointers.items)
        describes_one = any(token.is_topic and self.question.next(token).is_one for token in self.question.tokens)
        return self.is_picked or (self.is_about_the_subject and was_answered and not describes_one)

    @property
    def is_seeking(self) -> bool:
        """Whether it asks for goods, as "do you have", "courses" and "a data course" do."""
        question = self.question
        nouns = [token for token in question.tokens if token.is_product_noun]
        names_goods = any(
            noun.text.endswith("s") or (question.previous(noun).is_topic and not noun.is_one) for noun in nouns
        )
        is_new = names_goods and self.subject.link is Link.ASSUMED
        return is_new or self.seeks_another or bool(question.tagged("seek"))

    @property
    def seeks_another(self) -> bool:
        """Whether it asks for "other mowers". "Another one" may as well be more of the same."""
        others = [token for token in self.question.tokens if token.text == "other"]
        nouns = [noun for token in others for noun in self.question.after(token)[:2]]
        return any(noun.is_product_noun or self.catalogue.lexicon.is_kind(singular(noun.text)) for noun in nouns)

    @property
    def order(self) -> str:
        return next((token.value for token in self.question.tagged("superlative", "comparative")), "")

    @cached_property
    def budget(self) -> Budget | None:
        return find_budget(self.question, self.conditions, self.memory, self.catalogue, self.today)

    @cached_property
    def text(self) -> str:
        """The question with "it" for each name, as examples and an item's own sentences have it."""
        words = []
        for token in self.question.tokens:
            if token.tag not in ("name", "place", "numbered"):
                words.append(token.text)
                continue
            if words[-1:] == ["the"]:
                words.pop()
            if words[-1:] != ["it"]:
                words.append("it")
        return " ".join(words)

    @cached_property
    def likeness(self) -> dict[str, float]:
        """Each intent, topic and attribute with the question's similarity to its nearest example, the nearest first."""
        return resemblances(self.text, self.catalogue)

    @property
    def intent(self) -> str:
        return next(iter(self.likeness))

    @cached_property
    def policy_topic(self) -> str:
        """The topic, such as "refund", that the question is clearly an example of, or that has all its words."""
        for likeness in (self.likeness, resemblances(self.question.main_clause, self.catalogue)):
            name, similarity = next(iter(likeness.items()))
            if name in TOPICS and similarity >= CLEAR:
                return name
        terms = {root(word) for word in self.question.topic}
        return next((name for name, own in TOPICS.items() if terms and terms <= own), "")

    def resembles(self, intent: str, similarity: float) -> bool:
        return self.intent == intent and self.likeness[intent] >= similarity

    @property
    def cues(self) -> list[Token]:
        """The words that ask for an attribute."""
        tokens = self.question.tagged("cue", "weak_cue")
        return [token for token in tokens if token.tag == "cue" or not self._is_an_adjective(token)]

    @cached_property
    def asks(self) -> tuple[str, ...]:
        """The common attributes that it asks for. A question word tells only if nothing else does."""
        question = self.question
        asks = [token.value for token in question.tagged("cue")]
        if question.tagged("in_stock", "sold_out"):
            asks.append(STOCK)
        gives_a_price = any(map(self._is_a_price, question.tagged("figure")))
        if gives_a_price or question.tagged("on_sale", "budget") or self.conditions.highest or self.conditions.lowest:
            asks.append(PRICE)
        asks = asks or [token.value for token in self.cues if token.tag == "weak_cue"]
        if (
            not asks
            and self.intent in ATTRIBUTES
            and self.likeness[self.intent] >= (CLEAR if question.topic else LIKELY)
        ):
            asks = [self.intent]
        return tuple(dict.fromkeys(asks))

    def _is_an_adjective(self, cue: Token) -> bool:
        """Whether it only describes the next word, as in "total beginners" and "stock photos"."""
        following = self.question.next(cue)
        return cue.text.split()[0] not in QUESTION_OPENERS and following.is_topic and following.figure is None

    def _is_a_price(self, token: Token) -> bool:
        """Whether the figure is an amount of money, or stands for one as in "it was 299" and "is it free?"."""
        is_of_it = any(other.tag == "it" for other in self.question.before(token)[:2])
        is_stated = is_of_it and not self.question.after(token)
        is_free = token.figure is not None and token.figure.kind is Kind.FREE
        return token.is_money or (is_stated and (is_free or token.amount is not None))

    def query(self, text: str = "") -> Query:
        text = text or self.question.text
        return Query(f"{text}?" if self.question.is_asked else text)
