"""Step one: every figure of a draft must be in the evidence, or follow from it, or be the customer's own."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property

from catalog.figures import DateParts, Figure, Kind
from catalog.figures.dates import days_in_ranges
from catalog.figures.languages import find_figures_in_any_language
from catalog.records import Record
from catalog.text.words import code_of, sentence_spans
from conversations.assistant.check import arithmetic
from conversations.assistant.check.binding import bind
from conversations.assistant.check.claims import Claim, Facts
from conversations.assistant.check.draft import Sentence, items_of
from conversations.assistant.check.passages import (
    PRICE_WORDS,
    TEXT,
    content_words,
    is_negated,
    numbers_in,
    passages_of,
)
from conversations.assistant.check.plain import plain
from conversations.assistant.check.verdict import CheckContext, Finding, Level
from conversations.assistant.language import LIGHT_ROOTS

MAX_FIGURES = 200
MAX_RESULTS = 12
MAX_LINES = 4
LARGEST_QUANTITY = 1000
TOTAL = "total"
_MUST_BE_CURRENT = (Kind.MONEY, Kind.DATE, Kind.DURATION, Kind.PERCENT)
_DAYS_AWAY = {"yesterday": -1, "tomorrow": 1, "day after tomorrow": 2}
_ADDRESSES = (Kind.LINK, Kind.EMAIL, Kind.PHONE)


class FigureCheck:
    def __init__(self, sentences: list[Sentence], context: CheckContext) -> None:
        self.sentences = sentences
        self.context = context
        figures = [figure for sentence in sentences for figure in sentence.figures]
        self.facts = Facts(context, figures[:MAX_FIGURES])
        self.claims = [Claim(figure, sentence, self.facts) for sentence in sentences for figure in sentence.figures]
        self.mentions = [mention for sentence in sentences for mention in sentence.mentions]
        self.named_items = items_of(mention for mention in self.mentions if len(mention.items) == 1)
        self.finding_of: dict[Figure, Finding] = {}
        self._figures_by_message: dict[str, list[Figure]] = {}

    def findings(self) -> Iterator[Finding]:
        if len(self.claims) > MAX_FIGURES:
            first_unchecked = self.claims[MAX_FIGURES]
            yield first_unchecked.finding(Level.FALSE, says=f"Only {MAX_FIGURES} figures of one reply are checked.")
        claims = [claim for claim in self.claims[:MAX_FIGURES] if not _is_a_word(claim)]
        for claim in claims:
            self.finding_of[claim.figure] = _check_weekday(claim) or bind(claim) or claim.finding(Level.FALSE)
        self._accept_results([claim for claim in claims if claim.figure.kind is Kind.MONEY])
        for claim in claims:
            if self._is_false(claim) and (excuse := self._excuse(claim)):
                self.finding_of[claim.figure] = claim.finding(Level.DOUBTED, says=excuse)
            if claim.figure.kind is Kind.MONEY and arithmetic.breaks_its_bound(claim.sentence, claim.figure):
                self.finding_of[claim.figure] = claim.finding(Level.FALSE)
        yield from self.finding_of.values()

    def missing_correction(self) -> str:
        """Returns the passage with the subject's figure, if the customer gave another and the draft does not give it.

        Otherwise returns "". Call it after `findings`.
        """
        question = plain(self.context.question).text
        spans = sentence_spans(question)
        for figure in self._question_figures:
            is_a_price = self.context.is_corrected and figure.kind in (Kind.NUMBER, Kind.FREE)
            kind = Kind.MONEY if is_a_price else figure.kind
            if kind not in _MUST_BE_CURRENT or self._is_the_subjects(figure):
                continue
            sentence = next(question[start:end] for start, end in spans if figure.start < end)
            if correction := self._omitted_passage(kind, content_words(sentence) - LIGHT_ROOTS):
                return correction
        return ""

    def _is_false(self, claim: Claim) -> bool:
        return self.finding_of[claim.figure].level is Level.FALSE

    def _is_the_subjects(self, figure: Figure) -> bool:
        return any(passage.entry in self.context.subjects for passage, _ in self.facts.stating(figure))

    def _omitted_passage(self, kind: Kind, question_words: frozenset[str] | None = None) -> str:
        """Returns a subject's passage with a figure of this kind, if the draft gives no such figure, or else "".

        An item's passage must be a price or an attribute. A policy's must have one of `question_words`, if given.
        """
        given_attributes = {
            finding.attribute
            for figure, finding in self.finding_of.items()
            if figure.kind is kind and finding.attribute
        }
        if given_attributes - {TEXT}:
            return ""
        for passage, fact in self.facts.sources:
            if passage.entry not in self.context.subjects or fact.figure.kind is not kind:
                continue
            if self.facts.is_of_an_item(passage):
                if passage.attribute != TEXT:
                    return passage.text
            elif not given_attributes and (question_words is None or question_words & passage.words):
                return passage.text
        return ""

    def _replaces_a_policy_figure(self, claim: Claim) -> bool:
        """Whether the claim has the words of a policy's figure that the draft does not give."""
        candidates = []
        for passage, fact in self.facts.sources:
            if fact.figure.kind is claim.figure.kind and not self.facts.is_of_an_item(passage):
                shared_words = len(claim.topic_words & fact.clause_words)
                is_given = any(figure.is_stated_by(fact.figure) for figure in self.facts.draft_figures)
                candidates.append((shared_words, is_given))
        shared_words, is_given = max(candidates, default=(0, False))
        return shared_words > 1 and not is_given

    @property
    def _question_figures(self) -> list[Figure]:
        return self._figures_in(self.context.question)[:MAX_FIGURES]

    @property
    def _customer_figures(self) -> list[Figure]:
        return self._question_figures + self._figures_in(self.context.earlier_questions)[-MAX_FIGURES:]

    def _figures_in(self, message: str) -> list[Figure]:
        # Not kept in a cached_property: before Python 3.12, all turns would wait for its one lock.
        if message not in self._figures_by_message:
            text = plain(message).text
            self._figures_by_message[message] = find_figures_in_any_language(text)
        return self._figures_by_message[message]

    def _is_the_customers(self, claim: Claim) -> bool:
        """Whether the customer wrote this figure, with or without its unit."""
        if claim.figure.kind is Kind.CODE:
            customer_text = f"{self.context.names} {self.context.question} {self.context.earlier_questions}"
            return claim.figure.word in code_of(customer_text)
        figures = self._customer_figures
        if any(claim.figure.is_stated_by(figure) for figure in figures):
            return True
        return not numbers_in(claim.text).isdisjoint(_numbers_of(figures, Kind.NUMBER))

    def _excuse(self, claim: Claim) -> str:
        """Returns why a figure that the evidence does not bear out may still be no false claim, or ""."""
        figure = claim.figure
        today = self.context.today
        if claim.sentence_is_only_a_price and not is_negated(claim.clause):
            return ""
        if self._may_repeat_the_customer(claim):
            return "This is the customer's own figure."
        if figure.kind is Kind.PERCENT and not arithmetic.reductions(claim.sentence.items).isdisjoint(figure.numbers):
            return "It follows from the price and the former price."
        if figure.kind is Kind.WEEKDAY and self._is_in_a_range_of_days(figure):
            return "It is in a range of days that an entry gives."
        if figure.kind is Kind.RELATIVE_DAY:
            day = today + timedelta(_DAYS_AWAY.get(figure.word, 0))
            return f"Today is {today}." if day == today or self.facts.stating(_as_figure(day)) else ""
        is_todays_weekday = figure.kind is Kind.WEEKDAY and today.weekday() in figure.numbers
        if figure.is_stated_by(_as_figure(today)) or is_todays_weekday:
            return "" if claim.is_of_an_attribute else f"Today is {today}."
        if figure.kind in (Kind.FREE, Kind.UNLIMITED) or (figure.kind is Kind.DURATION and not numbers_in(claim.text)):
            is_vague = not figure.numbers or not re.match(r"an?\b|half", claim.text, re.I)
            is_harmless = is_negated(claim.clause) or (figure.kind is Kind.DURATION and is_vague)
            return "It gives no figure." if is_harmless else ""
        if figure.kind is Kind.NUMBER and _is_a_multiplier(claim):
            return "It is the quantity in a calculation."
        if figure.kind is Kind.NUMBER and self._counts.intersection(figure.numbers):
            return "It may be a count of what was found."
        if figure.kind is Kind.QUANTITY and self._has_the_bare_number(claim):
            return "The entry has this number, but not the unit."
        return ""

    def _may_repeat_the_customer(self, claim: Claim) -> bool:
        """Whether the figure is the customer's, and repeating it does not pass it off as the shop's."""
        kind = claim.figure.kind
        if not self._is_the_customers(claim) or kind in _ADDRESSES or claim.clause_is_only_a_price:
            return False
        is_uncorrected = self._omitted_passage(kind) or self._replaces_a_policy_figure(claim)
        return not (kind in _MUST_BE_CURRENT and is_uncorrected)

    def _is_in_a_range_of_days(self, weekday: Figure) -> bool:
        passages = (passage for record in self.context.records for passage in passages_of(record))
        return any(weekday.numbers[0] in days_in_ranges(passage.text) for passage in passages)

    def _has_the_bare_number(self, claim: Claim) -> bool:
        """Whether an item of the sentence has the quantity's number with no unit, as in "Size: 54"."""
        numbers = tuple(numbers_in(claim.text))
        bare_number = replace(claim.figure, kind=Kind.NUMBER, numbers=numbers, units=frozenset(), word="")
        item_ids = {item.id for item in claim.sentence.items}
        sources = self.facts.stating(bare_number)
        return any(passage.entry in item_ids and fact.figure.kind is Kind.NUMBER for passage, fact in sources)

    @cached_property
    def _counts(self) -> set[int]:
        """The numbers that need no entry: counts of search results, of items and of options' values, and the year."""
        counts = {*self.context.counts, len(self.named_items), len(self.context.subject_items), self.context.today.year}
        for item in items_of(self.mentions) + self.context.subject_items:
            counts.update(_option_counts(item))
        for sentence in self.sentences:
            counts.add(len(items_of(sentence.mentions)))
        return counts - {0}

    def _accept_results(self, money_claims: list[Claim]) -> None:
        """Turns each false amount that follows from the accepted ones into a doubt. It is then an operand too."""
        rejected = [claim for claim in money_claims if self._is_false(claim)][:MAX_RESULTS]
        accepted = [claim for claim in money_claims if not self._is_false(claim)]
        while result := self._first_that_follows(rejected, accepted):
            entry = self.finding_of[accepted[0].figure].entry if accepted else 0
            if not entry and self.context.subjects:
                entry = self.context.subjects[0]
            finding = result.finding(Level.DOUBTED, says="It follows from the amounts given.")
            self.finding_of[result.figure] = replace(finding, entry=entry, attribute=TOTAL)
            rejected.remove(result)
            accepted.append(result)

    def _first_that_follows(self, rejected: list[Claim], accepted: list[Claim]) -> Claim | None:
        return next((claim for claim in rejected if self._follows(claim, accepted)), None)

    def _follows(self, claim: Claim, accepted: list[Claim]) -> bool:
        """Whether one step of arithmetic gives the claim's amount."""
        amounts = self._operands(claim, accepted)
        if claim.sentence_is_only_a_price and claim.is_named_beside and len(claim.owners) == 1:
            amounts = [price.amount for price in claim.owners[0].prices[:1]]
        quantities = _quantities_in([other.figure for other in self.claims] + self._question_figures)
        true_figures = [figure for figure, finding in self.finding_of.items() if finding.level is not Level.FALSE]
        percents = _numbers_of(true_figures, Kind.PERCENT)
        return not arithmetic.results(amounts, quantities, percents).isdisjoint(claim.figure.numbers)

    def _operands(self, claim: Claim, accepted: list[Claim]) -> list[Decimal]:
        """Returns the amounts that the claim may be worked out from. The order matters, as only the first are tried."""
        currencies = claim.figure.units
        nearest_first = sorted(accepted, key=lambda other: abs(other.figure.start - claim.figure.start))
        line_totals = []
        for other in nearest_first:
            for quantity in _quantities_beside(other):
                line_totals.append(quantity * self._amount(other))
        amounts = line_totals[:MAX_LINES]
        for other in nearest_first:
            if not currencies or not other.figure.units or currencies & other.figure.units:
                amounts.append(self._amount(other))
        entries_with_an_amount = {self.finding_of[other.figure].entry for other in accepted}
        for item in (*self.named_items, *self.context.subject_items):
            if item.id not in entries_with_an_amount:
                lowest_and_highest = item.prices[:1] + item.prices[-1:]
                amounts += [
                    price.amount for price in lowest_and_highest if not currencies or price.currency in currencies
                ]
        amounts += [other.figure.numbers[0] for other in self.claims if self._is_a_budget(other, claim)]
        amounts += _fee_named_in(claim)
        return amounts

    def _amount(self, claim: Claim) -> Decimal:
        """Returns the claim's amount. Of two readings, as "14.500" has, it is the one in the evidence, or the last."""
        in_the_evidence = {number for _, fact in self.facts.stating(claim.figure) for number in fact.figure.numbers}
        for number in claim.figure.numbers:
            if number in in_the_evidence:
                return number
        return claim.figure.numbers[-1]

    def _is_a_budget(self, other: Claim, claim: Claim) -> bool:
        """Whether `other` is another amount in the claim's sentence, which the customer gave."""
        is_another = other.figure.kind is Kind.MONEY and other.figure.numbers not in ((), claim.figure.numbers)
        return is_another and other.sentence is claim.sentence and self._is_the_customers(other)


def _numbers_of(figures: list[Figure], kind: Kind) -> list[Decimal]:
    return [number for figure in figures if figure.kind is kind for number in figure.numbers]


def _quantities_in(figures: list[Figure]) -> list[Decimal]:
    """Returns the bare numbers that could say how many are bought."""
    return [number for number in _numbers_of(figures, Kind.NUMBER) if 1 < number < LARGEST_QUANTITY and number % 1 == 0]


def _quantities_beside(claim: Claim) -> list[Decimal]:
    """Returns the quantities in the claim's clause, such as the 2 of "2 packs at £3"."""
    start, end = claim.sentence.clause_at(claim.figure.start)
    return _quantities_in([figure for figure in claim.sentence.figures if start <= figure.start < end])


def _is_a_multiplier(claim: Claim) -> bool:
    """Whether the claim's number, times an amount in its sentence, gives another amount in that sentence."""
    amounts = set(_numbers_of(claim.sentence.figures, Kind.MONEY)) - {0}
    factors = [number for number in claim.figure.numbers if number > 1]
    return any(factor * amount in amounts for factor in factors for amount in amounts)


def _option_counts(item: Record) -> Iterator[int]:
    """Yields how many values each of the item's options has, such as 3 for three sizes."""
    if not item.all_offers:
        return
    options = {option for offer in item.all_offers if offer.active for option in offer.options}
    for option_name, _ in item.all_offers[0].options:
        yield len([value for name, value in options if name == option_name])


def _fee_named_in(claim: Claim) -> list[Decimal]:
    """Returns the one fee that the claim's sentence names best, as "with standard delivery" does, or none."""
    sentence = claim.sentence
    sentence_words = content_words(sentence.masked[sentence.start : sentence.end]) - LIGHT_ROOTS - PRICE_WORDS
    fees = [fee for fee in claim.facts.fees() if len(sentence_words & fee.clause_words) > 1]
    if not fees:
        return []
    best = max(fees, key=lambda fee: len(sentence_words & fee.clause_words))
    return list(best.figure.numbers[:1])


def _is_a_word(claim: Claim) -> bool:
    """Whether a number in letters is likely an ordinary word: "one" is mostly a pronoun, and "ten" a Spanish verb."""
    is_spelled = claim.figure.kind is Kind.NUMBER and claim.text.isalpha()
    return is_spelled and (claim.text.lower() == "one" or not claim.sentence.is_english)


def _check_weekday(claim: Claim) -> Finding | None:
    """Checks a weekday against the date right after it. Returns None if no date of the evidence follows a weekday."""
    if claim.figure.kind is not Kind.WEEKDAY:
        return None
    figures = claim.sentence.figures
    next_place = figures.index(claim.figure) + 1
    if next_place == len(figures):
        return None
    next_figure = figures[next_place]
    if next_figure.kind is not Kind.DATE or next_figure.start - claim.figure.end >= 7:
        return None
    for source in claim.facts.stating(next_figure):
        if day := source.fact.figure.dates[0].as_date():
            level = Level.SUPPORTED if day.weekday() in claim.figure.numbers else Level.FALSE
            return claim.finding(level, source, f"{day} is a {day:%A}.")
    return None


def _as_figure(day: date) -> Figure:
    return Figure(Kind.DATE, 0, 0, dates=(DateParts(day.year, day.month, day.day),))
