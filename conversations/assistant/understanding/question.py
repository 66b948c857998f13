"""One clause with everything that the grammars read from it, and the surroundings in which it is answered."""

from dataclasses import fields, replace
from datetime import date
from functools import cached_property

from catalog.evidence import Filter, Record
from catalog.text.figures import Kind
from conversations.assistant.attributes import PRICE, STOCK
from conversations.assistant.language import ATTRIBUTES, NEEDING, SEEKING
from conversations.assistant.plan import Items, Part, Quote
from conversations.assistant.understanding import texts
from conversations.assistant.understanding.asking import read_asks
from conversations.assistant.understanding.clause import Clause, take
from conversations.assistant.understanding.intents import CLEAR, Intents, topics_of
from conversations.assistant.understanding.pointing import read_pointing
from conversations.assistant.understanding.ranges import read_conditions
from conversations.assistant.understanding.references import References, Resolved
from conversations.assistant.understanding.rejecting import read_rejected
from conversations.assistant.understanding.statements import read_count, stated_figures

_CHECKABLE = (Kind.MONEY, Kind.NUMBER, Kind.PERCENT, Kind.DURATION, Kind.QUANTITY, Kind.DATE, Kind.TIME, Kind.WEEKDAY)


class Question:
    def __init__(self, clause: Clause, intents: Intents, references: References, today: date) -> None:
        self.clause, self.intents, self.references, self.today = clause, intents, references, today
        self.catalogue, self.memory = references.catalogue, references.memory
        self.is_seeking, self.is_a_need = clause.says(SEEKING), clause.says(NEEDING)
        self.has_figures = any(
            figure.kind in _CHECKABLE and [token.word for token in clause.tokens_of(figure)] != ["one"]
            for figure in clause.figures
        )
        # The order matters: each reader takes its words from those after it.
        self.rejected = read_rejected(clause, references)
        self.conditions = read_conditions(clause, today)
        self.pointing = read_pointing(clause)
        self.stated = stated_figures(clause, self.memory.price_labels())
        self.asking = read_asks(clause, self.catalogue)
        self.count = read_count(clause, is_priced=PRICE in self.asks or clause.has("total"))
        for figure in clause.figures:
            tokens = clause.tokens_of(figure)
            # "For two nights" is a circumstance, but "the two-day one" describes an item.
            if figure.kind in (Kind.RELATIVE_DAY, Kind.DURATION) and tokens and clause.before(tokens[0]) != "the":
                take(tokens)
        if not self.asks and not clause.topic_runs()[1:] and (attribute := intents.leading(CLEAR)) in ATTRIBUTES:
            self.asking.add(attribute, clause.topic or clause.tokens[:1])
        self.compares = clause.has(
            "compare comparison compared difference differences differ different vs versus better"
        )
        self.adds_up = clause.has("together total altogether combined sum plus")
        self.adds_up |= self.pointing.both and clause.has("for buy take")
        self._texts: dict[tuple[int | None, frozenset[str]], texts.Text | None] = {}

    @property
    def asks(self) -> tuple[str, ...]:
        return self.asking.names

    @property
    def has_conditions(self) -> bool:
        return self.conditions != Filter()

    @property
    def selects(self) -> bool:
        """Whether it picks among items by a range or an extreme."""
        return self.has_conditions or bool(self.pointing.extreme)

    @property
    def is_elliptical(self) -> bool:
        """As in "and the other?" or "what about Paris?"."""
        return self.clause.words[0] == "and" or any(way in self.clause.text for way in ("what about", "how about"))

    @property
    def wants_a_product(self) -> bool:
        return self.is_seeking or self.selects or bool(self.asking.object_words(PRICE))

    @cached_property
    def topics(self) -> list[str]:
        return topics_of(self.clause, self.intents)

    @cached_property
    def subject(self) -> Resolved:
        """What was being discussed, be it one item or a list."""
        return self.not_rejected(self.references.subject(replace(self.pointing, one=False)))

    def not_rejected(self, resolved: Resolved) -> Resolved:
        kept = tuple(record for record in resolved.records if record.id not in self.rejected)
        if kept == resolved.records:
            return resolved
        return replace(resolved, records=kept, is_sure=len(kept) == 1 or (resolved.is_sure and bool(kept)))

    @property
    def focus(self) -> Record | None:
        return self.subject.records[0] if self.subject.is_sure and len(self.subject.records) == 1 else None

    def within(self, scope: Filter) -> Filter:
        """The clause's conditions, on the items of `scope`."""
        mine = {field.name: getattr(self.conditions, field.name) for field in fields(Filter)}
        given = {name: value for name, value in mine.items() if value != getattr(Filter(), name)}
        in_stock = scope.in_stock or (STOCK in self.asks and self.clause.has("in"))
        return replace(scope, **{**given, "offset": 0, "in_stock": in_stock, "excluded": tuple(sorted(self.rejected))})

    def text_for(self, item: Record | None) -> texts.Text | None:
        key = item.id if item else None, frozenset(self.clause.topic_roots)
        if key not in self._texts:
            self._texts[key] = texts.find_text(self.clause, self.topics, item, self.catalogue)
        return self._texts[key]

    def quote(self, record: Record, section: int, item: Record | None = None) -> Quote:
        excerpt = texts.excerpt(record, section, self.clause.topic_roots)
        return Quote(record, section, excerpt, item, needs_code=self.has_figures)

    def remembering(self, origin: Resolved, parts: list[Part]) -> list[Part]:
        """Notes for the trace that memory led to these parts."""
        found = [record for part in parts if isinstance(part, Items) for record in part.records]
        self.references.note(self.clause, [record.id for record in found or origin.records], origin.origin)
        return parts
