"""Finds the amounts of a draft that are in no source, but follow from the amounts under discussion.

They are only doubted, as code cannot tell whether the right calculation was chosen.
"""

from dataclasses import replace
from decimal import Decimal

from catalog.figures import Figure, Kind
from catalog.records import Record
from conversations.assistant.attributes import PRICE
from conversations.assistant.check import arithmetic
from conversations.assistant.check.claims import Claim
from conversations.assistant.check.draft import items_of
from conversations.assistant.check.passages import PRICE_WORDS, content_words, numbers_in, numbers_of
from conversations.assistant.check.verdict import Finding, Level
from conversations.assistant.language import LIGHT_ROOTS

TOTAL = "total"
MAX_RESULTS = 12
MAX_LINES = 4
MAX_FEES = 3
MAX_CUSTOMERS_AMOUNTS = 2
LARGEST_QUANTITY = 1000


class TotalsCheck:
    def __init__(
        self,
        claims: list[Claim],
        finding_of: dict[Figure, Finding],
        earlier_figures: list[Figure],  # The customer's, before this message.
        question_figures: list[Figure],
        named_items: list[Record],
    ) -> None:
        self.finding_of = finding_of
        self.named_items = named_items
        latest_first = reversed([*earlier_figures, *question_figures])
        self.customers_amounts = [figure for figure in latest_first if figure.kind is Kind.MONEY]
        self.quantities = _quantities_in([*(claim.figure for claim in claims), *question_figures])
        true_claims = [claim for claim in claims if finding_of[claim.figure].level is not Level.FALSE]
        self.percents = numbers_of((claim.figure for claim in true_claims), Kind.PERCENT)
        self.accepted = [claim for claim in true_claims if claim.figure.kind is Kind.MONEY]
        self.rejected = [claim for claim in claims if claim.figure.kind is Kind.MONEY and claim not in self.accepted]

    def findings(self) -> dict[Figure, Finding]:
        """A doubt for each rejected amount that follows from the accepted ones. It is then an operand too."""
        doubts = {}
        rejected = self.rejected[:MAX_RESULTS]
        while result := next(filter(self._follows, rejected), None):
            entries = [self.finding_of[claim.figure].entry for claim in self.accepted]
            entry = next(filter(None, [*entries, *result.facts.context.subjects]), 0)
            finding = result.finding(Level.DOUBTED, says="It follows from the amounts under discussion.")
            doubts[result.figure] = replace(finding, entry=entry, attribute=TOTAL)
            rejected.remove(result)
            self.accepted.append(result)
        return doubts

    def _follows(self, claim: Claim) -> bool:
        """Whether one step of arithmetic gives the claim's amount."""
        if any(passage.is_former_price and passage.entry in claim.owner_ids for passage, _ in claim.occurrences):
            return False
        if claim.is_given_as_the_price and claim.is_named_beside and len(claim.names) == 1:
            # Said of one item, it can only be for as many, and with such fees or other items, as the sentence names.
            others = [item for item in items_of(claim.sentence.mentions) if item not in claim.owners]
            extras = [*self._prices_of(others, claim), *_policy_figures(claim, Kind.MONEY, "")]
            prices = [price.amount for item in claim.owners for price in item.prices[:1]]
            quantities = _quantities_in(claim.sentence.figures)
            return any(_gives(claim, [price, *extras], quantities, self.percents) for price in prices)
        parts = [_amount(other) for other in self.accepted if other.sentence is claim.sentence]
        quantities = self.quantities
        if parts:  # "3 months at £65"
            quantities = [*_counted_units(claim), *quantities]
        if len(parts) > 1 and any(sum(parts) - 2 * deducted in claim.figure.numbers for deducted in parts):
            return True
        prices_given = [other for other in self.accepted if self.finding_of[other.figure].attribute == PRICE]
        if len(parts) > 1 or (not parts and len(prices_given) > 1):
            # It has its parts, and each further operand would make a chance result likelier.
            return _gives(claim, self._operands(claim, ""), quantities, self.percents)
        question = claim.facts.context.question
        amounts = [*self._operands(claim, question), *self._earlier_amounts(claim)]
        percents = [*self.percents, *_policy_figures(claim, Kind.PERCENT, question)]
        return _gives(claim, amounts, quantities, percents)

    def _operands(self, claim: Claim, question: str) -> list[Decimal]:
        """Returns the amounts that the draft gives or names. The order matters, as only the first are tried."""
        currencies = claim.figure.units
        nearest_first = sorted(self.accepted, key=lambda other: abs(other.figure.start - claim.figure.start))
        line_totals = [quantity * _amount(other) for other in nearest_first for quantity in _quantities_beside(other)]
        amounts = line_totals[:MAX_LINES]
        for other in nearest_first:
            if not currencies or not other.figure.units or currencies & other.figure.units:
                amounts.append(_amount(other))
        amounts += self._prices_of([*self.named_items, *claim.facts.context.subject_items], claim)
        return amounts + _policy_figures(claim, Kind.MONEY, question)

    def _earlier_amounts(self, claim: Claim) -> list[Decimal]:
        """The customer's latest amounts, and the current prices of the items that were shown lately."""
        context = claim.facts.context
        amounts = [number for figure in self.customers_amounts[:MAX_CUSTOMERS_AMOUNTS] for number in figure.numbers[:1]]
        return amounts + self._prices_of([item for item in context.items if item.id in context.discussed], claim)

    def _prices_of(self, items: list[Record], claim: Claim) -> list[Decimal]:
        """The lowest and highest price of each item for which the draft gives no amount."""
        currencies = claim.figure.units
        given = {self.finding_of[other.figure].entry for other in self.accepted}
        prices = [price for item in items if item.id not in given for price in item.prices[:1] + item.prices[-1:]]
        return [price.amount for price in prices if not currencies or price.currency in currencies]


def _gives(claim: Claim, amounts: list[Decimal], quantities: list[Decimal], percents: list[Decimal]) -> bool:
    divisors = _quantities_in(claim.sentence.figures)
    return not arithmetic.results(amounts, quantities, percents, divisors).isdisjoint(claim.figure.numbers)


def _amount(claim: Claim) -> Decimal:
    """Returns the claim's amount. Of two readings, as "14.500" has, it is the one in the evidence, or the last."""
    in_the_evidence = {number for _, fact in claim.occurrences for number in fact.figure.numbers}
    for number in claim.figure.numbers:
        if number in in_the_evidence:
            return number
    return claim.figure.numbers[-1]


def _policy_figures(claim: Claim, kind: Kind, question: str) -> list[Decimal]:
    """Returns the few fees or rates that the claim's sentence or the question names best, as "with delivery" does."""
    sentence = claim.sentence
    words = content_words(f"{sentence.masked[sentence.start : sentence.end]} {question}") - LIGHT_ROOTS - PRICE_WORDS
    named = []
    for passage, fact in claim.facts.occurrences:
        if fact.figure.kind is kind and not claim.facts.is_of_an_item(passage) and words & passage.words:
            nearness = (len(words & fact.clause_words), len(words & passage.own_words), len(words & passage.words))
            named.append((nearness, fact.figure.numbers[:1]))
    named.sort(key=lambda each: each[0], reverse=True)
    return [number for _, numbers in named[:MAX_FEES] for number in numbers]


def _quantities_in(figures: list[Figure]) -> list[Decimal]:
    """Returns the bare numbers that could say how many are bought."""
    return [number for number in numbers_of(figures, Kind.NUMBER) if 1 < number < LARGEST_QUANTITY and number % 1 == 0]


def _quantities_beside(claim: Claim) -> list[Decimal]:
    """Returns the quantities in the claim's clause, such as the 2 of "2 packs at £3"."""
    start, end = claim.sentence.clause_at(claim.figure.start)
    return _quantities_in([figure for figure in claim.sentence.figures if start <= figure.start < end])


def _counted_units(claim: Claim) -> list[Decimal]:
    """Returns how many days, months or metres the claim's sentence speaks of."""
    sentence = claim.sentence
    measures = [figure for figure in sentence.figures if figure.kind in (Kind.DURATION, Kind.QUANTITY)]
    numbers = [number for figure in measures for number in numbers_in(sentence.text[figure.start : figure.end])]
    return [number for number in numbers if 1 < number < LARGEST_QUANTITY]
