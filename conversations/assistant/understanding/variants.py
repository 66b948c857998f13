"""Narrows an item to the variants that a clause names: "in large", "the blue 54cm"."""

import re

from catalog.evidence import Record
from catalog.text.words import words
from conversations.assistant.language import FUNCTION_WORDS, SIZES, root
from conversations.assistant.understanding.clause import Clause, Token, take
from conversations.assistant.understanding.finding import may_be_option

LONGEST_VALUE = 5  # words


def choose_variant(clause: Clause, item: Record) -> Record | None:
    """The item, narrowed if the clause names options, whose words it takes. None if no variant has them all."""
    offers = [offer for offer in item.all_offers if offer.active]
    named = _named_values(clause, {option for offer in offers for option in offer.options})
    if not named:
        return item
    fitting = [
        offer for offer in offers if all(dict(offer.options).get(name) in values for name, values in named.items())
    ]
    # "In large?" keeps the colour that was chosen before, if that pair exists.
    kept = {option for offer in item.offers for option in offer.options if option[0] not in named}
    fitting = [offer for offer in fitting if all(o in kept or o[0] in named for o in offer.options)] or fitting
    return item.narrowed(tuple(offer.id for offer in fitting)) if fitting else None


def asks_for_an_option(clause: Clause) -> bool:
    """Whether all that is left is a size or colour."""
    topic = clause.topic
    is_option = bool(topic) and all(may_be_option(token.word) for token in topic)
    return is_option and (clause.has("in size") or topic[0].word.isalpha())


def _named_values(clause: Clause, options: set[tuple[str, str]]) -> dict[str, set[str]]:
    named: dict[str, set[str]] = {}
    spelled = [(_key(words(value)), name, value) for name, value in options]
    for length in range(LONGEST_VALUE, 0, -1):
        for start in range(len(clause.tokens) - length + 1):
            tokens = clause.tokens[start : start + length]
            key = _key([token.word for token in tokens])
            if (exact := [(name, value) for spelling, name, value in spelled if spelling == key]) and _are_free(
                clause, tokens
            ):
                take(tokens)
                for name, value in exact:
                    named.setdefault(name, set()).add(value)
    for name in {name for name, _ in options} - named.keys():
        values = {
            value: {root(word) for word in [*words(value), *re.findall(r"\d+", value)]}
            for option, value in options
            if option == name
        }
        tokens = [
            t for t in clause.topic if t.word not in ("cm", "mm") and any(root(t.word) in v for v in values.values())
        ]
        said = {root(token.word) for token in tokens}
        if said and (partial := {value for value, parts in values.items() if said <= parts}):
            take(tokens)
            named[name] = partial
    return named


def _are_free(clause: Clause, tokens: list[Token]) -> bool:
    is_grammar = all(token.word in FUNCTION_WORDS for token in tokens) and clause.before(tokens[0]) != "size"
    return not is_grammar and not any(token.taken for token in tokens)


def _key(parts: list[str]) -> str:
    joined = "".join(parts).replace("gray", "grey")
    return SIZES.get(joined, joined)
