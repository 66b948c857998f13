"""A number with no unit: a price without its sign, a count, a place in a list, or part of a fact."""

import re
from decimal import Decimal

from catalog.text.figures import Kind
from catalog.text.figures.amounts import UNITS
from catalog.text.words import singular, words
from conversations.assistant.factcheck.claims import Claim
from conversations.assistant.factcheck.verdict import Mark
from conversations.assistant.formatting import option_lists
from conversations.assistant.language import FUNCTION_WORDS, PRODUCT_NOUNS, root, roots

_OF_PRICE = re.compile(r"\b(?:costs?|prices?|priced|fees?|pay|charges?|rate|total)\b[^.;]{0,40}$", re.I)
_BEFORE_A_PLACE = re.compile(r"(?:#|\b(?:option|number|no\.|item|step) )$", re.I)
_AFTER_A_PLACE = re.compile(r"(?:st|nd|rd|th) (?:one|option|course|item)")
_VARIANT_NOUNS = frozenset("size colour color variant option version".split())
_UNCOUNTED = frozenset("thing way question point moment detail step".split())


def is_worded_as_price(claim: Claim) -> bool:
    following = words(claim.after)[:1]
    counts_something = claim.after.startswith(" ") and any(singular(word) != word for word in following)
    return bool(_OF_PRICE.search(claim.before)) and not counts_something


def claims_nothing(claim: Claim) -> bool:
    """As in "one of our courses", "option 2", or a right count of what is shown."""
    figure, following = claim.figure, words(claim.after)[:3]
    if claim.draft.text[figure.start : figure.end].lower() == "one":
        return bool(following) or not re.search(r"\bcosts? $", claim.before)
    if not figure.numbers:
        return False
    is_a_multiplier = re.match(r" ?[×x] ", claim.after) and figure.numbers[0] in claim.grounds.counts
    counts_ways = claim.grounds.is_policy_question and {"options", "methods"}.intersection(following)
    if is_a_multiplier or counts_ways:
        return True
    is_a_place = _BEFORE_A_PLACE.search(claim.before) or _AFTER_A_PLACE.match(claim.after)
    if is_a_place and 0 < figure.numbers[0] <= len(claim.grounds.items):
        return True
    return any(singular(word) in _UNCOUNTED for word in following[:2]) or _is_a_count(
        claim, figure.numbers[0], following
    )


def _is_a_count(claim: Claim, number: Decimal, following: list[str]) -> bool:
    items = claim.grounds.items
    if any(singular(word) in _VARIANT_NOUNS for word in following):
        per_option = (len(values.split(", ")) for item in items for _, values in option_lists(item))
        if number in {*per_option, *(len(item.offers) for item in items)}:
            return True
    if number not in claim.grounds.counts or _OF_PRICE.search(claim.before[-12:]):
        return False
    nouns = roots(" ".join([*(f"{item.title} {item.category}" for item in items), claim.grounds.question, "matches x"]))
    is_of_things = any(singular(word) in PRODUCT_NOUNS or root(word) in nouns for word in following)
    return is_of_things or not following or following[0] in FUNCTION_WORDS - {"left", "available", "more"}


def part_of_a_fact(claim: Claim) -> Mark | None:
    """A date's year by itself; and, where the words for units are not English, any number within a fact."""
    for fact in claim.all_facts:
        figure, is_english = fact.figure, claim.draft.is_english
        parts = {Decimal(part) for day in figure.dates for part in (day[:1] if is_english else day) if part}
        if not is_english and figure.kind is not Kind.WEEKDAY and fact.offer is None:
            parts |= {number / (UNITS[figure.word][2] if figure.word in UNITS else 1) for number in figure.numbers}
        if parts.intersection(claim.figure.numbers):
            return claim.marked(fact)
    return None
