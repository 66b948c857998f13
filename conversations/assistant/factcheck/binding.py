"""Decides whether a value that the evidence has is said of the right entry, variant and attribute."""

import re

from catalog.figures import Kind
from conversations.assistant.attributes import PRICE
from conversations.assistant.factcheck.claims import Claim, Source
from conversations.assistant.factcheck.draft import items_of
from conversations.assistant.factcheck.passages import FORMER_PRICE, PRICE_WORDS, TEXT, content_words, passages_of
from conversations.assistant.factcheck.variants import offers_by_value
from conversations.assistant.factcheck.verdict import Finding, Level
from conversations.assistant.language import LIGHT_ROOTS

_RANK = {Level.SUPPORTED: 0, Level.DOUBTED: 1, Level.FALSE: 2}
_PERIOD = re.compile(r" ?(?:/ ?|per |each |every )(day|week|month|year)\b| (week|month|year)ly\b", re.I)
_LOOKS_BACK = re.compile(r"\b(?:from|was|were) $", re.I)
_IS_NOW = re.compile(r"(?:\b(?:is|are|costs|(?<!to )cost)|'s) $", re.I)
_LOWEST = re.compile(r"\bstart(?:s|ing)? (?:at|from) $", re.I)
_ASIDE = re.compile(r" \([\w /]{1,20}\)")
_SUM_WORDS = [content_words(word) for word in ("together", "combined", "difference")]
_DIFFERENCE = re.compile(r" (?:cheaper|dearer|(?:more|less)(?: expensive)?) than\b", re.I)
_SUBJECT_FIRST = re.compile(r"\W*(?:\w+ ){1,3}(?:is|costs) \x00+\W*$")
MAX_SOURCES = 40


def bind(claim: Claim) -> Finding | None:
    """The best case for the figure. None if the evidence does not have its value."""
    owners = {item.id for item in claim.owners}
    sources = sorted(
        claim.facts.stating(claim.figure),
        key=lambda each: (
            each[0].entry not in owners,
            -len(claim.near & each[1].near),
            -len(claim.near & each[0].words),
        ),
    )
    judged = [(_level(claim, source), source) for source in sources[:MAX_SOURCES]]
    return claim.finding(*min(judged, key=lambda each: _RANK[each[0]])) if judged else None


def _level(claim: Claim, source: Source) -> Level:
    passage = source[0]
    if not claim.facts.is_of_an_item(source):
        is_meant = passage.entry in {*claim.sentence.cited, *claim.facts.context.subjects} and not claim.names
        is_a_price = claim.says_no_more or (claim.gives_the_price and not _is_of_the_terms(claim, source))
        levels = [Level.FALSE if is_a_price and not is_meant else _among_the_terms(claim, source)]
    elif any(item.id == passage.entry for item in claim.owners):
        levels = [_among_owners(claim), _of_the_variant(claim, source), _as_a_price(claim, source)]
        levels.append(_with_its_note(claim, source))
    else:
        levels = [Level.DOUBTED if _may_be_meant(claim, source) else Level.FALSE]
    return max([*levels, _of_the_attribute(claim, source), _as_a_count(claim, source)], key=_RANK.__getitem__)


def _is_of_the_terms(claim: Claim, source: Source) -> bool:
    """Whether anything but its value ties the figure to this passage."""
    return source[0].entry in claim.sentence.cited or claim.shares_a_word(source[0].words)


def _among_the_terms(claim: Claim, source: Source) -> Level:
    """The words of "standard delivery is £9" may all be those of another passage, which has another fee."""
    passage, fact = source
    if len(claim.said) < 2 or claim.said <= passage.words:
        return Level.SUPPORTED
    for other, rival in claim.facts.all:
        is_alike = rival.figure.kind is claim.figure.kind and not claim.facts.is_of_an_item((other, rival))
        if is_alike and claim.said <= rival.near and not claim.shares_a_word(fact.near - other.words):
            return Level.FALSE
    return Level.SUPPORTED


def _as_a_count(claim: Claim, source: Source) -> Level:
    """ "Only 2 left" does not rest on "2 weeks". In another language, the next word may be a unit that was not read."""
    passage, fact = source
    is_bare = claim.figure.kind is Kind.NUMBER and claim.sentence.is_english and claim.said
    is_apart = fact.figure.kind is Kind.DURATION or not claim.facts.is_of_an_item(source)
    is_unrelated = claim.said.isdisjoint(passage.words) and passage.entry not in claim.sentence.cited
    return Level.FALSE if is_bare and is_apart and is_unrelated else Level.SUPPORTED


def _among_owners(claim: Claim) -> Level:
    having = {passage.entry for passage, _ in claim.facts.stating(claim.figure)}
    if all(item.id in having for item in claim.owners):
        return Level.SUPPORTED
    is_of_each = len(claim.names) == len(claim.owners) and claim.is_named_beside and "both" in claim.near
    return Level.FALSE if is_of_each and len(claim.sentence.figures) == 1 else Level.DOUBTED


def _may_be_meant(claim: Claim, source: Source) -> bool:
    """Whether the sentence could be about the item that has the value, though it seems to be about another."""
    sentence, item, context = claim.sentence, claim.facts.records[source[0].entry], claim.facts.context
    alike = (each for each in sentence.figures if each.kind is claim.figure.kind and each != claim.figure)
    if item.id in {each.id for each in items_of(sentence.mentions)}:
        rivals = (Claim(each, sentence, claim.facts) for each in alike)
        is_taken = any(each.is_named_beside and item.id in {own.id for own in each.owners} for each in rivals)
        return not (is_taken and claim.is_named_beside)
    if not claim.owners or content_words(f"{item.title} {item.category}") & claim.near - PRICE_WORDS:
        return True
    if claim.is_named_beside or claim.says_no_more:
        return False
    return item.id in {*context.subjects, *context.discussed, *sentence.cited, *(each.id for each in sentence.carried)}


def _of_the_variant(claim: Claim, source: Source) -> Level:
    (passage, fact), sentence = source, claim.sentence
    item = next(item for item in claim.owners if item.id == passage.entry)
    if passage.attribute == FORMER_PRICE:
        beside = (each for figure in claim.facts.in_the_draft for each, _ in claim.facts.stating(figure))
        if not any(each.entry == item.id and each.attribute == PRICE for each in beside):
            return Level.FALSE
        if claim.gives_the_price and _IS_NOW.search(sentence.text, sentence.start, claim.figure.start):
            return Level.FALSE
        return (
            Level.SUPPORTED if _LOOKS_BACK.search(sentence.text, sentence.start, claim.figure.start) else Level.DOUBTED
        )
    if passage.attribute != PRICE or len({offer.price for offer in item.all_offers if offer.active}) < 2:
        return Level.SUPPORTED
    aside = _ASIDE.match(sentence.text, claim.figure.end)
    named = offers_by_value(item, sentence.text[slice(*sentence.clause_at(claim.figure.start))])
    named = named or offers_by_value(item, aside[0] if aside else "")
    fitting = set.intersection(*map(set, named)) if named else set()
    if named and set(fact.offers).isdisjoint(fitting or (offer for offers in named for offer in offers)):
        return Level.FALSE
    if claim.says_no_more and not named and set(item.offers).isdisjoint(fact.offers):
        return Level.FALSE
    if _LOWEST.search(sentence.text, sentence.start, claim.figure.start) and not offers_by_value(
        item, sentence.text[sentence.start : sentence.end]
    ):
        cheaper = (each for each in item.offers if each.price and each.price.amount < fact.figure.numbers[0])
        if any(each.in_stock is not False for each in cheaper):
            return Level.FALSE
    meant = fitting if named else set(item.offers)
    return Level.SUPPORTED if meant and meant <= set(fact.offers) else Level.DOUBTED


def _as_a_price(claim: Claim, source: Source) -> Level:
    """An item's price is not its deposit, a fee of the shop's, or a total."""
    passage, facts = source[0], claim.facts
    if claim.figure.kind is not Kind.MONEY or passage.attribute == FORMER_PRICE:
        return Level.SUPPORTED
    if passage.attribute != PRICE:
        is_a_price = claim.says_no_more or (claim.gives_the_price and not claim.shares_a_word(source[1].near))
        if not (is_a_price and facts.records[passage.entry].prices):
            return Level.SUPPORTED
        may_be_meant = (content_words(facts.context.question) - PRICE_WORDS - LIGHT_ROOTS) & source[1].near
        return (
            Level.DOUBTED
            if may_be_meant or (passage.attribute == TEXT and PRICE_WORDS & passage.words)
            else Level.FALSE
        )
    is_a_sum = len(claim.owners) > 1 and claim.said in _SUM_WORDS
    if is_a_sum or _DIFFERENCE.match(claim.sentence.text, claim.figure.end):
        return Level.FALSE  # Unless it is also the result of the calculation.
    if claim.said and _SUBJECT_FIRST.match(claim.clause) and claim.said.isdisjoint(passage.words):
        fees = (
            fact for each, fact in facts.all if fact.figure.kind is Kind.MONEY and not facts.is_of_an_item((each, fact))
        )
        return Level.FALSE if any(claim.said <= fee.near for fee in fees) else Level.SUPPORTED
    return Level.SUPPORTED


def _with_its_note(claim: Claim, source: Source) -> Level:
    """ "It costs $10" misleads if that is $10 a month. The note may be in other words, so this is only a doubt."""
    notes = [content_words(offer.price_note) - PRICE_WORDS for offer in source[1].offers if offer.price_note]
    if not notes or source[0].attribute != PRICE:
        return Level.SUPPORTED
    said = content_words(claim.sentence.text[claim.sentence.start : claim.sentence.end])
    return Level.SUPPORTED if any(note <= said for note in notes) else Level.DOUBTED


def _of_the_attribute(claim: Claim, source: Source) -> Level:
    """ "The deposit is £249" fits the entry's deposit better than its price."""
    (passage, fact), record = source, claim.facts.records[source[0].entry]
    if fact.figure.kind is Kind.MONEY and (period := _PERIOD.match(claim.sentence.text, claim.figure.end)):
        known = " ".join(each.text for each in passages_of(record)).lower()
        if (period[1] or period[2]).lower()[:4] not in known:
            return Level.FALSE
    level = Level.SUPPORTED if claim.figure.kind is fact.figure.kind else Level.DOUBTED
    said = claim.near - LIGHT_ROOTS
    for other, rival in claim.facts.all if claim.figure.kind is not Kind.CODE else ():
        is_alike = rival.figure.kind in (fact.figure.kind, claim.figure.kind) and other.attribute != FORMER_PRICE
        if other.entry != passage.entry or not is_alike:
            continue
        if len(said & rival.near) > len(said & fact.near) and not claim.figure.is_stated_by(rival.figure):
            is_typed = TEXT not in (other.attribute, passage.attribute) and other.attribute != PRICE
            if said <= rival.near and (is_typed or (other is passage and len(said) > 1 and fact.near)):
                return Level.FALSE
            # A bare number is of whatever it counts.
            is_of_another = (
                (fact.near or fact.figure.kind is not Kind.NUMBER)
                and said.isdisjoint(fact.near)
                and len(said & rival.near) > 1
            )
            if claim.figure.kind is Kind.NUMBER and is_of_another:
                return Level.FALSE
            level = Level.DOUBTED
    return level
