"""Reads the conditions in a question: "nothing over 70", "under 4 weeks", "in March", "on sale", "not leather"."""

import re
from dataclasses import replace
from datetime import date
from decimal import Decimal

from catalog.figures import Kind
from catalog.records import OPTION, Facet, Filter
from catalog.text.lexicon import Lexicon
from catalog.text.words import singular
from conversations.assistant.evidence.listing import size_of
from conversations.assistant.examples import likeness_among
from conversations.assistant.language import FUNCTION_WORDS, SIZES, STATEMENTS
from conversations.assistant.offline.references.questions import Question, Token
from conversations.assistant.protocols import Catalogue

PRICE_STEP = Decimal("0.0001")  # Prices have four decimal places, so this turns "under" into an inclusive bound.
NEAR = Decimal("0.15")  # "Around 100" is within this share of it.
MENTIONS_READ = 300
NEGATION_REACH = 4  # tokens
MOST_FIGURES = 4  # In a message that gives a budget with no word for one.
CLEAR_LEAD = 0.1  # By which a clause must be nearer to a budget than to any other use of an amount.
_BOUNDS = ("below", "at_most", "above", "at_least", "near", "between")
_OPPOSITES = {"above": "at_most", "below": "at_least"}
_DOWNWARDS = ("cheapest", "shortest", "lightest")


def read_conditions(question: Question, catalogue: Catalogue, today: date) -> Filter:
    """Returns the question's conditions as a filter, and tags the figures and words that state them."""
    conditions = Filter()
    for token in question.tagged("comparative"):
        than = question.next(token)
        if than.text == "than" and question.next(than).figure:  # "Cheaper than 50" is "under 50".
            token.tag = "below" if token.value in _DOWNWARDS else "above"
    for token in question.tagged("on_sale", "in_stock", "sold_out"):
        is_wanted = not _take_negation(token, question)
        if token.tag == "on_sale":
            conditions = replace(conditions, on_sale=is_wanted)
        else:
            in_stock = is_wanted == (token.tag == "in_stock")
            conditions = replace(conditions, in_stock=in_stock, sold_out=not in_stock)
    for token in question.tagged("figure"):
        narrower = conditions.narrowed_by(_bounded_by(token, question, catalogue, today))
        if narrower != conditions:
            token.tag = "condition"
            conditions = narrower
        elif token.text.isdecimal() and question.next(token).text == "of":
            token.tag = "quantity"
    for token in question.tokens:
        if token.tag in ("except", "unwanted") or (token.text == "no" and question.next(token).is_topic):
            conditions = conditions.narrowed_by(_excluded_by(token, question, catalogue))
        elif token.text == "free" and _denies_the_word_before(token, question, catalogue):
            token.tag = "condition"
            conditions = conditions.narrowed_by(_without(question.previous(token), catalogue))
    if conditions.lowest and conditions.highest and conditions.lowest > conditions.highest:  # "Between 400 and 200".
        return replace(conditions, lowest=conditions.highest, highest=conditions.lowest)
    return conditions


def sounds_like_a_budget(amount: Token, question: Question, catalogue: Catalogue) -> bool:
    """Whether its clause is much like "50 is my limit", and it would buy something. An age or a time must not pass."""
    if len([token for token in question.tokens if token.figure]) > MOST_FIGURES:
        return False
    following = question.after(amount)[:2]
    if amount.text.isdecimal() and any(token.is_topic for token in following) and following[0].text != "for":
        return False  # "About 20 little holes".
    clause = ["50" if token is amount else token.text for token in question.tokens if token.clause == amount.clause]
    likeness = likeness_among(STATEMENTS["amount"], " ".join(clause), catalogue)
    if likeness["budget"] - likeness["other"] < CLEAR_LEAD:
        return False
    return amount.is_money or bool(catalogue.filter(Filter(highest=amount.amount), 1))


def facets_at(words: list[str], lexicon: Lexicon) -> tuple[int, list[Facet]]:
    """The category, attribute value or option that the words begin with, and how many of them spell it."""
    if words[0] == "size" and len(words) > 1 and words[1] in SIZES:
        return 2, _size_facets(words[1], lexicon)
    length, facets = lexicon.facets_at([singular(word) for word in words], 0)
    if not facets and words[0] in SIZES and (facets := _size_facets(words[0], lexicon)):
        return 1, facets
    return length, facets


def _size_facets(word: str, lexicon: Lexicon) -> list[Facet]:
    """The shop's facets for a size, in any of its spellings, such as "L" and "Large"."""
    spellings = [spelling for spelling, size in SIZES.items() if size == SIZES[word]]
    return [facet for spelling in spellings for facet in lexicon.facets_at(["size", spelling], 0)[1]]


def _take_negation(token: Token, question: Question) -> bool:
    """Whether a negation bears on this condition. If so it is spent: "I don't want mowers over 300" wants mowers."""
    negations = [
        other for other in question.before(token)[:NEGATION_REACH] if other.tag in ("except", "unwanted", "never")
    ]
    for negation in negations[:1]:
        negation.tag = "condition"
    return bool(negations) or question.previous(token).text == "no"


def _bounded_by(token: Token, question: Question, catalogue: Catalogue, today: date) -> Filter:
    """The condition that a figure states. It is empty if the figure is no bound."""
    figure = token.figure
    assert figure is not None
    bound = _bound_of(token, question)
    if figure.kind is Kind.DATE:
        _, month, day = figure.dates[0]
        is_a_month = not day and question.previous(token).text == "in" and catalogue.attribute_names("date")
        return Filter(earliest=today, month=month) if is_a_month else Filter()
    if figure.kind in (Kind.DURATION, Kind.QUANTITY) and bound in ("below", "at_most", "above", "at_least"):
        if not question.tagged(*_BOUNDS):
            return Filter()  # Its "bound" was only a word for a budget.
        unit, size = size_of(figure)
        step = 1 if bound in ("below", "above") else 0
        if bound in ("below", "at_most"):
            return Filter(longest=size - step, unit=unit)
        return Filter(shortest=size + step, unit=unit)

    counts_something = figure.kind is Kind.NUMBER and question.next(token).is_topic  # "Over 4 stars".
    is_called_a_budget = any(other.text == "budget" for other in question.before(token)[:2])
    if is_called_a_budget and question.previous(token).text != "for":
        counts_something = False
    lexicon = catalogue.lexicon
    is_in_a_name = lexicon.with_word(question.previous(token).text) & lexicon.with_word(token.text)  # "Air Max 90".
    amount = token.amount
    if amount is None or counts_something or is_in_a_name:
        return Filter()
    if not bound:
        if not sounds_like_a_budget(token, question, catalogue):
            return Filter()
        bound = "at_most"
    bounds = {
        "below": Filter(highest=amount - PRICE_STEP),
        "at_most": Filter(highest=amount),
        "above": Filter(lowest=amount + PRICE_STEP),
        "at_least": Filter(lowest=amount),
        "between": Filter(lowest=amount),
        "near": Filter(lowest=amount * (1 - NEAR), highest=amount * (1 + NEAR)),
    }
    return replace(bounds[bound], currencies=tuple(sorted(figure.units)))


def _bound_of(token: Token, question: Question) -> str:
    """The tag that makes the figure a bound, such as "below". Empty if there is none.

    It tags the words that it has used.
    """
    before = [other for other in question.before(token) if other.tag or other.text not in FUNCTION_WORDS]
    if len(before) > 1 and before[0].figure and before[1].tag == "between":
        return "at_most"
    if before and before[0].tag in _OPPOSITES and _take_negation(before[0], question):
        return _OPPOSITES[before[0].tag]
    if before and before[0].tag in _BOUNDS and before[0].tag != "near":
        return before[0].tag
    after = [other for other in question.after(token) if other.tag or other.text not in FUNCTION_WORDS]
    for other in (*before[:2], *after[:1]):
        if other.tag in ("budget", "ceiling"):
            other.tag = "budget"
            return "at_most"
    return "near" if before and before[0].tag == "near" else ""


def _excluded_by(negation: Token, question: Question, catalogue: Catalogue) -> Filter:
    """Rules out the name, option or word of the catalogue that follows the negation."""
    lexicon = catalogue.lexicon
    following = question.after(negation)
    while following and following[0].text in ("a", "an", "the", "in", "any"):
        following = following[1:]
    if not following:
        return Filter()
    first = following[0]
    if first.tag == "name":
        first.tag = "condition"
        return Filter(excluded=tuple(ref.entry for ref in first.refs))
    length, facets = facets_at([token.text for token in following], lexicon)
    if facets and all(facet.kind == OPTION for facet in facets):
        for token in following[:length]:
            token.tag = "condition"
        return Filter(lacking=tuple(facets))
    if first.is_topic and lexicon.knows(first.text):
        return _without(first, catalogue)
    return Filter()


def _denies_the_word_before(free: Token, question: Question, catalogue: Catalogue) -> bool:
    """Whether it is as in "nut free cakes", which a search by meaning takes for a wish for nuts."""
    word = question.previous(free)
    if not (word.is_topic and catalogue.lexicon.names_goods(singular(question.next(free).text))):
        return False
    return bool(catalogue.filter(Filter(mentioning=(word.text,)), 1))


def _without(word: Token, catalogue: Catalogue) -> Filter:
    word.tag = "condition"
    if said_to_lack := _said_to_lack(word.text, catalogue):
        return Filter(entries=said_to_lack)
    return Filter(without=(word.text,))


def _said_to_lack(word: str, catalogue: Catalogue) -> tuple[int, ...]:
    """The items whose text denies the word, as "nut free" does. To leave out all that mention it would drop those."""
    thing = rf"{re.escape(singular(word))}s?"
    denial = re.compile(rf"(?<!not )\b(?:(?:no|without|free of|free from) {thing}|{thing}[- ]free)\b", re.I)
    items = catalogue.read(catalogue.filter(Filter(mentioning=(word,)), MENTIONS_READ))
    return tuple(item.id for item in items if denial.search(f"{item.title}\n{item.body}"))
