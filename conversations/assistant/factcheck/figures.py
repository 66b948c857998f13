"""Checks each figure of a draft: its value, its unit, and the item and attribute that it is said of."""

import re
from collections.abc import Iterator
from dataclasses import replace

from catalog.evidence import Record
from catalog.text.figures import Figure, Kind
from conversations.assistant.attributes import PRICE
from conversations.assistant.factcheck import arithmetic, bare_numbers, days
from conversations.assistant.factcheck.claims import ADDRESSES, Claim
from conversations.assistant.factcheck.draft import Draft
from conversations.assistant.factcheck.facts import Fact
from conversations.assistant.factcheck.verdict import Grounds, Mark, Violation
from conversations.assistant.language import CHARGES

MAX_VIOLATIONS = 50  # One rejects a draft, and more than this tell staff nothing new.
_ADVERBS = "hour|dai|week|month|year|annual"
_PERIOD = re.compile(
    rf" ?(?:/ ?|per |an? |each |every )(hour|day|week|month|year|annum|mo|yr)\b| ({_ADVERBS})ly\b", re.I
)
_PERIOD_BEFORE = re.compile(rf"\b({_ADVERBS})(?:ly)? (?:fee|price|cost|rate|payment|charge)\b", re.I)
_THRESHOLD = re.compile(r"\b(?:over|above|more than|at least|exceeding) \D{0,4}\d|\d or more", re.I)
_BOUND = re.compile(r"\b(?:(?P<upper>under|below|less than)|over|above|more than) $", re.I)
_COUNTED_FROM = re.compile(
    r" (?:of|from|after) (?:\w+ ){0,3}?"
    r"(?:(purchas|order|buy|bought)|(deliver|receiv|arriv|reach)|(enrol|regist|sign)|(start))",
    re.I,
)
_RANGE = re.compile(r"\b(?:from|between|rang\w+|starts? at|starting at|up to|as low as)\b", re.I)
_NEGATED = re.compile(r"(?:\bnot|n't|\bnever)(?: \w+){0,2} $", re.I)
_SHOWN_AS_EVIDENCE = {Kind.FREE: Kind.MONEY, Kind.RELATIVE_DAY: Kind.DATE}


def check_figures(draft: Draft, grounds: Grounds) -> Iterator[Mark | Violation]:
    claims = (Claim(figure, each, draft, grounds) for each in draft.statements for figure in each.figures)
    violations = 0
    for finding in filter(None, map(_judge, claims)):
        yield finding
        violations += isinstance(finding, Violation)
        if violations == MAX_VIOLATIONS:
            return


def _judge(claim: Claim) -> Mark | Violation | None:
    figure = claim.figure
    match figure.kind:
        case Kind.NUMBER:
            return None if bare_numbers.claims_nothing(claim) else _number(claim)
        case Kind.RELATIVE_DAY | Kind.DATE | Kind.WEEKDAY if days.only_says_today(claim):
            return None
        case Kind.RELATIVE_DAY:
            return days.relative_day(claim) or _stated(claim, figure)
        case Kind.WEEKDAY:
            return days.weekday_of_date(claim) or _stated(claim, figure)
        case Kind.FREE | Kind.UNLIMITED if _NEGATED.search(claim.before):
            # Only a price of zero contradicts "not free". A policy's polarity is for the check of terms.
            is_zero = any(fact.offer and fact.figure.kind is figure.kind for fact in claim.all_facts)
            return _violation(claim, figure.kind) if is_zero else None
        case Kind.DURATION if _is_billing_period(claim):
            return None  # Judged with the amount before it.
        case Kind.MONEY if bound := _BOUND.search(claim.before):
            return _bound(claim, is_upper=bool(bound["upper"]))
    return arithmetic.recomputed(claim, figure) or _stated(claim, figure)


def _bound(claim: Claim, is_upper: bool) -> Mark | Violation | None:
    """ "Under ₹4,000" is a policy's own threshold, or must be true of every price meant."""
    figure = claim.figure
    if isinstance(stated := _stated(claim, figure), Mark) and not stated.attribute.startswith(PRICE):
        return stated
    prices = [price for item in claim.owners for price in item.prices]
    sign = 1 if is_upper else -1
    holds = (
        prices
        and not claim.near & CHARGES
        and all(
            any(sign * (number - price.amount) > 0 for number in figure.numbers)
            and price.currency in (figure.units or [price.currency])
            for price in prices
        )
    )
    return None if holds else _violation(claim, Kind.MONEY)


def _number(claim: Claim) -> Mark | Violation:
    as_money = replace(claim.figure, kind=Kind.MONEY)
    is_price = bare_numbers.is_worded_as_price(claim)
    may_be_computed = is_price or any(number >= 1000 for number in as_money.numbers)
    finding = (arithmetic.recomputed(claim, as_money) if may_be_computed else None) or _stated(claim, as_money)
    if isinstance(finding, Mark) or is_price:
        return finding
    finding = _stated(claim, claim.figure)
    return finding if isinstance(finding, Mark) else bare_numbers.part_of_a_fact(claim) or finding


def _stated(claim: Claim, figure: Figure) -> Mark | Violation:
    """Said of several items, a figure must hold for each, unless it is one end of their range."""
    owners: list[Record | None] = [*claim.owners] or [None]
    found = [next((f for f in claim.best_facts(figure.kind, one) if _states(claim, figure, f)), None) for one in owners]
    facts = [fact for fact in found if fact]
    may_be_any = figure.kind in ADDRESSES or _RANGE.search(claim.sentence) or not claim.draft.is_english
    holds = bool(facts) and (len(facts) == len(found) or may_be_any)
    return claim.marked(facts[0]) if holds else _violation(claim, figure.kind)


def _states(claim: Claim, figure: Figure, fact: Fact) -> bool:
    if figure.kind is Kind.PHONE:
        return fact.figure.word.endswith(figure.word.lstrip("0"))
    if figure.kind is Kind.FREE and _THRESHOLD.search(fact.sentence):  # "Free over £75" is not "free".
        return any(other.kind is Kind.MONEY for other in claim.statement.figures)
    bounds = [bound["upper"] is None for text in (claim.before, fact.preceding) if (bound := _BOUND.search(text))]
    if len(set(bounds)) > 1:  # "Under $100" for "over $100".
        return False
    if figure.kind is Kind.DURATION and not _is_counted_rightly(claim, fact):
        return False
    return figure.is_stated_by(fact.figure) and (figure.kind is not Kind.MONEY or _has_the_right_period(claim, fact))


def _is_counted_rightly(claim: Claim, fact: Fact) -> bool:
    """ "3 days" is not "3 to 5 days", and "30 days of purchase" is not "30 days of delivery"."""
    if re.match(r" ?(?:[-–]|to |or )\s?\d", fact.following) and not re.match(
        r" ?(?:[-–]|to |or |and )", claim.draft.text[claim.figure.end :][:5]
    ):
        return False
    said, stated = _COUNTED_FROM.match(claim.after), _COUNTED_FROM.match(fact.following)
    return not (said and stated) or said.lastindex == stated.lastindex


def _has_the_right_period(claim: Claim, fact: Fact) -> bool:
    """A price is not a monthly price unless the evidence says so."""
    said = _PERIOD.match(claim.after) or _PERIOD_BEFORE.search(claim.before)
    if not said:
        return True
    context = [fact.sentence, fact.attribute.replace("_", " ")]
    for item in claim.owners if fact.offer else ():
        context += [
            item.title,
            item.body,
            *(f"{d.label} {d.value}" for d in item.details),
            *(o.label for o in item.offers),
        ]
    return _period(said.groups("")) in map(_period, _PERIOD.findall(" " + " ".join(context)))


def _period(spellings: tuple[str, ...]) -> str:
    """One of h, d, w, m and y."""
    return "".join(spellings)[0].lower().replace("a", "y")


def _is_billing_period(claim: Claim) -> bool:
    amounts = (f for f in claim.statement.figures if f.kind is Kind.MONEY and f.end == claim.figure.start - 1)
    return any(_PERIOD.match(claim.draft.text, amount.end) for amount in amounts)


def _violation(claim: Claim, kind: Kind) -> Violation:
    kinds = (kind, _SHOWN_AS_EVIDENCE.get(kind))
    known = list(dict.fromkeys(fact.says for fact in claim.all_facts if fact.figure.kind in kinds))
    return Violation(kind.value, claim.figure.start, claim.figure.end, " · ".join(known[:4]) or "Nothing of the kind.")
