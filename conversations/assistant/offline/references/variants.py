"""Narrows an item to the variants that a question names: "in large?", "the blue 54cm"."""

from catalog.records import Filter, Offer, Record
from catalog.text.words import code_of, words
from conversations.assistant.language import SIZES
from conversations.assistant.offline.references.questions import Question, Token


def choose_variants(item: Record, question: Question, conditions: Filter) -> tuple[Record, bool]:
    """The item with the variants that are meant, and whether it has any such. Tags the words that name options.

    An option that was chosen earlier holds, unless the question changes it or no variant has it with the new ones.
    """
    whole = item.narrowed(())
    if len(whole.offers) < 2:
        return item, True
    wanted: dict[str, set[str]] = {}
    for name, value in dict.fromkeys(option for offer in whole.offers for option in offer.options):
        for token in question.tokens:
            if _names(token, value, question):
                token.tag = "option"
                wanted.setdefault(name, set()).add(value)
    unwanted = {(facet.name, facet.value) for facet in conditions.lacking}
    if not (wanted or unwanted):
        return item, True

    earlier: dict[str, set[str]] = {}
    for name, value in (option for offer in item.offers for option in offer.options):
        earlier.setdefault(name, set()).add(value)
    allowed = [offer for offer in whole.offers if unwanted.isdisjoint(offer.options)]
    offers = _having(allowed, earlier | wanted) or _having(allowed, wanted)
    may_mean_two = any(token.text in ("and", "or") for token in question.tokens)  # "The small and the navy".
    return whole.narrowed(tuple(offer.id for offer in offers)), bool(offers) or may_mean_two


def _names(token: Token, value: str, question: Question) -> bool:
    if not (token.is_topic or token.tag == "option" or token.text in SIZES):
        return False
    previous = question.previous(token).text
    if size := SIZES.get(code_of(value)):
        spelling = previous + token.text if previous + token.text in SIZES else token.text
        is_clear = len(spelling) > 1 or previous in ("in", "size", "an", "a") or len(question.tokens) == 1
        return token.tag != "condition" and is_clear and SIZES.get(spelling) == size
    return code_of(token.text) == code_of(value) or (len(token.text) > 1 and token.text in words(value))


def _having(offers: list[Offer], wanted: dict[str, set[str]]) -> list[Offer]:
    return [offer for offer in offers if all(value in wanted.get(name, {value}) for name, value in offer.options)]
