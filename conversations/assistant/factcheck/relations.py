"""Checks claims that have no figure but rest on one: which item is cheaper, and what is in stock."""

import re
from collections.abc import Iterator

from catalog.evidence import Offer, Record
from catalog.text.words import words
from conversations.assistant.attributes import STOCK
from conversations.assistant.factcheck.draft import Draft, Statement
from conversations.assistant.factcheck.facts import facts_of, telling_words
from conversations.assistant.factcheck.verdict import Grounds, Mark, Violation
from conversations.assistant.formatting import price_text, stock_text

_COMPARISON = re.compile(
    r"\b(?:(?P<low>cheape(?:r|st)|(?:less|least) (?:expensive|costly)|(?:more|most) affordable|lowe(?:r|st)[ -]pric\w+)"
    r"|(?P<high>deare(?:r|st)|pricie(?:r|st)|(?:more|most) (?:expensive|costly)|highe(?:r|st)[ -]pric\w+)"
    r"|(?P<same>(?:the )?same (?:price|cost|fee)|costs? the same|priced the same)"
    r"|(?:(?<=costs )|(?<=\d ))(?:(?P<less>less)|(?P<more>more))\b)",
    re.I,
)
_MEASURE = re.compile(r"\b(?:lighter|heavier|(?<!no )longer|shorter)\b", re.I)
_STOCK = re.compile(
    r"(?P<no>(?:\bnot|n't|no longer) (?:\w+ )?)?"
    r"\b(?:in stock|(?P<out>out of stock|sold out|unavailable|discontinued)|(?P<available>available))\b",
    re.I,
)
_AN_ITEM = frozenset("it its they theyre item product course".split())


def check_relations(draft: Draft, grounds: Grounds) -> Iterator[Mark | Violation]:
    for statement in draft.statements:
        if not draft.text[statement.start : statement.end].rstrip().endswith("?"):
            yield from _comparisons(draft, statement, grounds)
            yield from _measures(draft, statement, grounds)
            yield from _stock(draft, statement)
        yield from _codes_beside_names(draft, statement)


def _comparisons(draft: Draft, statement: Statement, grounds: Grounds) -> Iterator[Violation]:
    for match in _COMPARISON.finditer(draft.unnamed, statement.start, statement.end):
        owners = draft.owners(statement, *match.span())
        named = [mention.item for mention in statement.mentions] + owners
        pool = (
            named
            if len({item.id for item in named}) > 1
            else [i for i in grounds.items if i.id in grounds.subjects or i in owners]
        )
        prices = {item.id: item.prices[0].amount for item in pool if item.prices}
        if len(prices) < 2 or (len(owners) != 1 and not match["same"]):
            continue
        mine = prices.get(owners[0].id) if owners else None
        others = [amount for id_, amount in prices.items() if not owners or id_ != owners[0].id]
        is_strict = "st" not in match[0].lower().split()[0][-2:]
        if match["same"]:
            holds = len(set(prices.values())) == 1
        else:
            sign = 1 if match["low"] or match["less"] else -1
            holds = mine is not None and all(
                sign * (other - mine) > 0 or (other == mine and not is_strict) for other in others
            )
        is_denied = bool(re.search(r"(?:\bnot|n't)(?: \w+)? $", draft.text[statement.start : match.start()]))
        if holds == is_denied:
            says = " · ".join(dict.fromkeys(f"{item.title} costs {price_text(item)}" for item in pool if item.prices))
            yield Violation("comparison", *match.span(), says)


def _measures(draft: Draft, statement: Statement, grounds: Grounds) -> Iterator[Violation]:
    """ "Lighter" and "longer", between the question's two items."""
    pair = [item for item in grounds.items if item.id in grounds.subjects]
    for match in _MEASURE.finditer(draft.unnamed, statement.start, statement.end) if len(pair) == 2 else ():
        owners, word = draft.owners(statement, *match.span()), match[0].lower()
        said = telling_words(draft.unnamed[slice(*draft.clause_around(statement, *match.span()))])
        units = {"g", "oz"} if word in ("lighter", "heavier") else {"second", "month"}
        facts = [[f for f in facts_of(item) if f.asked_as and f.figure.units & units] for item in pair]
        facts = [each if len(each) == 1 else [fact for fact in each if fact.near & said] for each in facts]
        if (
            len(owners) == 1
            and all(len(each) == 1 for each in facts)
            and facts[0][0].figure.units == facts[1][0].figure.units
        ):
            pick = min if word in ("lighter", "shorter") else max
            if pick((each[0] for each in facts), key=lambda fact: fact.figure.numbers).entry != owners[0].id:
                yield Violation("comparison", *match.span(), " · ".join(each[0].says for each in facts))


def _stock(draft: Draft, statement: Statement) -> Iterator[Mark | Violation]:
    sentence = _padded(draft.text[statement.start : statement.end]).partition(" except ")[0] + " "
    for match in _STOCK.finditer(draft.unnamed, statement.start, statement.end):
        start, end = draft.clause_around(statement, *match.span())
        is_of_an_item = statement.mentions or _AN_ITEM.intersection(words(draft.unnamed[start : match.start()]))
        for item in draft.owners(statement, *match.span()) if is_of_an_item or not match["available"] else ():
            in_clause = _variants_named(item, _padded(draft.text[start:end]))
            levels = {offer.in_stock for offer in in_clause or _variants_named(item, sentence) or item.offers}
            is_gone = levels == {False} or not item.is_available
            if bool(match["out"]) != bool(match["no"]):
                holds = is_gone
            elif match["available"]:
                holds = not is_gone  # "Available in S, M and L" lists the options.
            else:
                holds = not is_gone and True in levels and not (in_clause and False in levels)
            if not holds:
                yield Violation(STOCK, *match.span(), f"{item.title}: {stock_text(item) or 'no stock level is given'}")
            elif None not in levels and item.is_available:
                yield Mark(*match.span(), item.id, STOCK)


def _padded(text: str) -> str:
    return f" {' '.join(words(text))} "


def _variants_named(item: Record, padded_text: str) -> list[Offer]:
    offers = [offer for offer in item.all_offers if offer.active]
    scores = [sum(_padded(value) in padded_text for _, value in offer.options) for offer in offers]
    return [offer for offer, score in zip(offers, scores, strict=True) if score and score == max(scores)]


def _codes_beside_names(draft: Draft, statement: Statement) -> Iterator[Violation]:
    for name, code in zip(statement.mentions, statement.mentions[1:], strict=False):
        gap = draft.text[name.end : code.start]
        if code.is_code and not name.is_code and name.item.id != code.item.id and re.fullmatch(r" ?\((?:SKU:? )?", gap):
            yield Violation("code", code.start, code.end, f"That is the SKU of {code.item.title}.")
