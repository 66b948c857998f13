"""Reads what a question asks of an item: which attribute, which variant, how many, and what it says the figure is."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from catalog.figures import Figure, Kind
from catalog.figures.amounts import UNITS
from catalog.records import Offer, Record
from catalog.text.words import words
from conversations.assistant.attributes import STOCK
from conversations.assistant.language import ATTRIBUTES, COLOURS, SIZES, is_unit_of_sale, root
from conversations.assistant.offline.references.questions import ParsedMessage
from conversations.assistant.offline.references.tokens import Token

MAX_COUNT = 100
_REFERRING = ("name", "it", "them", "both", "place", "other", "previous")


@dataclass(frozen=True)
class VariantChoice:
    item: Record  # Narrowed to the variants that were asked for.
    tokens: list[Token]  # The words that chose them.
    exists: bool  # False if the item has no such variant.


def cues(question: ParsedMessage) -> list[Token]:
    """The words that name an attribute. A weak cue yields to a strong one, as in "how much does it weigh?"."""
    strong = question.tagged("cue")
    strong_phrases = {token.phrase for token in strong}
    weak = [token for token in question.tagged("weak_cue") if token.phrase not in strong_phrases and not token.is_aside]
    return sorted([*strong, *weak], key=lambda token: token.place)


def unexplained(question: ParsedMessage, explained: Collection[Token]) -> list[Token]:
    """The topic words that are not `explained`, and that say more than the attributes asked for do."""
    attributes = [ATTRIBUTES[token.value] for token in cues(question)]
    absorbed = {word for attribute in attributes for word in attribute.absorbs}
    tokens = [token for token in question.topic if token not in explained and token.word not in absorbed]
    if attributes:
        return [token for token in tokens if not is_unit_of_sale(token.word)]
    return tokens


def read_asks(question: ParsedMessage, search_words: Collection[Token], is_strict: bool = True) -> tuple[str, ...]:
    """The attributes that are asked of the item itself. In "how much is shipping?" the price is another thing's."""
    asks = []
    for cue in cues(question):
        before = question.beside(cue, -1)
        # The word before may be another thing ("the delivery fee") or not ("the weekend rate").
        if is_strict and before in search_words:
            continue
        if before.is_product_noun and question.beside(before, -1) in search_words:
            continue
        if not _has_an_object(question, cue, search_words):
            asks.append(cue.value)
    if question.tagged("in_stock", "sold_out"):
        asks.append(STOCK)
    return tuple(dict.fromkeys(asks))


def _has_an_object(question: ParsedMessage, cue: Token, search_words: Collection[Token]) -> bool:
    """Whether a search word follows the cue in its phrase. One after "it for" or the like does not count."""
    has_referent = False
    token = question.beside(cue, 1)
    while token.word:
        if has_referent and token.is_in("preposition"):
            return False
        if token in search_words:
            return True
        if token.tag in _REFERRING:
            has_referent = True
        token = question.beside(token, 1)
    return False


def choose_variants(question: ParsedMessage, item: Record) -> VariantChoice:
    """Narrows the item to the variants that the question names, such as "in large" or "not the navy"."""
    all_offers = item.narrowed(()).offers
    options = _option_forms(all_offers)
    tokens = [token for token in question.tokens if token.is_topic or token.word in SIZES]
    question_forms = {_form(token.word) for token in tokens}
    wanted_values: dict[str, set[str]] = {}
    option_tokens: list[Token] = []
    for name, forms_by_value in options.items():
        values = _best_values(forms_by_value, question_forms)
        if not values:
            continue
        value_forms = {form for value in values for form in forms_by_value[value]}
        value_tokens = [token for token in tokens if _form(token.word) in value_forms]
        if value_tokens[0].is_negated:
            values = set(forms_by_value) - values
        wanted_values[name] = values
        option_tokens += value_tokens

    missing_tokens = []  # Colours and sizes that the item does not come in.
    if options:
        missing_tokens = [token for token in tokens if token not in option_tokens and _asks_for_option(token, question)]
    for offers in (item.offers, all_offers):  # "Navy", after "in large", is the large one in navy.
        offer_ids = tuple(offer.id for offer in offers if _has_values(offer, wanted_values))
        if not offer_ids:
            continue
        if missing_tokens:
            return VariantChoice(item, option_tokens + missing_tokens, exists=False)
        return VariantChoice(item.narrowed(offer_ids) if wanted_values else item, option_tokens, exists=True)
    return VariantChoice(item, option_tokens, exists=not wanted_values)


def _option_forms(offers: Collection[Offer]) -> dict[str, dict[str, set[str]]]:
    """For each option, such as "Size", its values, each with the forms of its words."""
    options: dict[str, dict[str, set[str]]] = {}
    for offer in offers:
        for name, value in offer.options:
            forms = {_form(word) for word in words(value) if word in SIZES or word not in UNITS}
            options.setdefault(name, {})[value] = forms
    return options


def _best_values(forms_by_value: dict[str, set[str]], question_forms: set[str]) -> set[str]:
    """An option's values that share the most words with the question. One that is named in full wins a tie."""
    fits = {}
    for value, forms in forms_by_value.items():
        if shared := forms & question_forms:
            fits[value] = (len(shared), forms <= question_forms)
    return {value for value, fit in fits.items() if fit == max(fits.values())}


def _asks_for_option(token: Token, question: ParsedMessage) -> bool:
    """Whether the word is a colour or a size that is asked for, as in "in red"."""
    return (token.word in COLOURS or token.word in SIZES) and question.beside(token, -1).is_in("locative")


def _has_values(offer: Offer, wanted_values: dict[str, set[str]]) -> bool:
    return all(value in wanted_values[name] for name, value in offer.options if name in wanted_values)


def _form(word: str) -> str:
    """The form in which a word is compared with an option's value: a standard size, a bare number or a root."""
    if size := SIZES.get(word):
        return size
    number = word.rstrip("abcdefghijklmnopqrstuvwxyz")  # "54cm" is "54 cm".
    return number if number.isdecimal() else root(word)


def read_figures(question: ParsedMessage, explained: Collection[Token]) -> tuple[list[Figure], int, list[Token]]:
    """The figures that the customer states of an item, how many of it they want, and the words of both."""
    stated_figures = []
    count = 1
    figure_tokens = []
    for figure in question.figures:
        tokens = question.tokens_of(figure)
        if not tokens:
            continue
        first = tokens[0]
        if first.tag in ("figure", "place") or first in explained or first.is_in("one", "indefinite"):
            continue
        before = question.beside(first, -1)
        after = question.beside(tokens[-1], 1)
        is_number = figure.kind is Kind.NUMBER
        # In "free parking" and "4 stars" the figure belongs to the next word, and in "model 400" to the one before.
        if after.is_topic and not (is_unit_of_sale(after.word) and cues(question)) and figure.kind is not Kind.MONEY:
            continue
        if is_number and before.is_topic:
            continue
        number = figure.numbers[0] if figure.numbers else 0
        if is_number and number < MAX_COUNT and not before.is_in("copula"):
            if number % 1 == 0 and not before.is_in("definite"):
                count = int(number)
        elif is_number or figure.kind is Kind.MONEY:
            stated_figures.append(replace(figure, kind=Kind.MONEY))
        elif figure.kind in (Kind.FREE, Kind.DATE, Kind.WEEKDAY, Kind.DURATION, Kind.PERCENT):
            if not (before.is_in("purpose", "definite") or first.is_aside):
                stated_figures.append(figure)
        elif figure.kind is not Kind.RELATIVE_DAY:
            continue
        figure_tokens += tokens
    return stated_figures, max(count, 1), figure_tokens
