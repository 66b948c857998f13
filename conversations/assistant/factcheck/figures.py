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
from catalog.text.words import code_of, sentence_spans
from conversations.assistant.factcheck import arithmetic
from conversations.assistant.factcheck.binding import bind
from conversations.assistant.factcheck.claims import Claim, Facts
from conversations.assistant.factcheck.draft import Sentence, items_of
from conversations.assistant.factcheck.passages import (
    PRICE_WORDS,
    TEXT,
    content_words,
    is_negated,
    numbers_in,
    passages_of,
)
from conversations.assistant.factcheck.plain import plain
from conversations.assistant.factcheck.verdict import CheckContext, Finding, Level
from conversations.assistant.language import LIGHT_ROOTS

MAX_FIGURES, MAX_RESULTS, MAX_LINES = 200, 12, 4
LARGEST_QUANTITY = 1000
TOTAL = "total"
_MUST_BE_CURRENT = (Kind.MONEY, Kind.DATE, Kind.DURATION, Kind.PERCENT)
_DAYS_AWAY = {"yesterday": -1, "tomorrow": 1, "day after tomorrow": 2}
_ADDRESSES = (Kind.LINK, Kind.EMAIL, Kind.PHONE)


class FigureCheck:
    def __init__(self, sentences: list[Sentence], context: CheckContext) -> None:
        self.sentences, self.context = sentences, context
        self.facts = Facts(context, [figure for each in sentences for figure in each.figures][:MAX_FIGURES])
        self.claims = [Claim(figure, each, self.facts) for each in sentences for figure in each.figures]
        self.named = items_of(mention for each in sentences for mention in each.mentions if len(mention.items) == 1)
        self.found: dict[Figure, Finding] = {}
        self._read: dict[str, list[Figure]] = {}

    def findings(self) -> Iterator[Finding]:
        for claim in self.claims[MAX_FIGURES : MAX_FIGURES + 1]:
            yield claim.finding(Level.FALSE, says=f"Only {MAX_FIGURES} figures of one reply are checked.")
        claims = [claim for claim in self.claims[:MAX_FIGURES] if not _is_a_word(claim)]
        for claim in claims:
            self.found[claim.figure] = _of_its_date(claim) or bind(claim) or claim.finding(Level.FALSE)
        self._add_results([claim for claim in claims if claim.figure.kind is Kind.MONEY])
        for claim in claims:
            if self.found[claim.figure].level is Level.FALSE and (excuse := self._excuse(claim)):
                self.found[claim.figure] = claim.finding(Level.DOUBTED, says=excuse)
            if claim.figure.kind is Kind.MONEY and arithmetic.breaks_its_bound(claim.sentence, claim.figure):
                self.found[claim.figure] = claim.finding(Level.FALSE)
        yield from self.found.values()

    def left_uncorrected(self) -> str:
        """The subject's figure, if the customer gave another of that kind and the draft does not give this one."""
        question = plain(self.context.question).text
        spans = sentence_spans(question)
        for figure in self._asked:
            is_a_price = self.context.is_corrected and figure.kind in (Kind.NUMBER, Kind.FREE)
            kind = Kind.MONEY if is_a_price else figure.kind
            if kind not in _MUST_BE_CURRENT or self._is_the_subjects(figure):
                continue
            said = next(question[start:end] for start, end in spans if figure.start < end)
            if current := self._left_out(kind, content_words(said) - LIGHT_ROOTS):
                return current
        return ""

    def _is_the_subjects(self, figure: Figure) -> bool:
        return any(passage.entry in self.context.subjects for passage, _ in self.facts.stating(figure))

    def _left_out(self, kind: Kind, said: frozenset[str] | None = None) -> str:
        """The subject's figure of this kind, if the draft gives none. A policy's must share a word of `said`."""
        given = {found.attribute for figure, found in self.found.items() if figure.kind is kind and found.attribute}
        for passage, fact in self.facts.all if given <= {TEXT} else ():
            if passage.entry in self.context.subjects and fact.figure.kind is kind:
                is_an_item = self.facts.is_of_an_item((passage, fact))
                if passage.attribute != TEXT if is_an_item else not given and (said is None or said & passage.words):
                    return passage.text
        return ""

    def _takes_a_terms_place(self, claim: Claim) -> bool:
        """Whether the claim has the words of a policy's figure that the draft does not give."""
        terms = [
            (len(claim.said & fact.near), any(each.is_stated_by(fact.figure) for each in self.facts.in_the_draft))
            for passage, fact in self.facts.all
            if fact.figure.kind is claim.figure.kind and not self.facts.is_of_an_item((passage, fact))
        ]
        shared, is_given = max(terms, default=(0, False))
        return shared > 1 and not is_given

    @property
    def _asked(self) -> list[Figure]:
        return self._figures_in(self.context.question)[:MAX_FIGURES]

    @property
    def _customers(self) -> list[Figure]:
        return self._asked + self._figures_in(self.context.earlier_questions)[-MAX_FIGURES:]

    def _figures_in(self, message: str) -> list[Figure]:
        """Not a cached_property: before Python 3.12, all turns would wait for its one lock."""
        if message not in self._read:
            text = plain(message).text
            self._read[message] = find_figures_in_any_language(text)
        return self._read[message]

    def _is_the_customers(self, claim: Claim) -> bool:
        if claim.figure.kind is Kind.CODE:
            return claim.figure.word in code_of(
                f"{self.context.names} {self.context.question} {self.context.earlier_questions}"
            )
        bare = (n for each in self._customers if each.kind is Kind.NUMBER for n in each.numbers)
        return any(map(claim.figure.is_stated_by, self._customers)) or not numbers_in(claim.text).isdisjoint(bare)

    def _excuse(self, claim: Claim) -> str:
        """Why a figure that the evidence does not bear out may still be no false claim."""
        figure, today = claim.figure, self.context.today
        if claim.says_no_more and not is_negated(claim.clause):
            return ""
        if self._is_the_customers(claim) and figure.kind not in _ADDRESSES and not claim.gives_the_price:
            is_uncorrected = self._left_out(figure.kind) or self._takes_a_terms_place(claim)
            if not (figure.kind in _MUST_BE_CURRENT and is_uncorrected):
                return "This is the customer's own figure."
        if figure.kind is Kind.PERCENT and not arithmetic.reductions(claim.sentence.items).isdisjoint(figure.numbers):
            return "It follows from the price and the former price."
        if figure.kind is Kind.WEEKDAY and any(
            figure.numbers[0] in days_in_ranges(passage.text)
            for record in self.context.records
            for passage in passages_of(record)
        ):
            return "It is in a range of days that an entry gives."
        if figure.kind is Kind.RELATIVE_DAY:
            day = today + timedelta(_DAYS_AWAY.get(figure.word, 0))
            return f"Today is {today}." if day == today or self.facts.stating(_as_figure(day)) else ""
        if figure.is_stated_by(_as_figure(today)) or (
            figure.kind is Kind.WEEKDAY and today.weekday() in figure.numbers
        ):
            return "" if claim.is_of_an_attribute else f"Today is {today}."
        if figure.kind in (Kind.FREE, Kind.UNLIMITED) or (figure.kind is Kind.DURATION and not numbers_in(claim.text)):
            is_vague = not figure.numbers or not re.match(r"an?\b|half", claim.text, re.I)
            is_harmless = is_negated(claim.clause) or (figure.kind is Kind.DURATION and is_vague)
            return "It gives no figure." if is_harmless else ""
        amounts = {n for each in claim.sentence.figures if each.kind is Kind.MONEY for n in each.numbers if n}
        if figure.kind is Kind.NUMBER and any(n * each in amounts for n in figure.numbers if n > 1 for each in amounts):
            return "It is the quantity in a calculation."
        if figure.kind is Kind.NUMBER and self._counts.intersection(figure.numbers):
            return "It may be a count of what was found."
        # The entry may leave the unit to a label, as in "Size: 54".
        bare = [replace(figure, kind=Kind.NUMBER, numbers=tuple(numbers_in(claim.text)), units=frozenset(), word="")]
        sources = (source for each in bare if figure.kind is Kind.QUANTITY for source in self.facts.stating(each))
        owners = {item.id for item in claim.sentence.items}
        has_it = any(each.entry in owners and fact.figure.kind is Kind.NUMBER for each, fact in sources)
        return "The entry has this number, but not the unit." if has_it else ""

    @cached_property
    def _counts(self) -> set[int]:
        options = [
            len({value for offer in item.all_offers for own, value in offer.options if own == name and offer.active})
            for item in items_of(m for each in self.sentences for m in each.mentions) + self.context.subject_items
            for name, _ in (item.all_offers[0].options if item.all_offers else ())
        ]
        shown = [
            len(self.named),
            len(self.context.subject_items),
            *(len(items_of(each.mentions)) for each in self.sentences),
        ]
        return {*self.context.counts, *options, *shown, self.context.today.year} - {0}

    def _add_results(self, money: list[Claim]) -> None:
        """Accepts each amount that follows from those known. It is then an operand too."""
        unknown = [claim for claim in money if self.found[claim.figure].level is Level.FALSE][:MAX_RESULTS]
        stated = [claim for claim in money if self.found[claim.figure].level is not Level.FALSE]
        while unknown and (result := next((each for each in unknown if self._follows(each, stated)), None)):
            entry = next((self.found[each.figure].entry for each in stated), 0) or next(iter(self.context.subjects), 0)
            says = "It follows from the amounts given."
            self.found[result.figure] = replace(result.finding(Level.DOUBTED, says=says), entry=entry, attribute=TOTAL)
            unknown.remove(result)
            stated.append(result)

    def _follows(self, claim: Claim, stated: list[Claim]) -> bool:
        figure, units = claim.figure, claim.figure.units
        near = sorted(stated, key=lambda each: abs(each.figure.start - figure.start))
        amounts = [
            self._amount(each) for each in near if not units or not each.figure.units or units & each.figure.units
        ]
        amounts[:0] = [n * self._amount(each) for each in near for n in _quantities_beside(each)][:MAX_LINES]
        given = {self.found[each.figure].entry for each in stated}
        for item in (item for item in (*self.named, *self.context.subject_items) if item.id not in given):
            amounts += (
                each.amount
                for each in item.prices[:1] + item.prices[-1:]
                if each.currency in (units or [each.currency])
            )
        amounts += (each.figure.numbers[0] for each in self.claims if self._is_a_budget(each, claim))
        amounts += _fee_named_in(claim)
        said = [each.figure for each in self.claims if each.figure.kind is not Kind.MONEY] + self._asked
        counted = (n for each in said if each.kind is Kind.NUMBER for n in each.numbers)
        quantities = [n for n in counted if 1 < n < LARGEST_QUANTITY and n % 1 == 0]
        if claim.says_no_more and claim.is_named_beside and len(claim.owners) == 1:
            amounts = [price.amount for price in claim.owners[0].prices[:1]]
        shares = (f for f, found in self.found.items() if f.kind is Kind.PERCENT and found.level is not Level.FALSE)
        possible = arithmetic.results(amounts, quantities, [n for each in shares for n in each.numbers])
        return not possible.isdisjoint(figure.numbers)

    def _amount(self, claim: Claim) -> Decimal:
        """Of the two readings of "14.500", the one that the evidence has."""
        known = {n for _, fact in self.facts.stating(claim.figure) for n in fact.figure.numbers}
        return next((n for n in claim.figure.numbers if n in known), claim.figure.numbers[-1])

    def _is_a_budget(self, other: Claim, claim: Claim) -> bool:
        is_another = other.figure.kind is Kind.MONEY and other.figure.numbers not in ((), claim.figure.numbers)
        return is_another and other.sentence is claim.sentence and self._is_the_customers(other)


def _quantities_beside(claim: Claim) -> list[Decimal]:
    """The 2 of "2 packs at £3"."""
    start, end = claim.sentence.clause_at(claim.figure.start)
    beside = (each for each in claim.sentence.figures if each.kind is Kind.NUMBER and start <= each.start < end)
    return [n for each in beside for n in each.numbers if 1 < n < LARGEST_QUANTITY and n % 1 == 0]


def _fee_named_in(claim: Claim) -> list[Decimal]:
    """The fee that "with standard delivery" adds."""
    said = content_words(claim.sentence.masked[claim.sentence.start : claim.sentence.end]) - LIGHT_ROOTS - PRICE_WORDS
    fees = (each[1] for each in claim.facts.all if not claim.facts.is_of_an_item(each))
    named = [fee for fee in fees if fee.figure.kind is Kind.MONEY and len(said & fee.near) > 1]
    return [*max(named, key=lambda fee: len(said & fee.near)).figure.numbers[:1]] if named else []


def _is_a_word(claim: Claim) -> bool:
    """A bare "one" is mostly a pronoun, and "ten" is a verb in Spanish."""
    is_spelled = claim.figure.kind is Kind.NUMBER and claim.text.isalpha()
    return is_spelled and (claim.text.lower() == "one" or not claim.sentence.is_english)


def _of_its_date(claim: Claim) -> Finding | None:
    """A weekday beside a date must be that date's."""
    figures = claim.sentence.figures
    following = figures[figures.index(claim.figure) + 1 :][:1] if claim.figure.kind is Kind.WEEKDAY else []
    for figure in (each for each in following if each.kind is Kind.DATE and each.start - claim.figure.end < 7):
        for source in claim.facts.stating(figure):
            if day := source[1].figure.dates[0].as_date():
                is_right = day.weekday() in claim.figure.numbers
                return claim.finding(Level.SUPPORTED if is_right else Level.FALSE, source, f"{day} is a {day:%A}.")
    return None


def _as_figure(day: date) -> Figure:
    return Figure(Kind.DATE, 0, 0, dates=(DateParts(day.year, day.month, day.day),))
