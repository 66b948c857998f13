"""Reads what a question asks of an item: which attribute, which variant, how many, and what it says the figure is."""

from collections.abc import Collection
from dataclasses import replace

from catalog.figures import Figure, Kind
from catalog.figures.amounts import UNITS
from catalog.records import Record
from catalog.text.words import words
from conversations.assistant.attributes import STOCK
from conversations.assistant.language import ATTRIBUTES, COLOURS, SIZES, is_unit_of_sale, root
from conversations.assistant.references.questions import ParsedMessage
from conversations.assistant.references.tokens import Token

MAX_COUNT = 100
_REFERRING = ("name", "it", "them", "both", "place", "other", "previous")


def cues(question: ParsedMessage) -> list[Token]:
    """The words that name an attribute. A weak one yields to any other: "how much does it weigh?"."""
    strong = {token.phrase for token in question.tagged("cue")}
    weak = [token for token in question.tagged("weak_cue") if token.phrase not in strong and not token.is_aside]
    return sorted([*question.tagged("cue"), *weak], key=lambda token: token.place)


def unexplained(question: ParsedMessage, explained: Collection[Token]) -> list[Token]:
    """The topic words that say more than the attributes asked for do."""
    asked = [ATTRIBUTES[token.value] for token in cues(question)]
    absorbed = {word for attribute in asked for word in attribute.absorbs}
    rest = (token for token in question.topic if token not in explained and token.word not in absorbed)
    return [token for token in rest if not (asked and is_unit_of_sale(token.word))]


def read_asks(question: ParsedMessage, rest: Collection[Token], is_strict: bool = True) -> tuple[str, ...]:
    """The attributes that are asked of the item itself. In "how much is shipping?" the price is another thing's."""
    asks = []
    for cue in cues(question):
        before = question.beside(cue, -1)
        # The word before may be another thing ("the delivery fee") or not ("the weekend rate").
        is_qualified = (is_strict and before in rest) or (
            before.is_product_noun and question.beside(before, -1) in rest
        )
        asks += [] if is_qualified or _has_an_object(question, cue, rest) else [cue.value]
    return tuple(dict.fromkeys([*asks, *[STOCK] * bool(question.tagged("in_stock", "sold_out"))]))


def _has_an_object(question: ParsedMessage, cue: Token, rest: Collection[Token]) -> bool:
    token, has_referent = cue, False
    while (token := question.beside(token, 1)).word and not (has_referent and token.is_in("preposition")):
        if token in rest:
            return True
        has_referent |= token.tag in _REFERRING
    return False


def choose_variants(question: ParsedMessage, item: Record) -> tuple[Record, list[Token], bool]:
    """The item with the variants that are asked for, the words that chose them, and whether such a variant exists."""
    everything, used, wanted = item.narrowed(()).offers, list[Token](), {}
    options: dict[str, dict[str, set[str]]] = {}
    for name, value in (option for offer in everything for option in offer.options):
        options.setdefault(name, {})[value] = {
            _form(word) for word in words(value) if word in SIZES or word not in UNITS
        }
    said = [token for token in question.tokens if token.is_topic or token.word in SIZES]
    forms = {_form(token.word) for token in said}
    for name, values in options.items():
        if fit := {value: (len(own & forms), own <= forms) for value, own in values.items() if own & forms}:
            best = {value for value in fit if fit[value] == max(fit.values())}
            mine = [token for token in said if any(_form(token.word) in values[value] for value in best)]
            wanted[name], used = set(values) - best if mine[0].is_negated else best, used + mine
    unknown = (
        token for token in said if options and token not in used and (token.word in COLOURS or token.word in SIZES)
    )
    absent = [token for token in unknown if question.beside(token, -1).is_in("locative")]
    for offers in (item.offers, everything):  # "Navy", after "in large", is the large one in navy.
        if fitting := [o.id for o in offers if all(value in wanted.get(name, [value]) for name, value in o.options)]:
            return (item.narrowed(tuple(fitting)) if wanted and not absent else item), used + absent, not absent
    return item, used, not wanted


def _form(word: str) -> str:
    number = word.rstrip("abcdefghijklmnopqrstuvwxyz")  # "54cm" is "54 cm".
    return SIZES.get(word) or (number if number.isdecimal() else root(word))


def read_figures(question: ParsedMessage, explained: Collection[Token]) -> tuple[list[Figure], int, list[Token]]:
    """The figures that the customer states of an item, how many of it they want, and the words of both."""
    stated, count, used = [], 1, []
    for figure in question.figures:
        tokens = question.tokens_of(figure)
        if (
            not tokens
            or tokens[0].tag in ("figure", "place")
            or tokens[0] in explained
            or tokens[0].is_in("one", "indefinite")
        ):
            continue
        before, after = question.beside(tokens[0], -1), question.beside(tokens[-1], 1)
        is_number, number = figure.kind is Kind.NUMBER, figure.numbers[0] if figure.numbers else 0
        # In "free parking" and "4 stars" the figure belongs to the next word, and in "model 400" to the one before.
        if (
            after.is_topic and not (is_unit_of_sale(after.word) and cues(question)) and figure.kind is not Kind.MONEY
        ) or (is_number and before.is_topic):
            continue
        if is_number and number < MAX_COUNT and not before.is_in("copula"):
            count = int(number) if number % 1 == 0 and not before.is_in("definite") else count
        elif is_number or figure.kind is Kind.MONEY:
            stated.append(replace(figure, kind=Kind.MONEY))
        elif figure.kind in (Kind.FREE, Kind.DATE, Kind.WEEKDAY, Kind.DURATION, Kind.PERCENT):
            stated += [] if before.is_in("purpose", "definite") or tokens[0].is_aside else [figure]
        elif figure.kind is not Kind.RELATIVE_DAY:
            continue
        used += tokens
    return stated, max(count, 1), used
