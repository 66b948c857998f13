"""One figure of a draft in its setting, and the facts that it could be a statement of."""

import re
from dataclasses import dataclass
from functools import cached_property

from catalog.evidence import Record
from catalog.text.figures import Figure, Kind
from catalog.text.words import words
from conversations.assistant.attributes import PRICE, START
from conversations.assistant.factcheck.draft import CLAUSE_BREAK, Draft, Statement
from conversations.assistant.factcheck.facts import FORMER_PRICE, TEXT, Fact, facts_of, telling_words
from conversations.assistant.factcheck.verdict import Grounds, Mark
from conversations.assistant.language import CHARGES, SIZES, root, roots

ADDRESSES = (Kind.LINK, Kind.EMAIL, Kind.PHONE, Kind.CODE)
NEARLY_AS_GOOD = 0.3
_WAS = re.compile(
    r"\b(?:(?:reduced|down|discounted) from|instead of|was|originally|previously|regular\w*|normally)\b.{0,20}$", re.I
)
_INCLUSION = re.compile(r" ?(?:including|incl|with|before|after|excluding)")
_ENDING, _STARTING = roots("end finish deadline close"), roots("start begin")
_OPENS_WITH_VERB = re.compile(
    r"\s*(?:it |they )?(?:takes?|is|are|costs?|arrives?|carr(?:y|ies)|has|have|comes?)\b", re.I
)
_ALIKE = (roots("refund return"), roots("discount save saving off"))
_LOWEST = re.compile(r"\b(?:start\w* (?:at|from)|from|as low as)(?: just| only)? $", re.I)
_HIGHEST = re.compile(r"\b(?:up to|at most) $", re.I)
_EVERY_VARIANT = re.compile(r"\b(?:any|all|every|regardless|whichever|whatever)\b", re.I)


@dataclass
class Claim:
    figure: Figure
    statement: Statement
    draft: Draft
    grounds: Grounds

    def __post_init__(self) -> None:
        text, figure, statement = self.draft.unnamed, self.figure, self.statement
        start, end = self.draft.clause_around(statement, figure.start, figure.end)
        # The words of its own clause, on either side.
        self.before, self.after = text[start : figure.start], text[figure.end : end]
        self.sentence = text[statement.start : statement.end]
        # In "Standard – $5" the words that belong to the figure stand before the dash.
        self.label = "" if self.before.strip() else re.split(r"[,;]|\d", text[statement.start : start])[-1]

    @cached_property
    def near(self) -> frozenset[str]:
        return telling_words(f"{self.label} {self.before} {self.after} {self.statement.cell_titles}")

    @cached_property
    def around(self) -> frozenset[str]:
        """The rest of the sentence, but for clauses that belong to other figures."""
        rest = (clause for clause in CLAUSE_BREAK.split(self.sentence) if not any(map(str.isdigit, clause)))
        # "…and takes 2 days" has the subject that the sentence began with.
        subject = re.split(r"\d", self.sentence)[0] if _OPENS_WITH_VERB.match(self.before) else ""
        return self.near | telling_words(" ".join([self.statement.heading, subject, *rest]))

    @cached_property
    def owners(self) -> list[Record]:
        owners = self.draft.owners(self.statement, self.figure.start, self.figure.end)
        if "respectively" in self.sentence or (" vs" in self.sentence and not self.statement.mentions):
            alike = [figure for figure in self.statement.figures if figure.kind is self.figure.kind]
            return [owners[alike.index(self.figure)]] if len(owners) == len(alike) else owners
        return owners

    @property
    def all_facts(self) -> list[Fact]:
        return [fact for record in (*self.owners, *self.grounds.texts) for fact in facts_of(record)]

    def marked(self, fact: Fact) -> Mark:
        return Mark(self.figure.start, self.figure.end, fact.entry, fact.name)

    def best_facts(self, kind: Kind, owner: Record | None) -> list[Fact]:
        """Of the owner's facts and the policies', those whose words fit this clause best. It must state one."""
        offers = {None, *(self._offers_meant(owner) if owner else ())}
        records = [*([owner] if owner else []), *self.grounds.texts]
        facts = [f for record in records for f in facts_of(record) if f.figure.kind is kind and f.offer in offers]
        if kind in ADDRESSES:
            return facts
        fits = [(self._fit(fact), fact) for fact in facts]
        best = max((fit for fit, _ in fits), default=0)
        return [fact for fit, fact in fits if fit > 0 and fit >= best - NEARLY_AS_GOOD]

    def _fit(self, fact: Fact) -> float:
        """A point for each word in common, on top of what is likeliest with none: a price, then an attribute."""
        if fact.attribute == FORMER_PRICE:
            return 1 if _WAS.search(self.before) else 0
        if self._is_about_something_else(fact):
            return 0
        close = self.near & fact.near
        overlap = len(close) + 0.35 * len(self.around & (fact.near | fact.around) - close)
        if fact.attribute == PRICE:
            return 0.9
        if fact.attribute != TEXT:
            return overlap + 0.5 + 0.35 * any(ask in self.grounds.asks for ask in fact.asked_as)
        # With no word in common, a policy's figure counts only if that policy was asked about.
        is_policy = any(record.id == fact.entry for record in self.grounds.texts)
        is_of_an_item = bool(self.statement.mentions) and self.figure.kind in (Kind.MONEY, Kind.FREE)
        return overlap + (0 if is_policy and (is_of_an_item or fact.entry not in self.grounds.subjects) else 0.25)

    def _is_about_something_else(self, fact: Fact) -> bool:
        """ "Delivery is ₹500" is not the item's price, and "it ends on 3 May" is not its start."""
        if fact.attribute == TEXT:
            known = fact.near.union(fact.around, *(group for group in _ALIKE if group & fact.around))
            return bool(self.near & CHARGES - known)
        following = "" if _INCLUSION.match(self.after) else " ".join(self.after.split()[:5])
        said = telling_words(f"{self.before.replace('kicks off', '')} {following} {self.statement.cell_titles}")
        if said & CHARGES - fact.near:
            return True
        verbs = [root(word) for word in words(self.before) if root(word) in _ENDING | _STARTING]
        wrong = _ENDING - fact.near if START in fact.asked_as else _STARTING if "end" in fact.asked_as else frozenset()
        return bool(verbs) and verbs[-1] in wrong

    def _offers_meant(self, item: Record) -> set[int]:
        """The variants that the clause names, else those that the question was about."""
        offers = [offer for offer in item.all_offers if offer.active]
        if len({offer.price for offer in offers}) < 2:
            return {offer.id for offer in offers}
        amounts = [f.end for f in self.statement.figures if f.end <= self.figure.start and f.kind is Kind.MONEY]
        since_last_amount = self.draft.text[max([self.statement.start, *amounts]) : self.figure.start]
        bracket = re.compile(r" ?\([^()]*\)").match(self.draft.text, self.figure.end)
        has_label_after = bracket and any(_spaced(v) in _spaced(bracket[0]) for o in offers for _, v in o.options)
        text = bracket[0] if bracket and has_label_after else since_last_amount
        text = self.after if re.match(r" ?(?:for|in)\b", self.after) else text
        said = _spaced(f"{text} {self.statement.cell_titles}")
        scores = {o.id: sum(len(key) for _, value in o.options if (key := _spaced(value)) in said) for o in offers}
        # "Large navy" names one variant; "small, medium and large" names several.
        needed = 1 if "," in text.strip(", ") else max(scores.values())
        if named := {id_ for id_, score in scores.items() if score >= max(needed, 1)}:
            return named
        prices = item.prices
        if len(prices) > 1 and _EVERY_VARIANT.search(self.after):
            return set()
        prices = prices[:1] if _LOWEST.search(self.before) else prices[-1:] if _HIGHEST.search(self.before) else prices
        return {offer.id for offer in item.offers if offer.price in prices}


def _spaced(text: str) -> str:
    said = re.sub(r"(\d)([a-z])", r"\1 \2", " ".join(words(text)))
    said = said.replace("extra large", "xl").replace("extra small", "xs")
    return f" {' '.join(SIZES.get(word, word) for word in said.split())} "
