"""A small grammar of the words that point: "it", "the second", "the other one", "both", "the cheaper one"."""

import re
from dataclasses import dataclass, field

from catalog.text.figures import Kind
from catalog.text.figures.numbers import ORDINALS, SMALL
from conversations.assistant.language import phrases
from conversations.assistant.plan import Remark
from conversations.assistant.understanding.clause import Clause, Token, take

MIDDLE = 0
_FROM_THE_END = {"last": -1, "final": -1, "latter": -1, "bottom": -1, "penultimate": -2}
_PLACES = ORDINALS | _FROM_THE_END | {"former": 1, "top": 1, "middle": MIDDLE}
_NUMBERED_BY = frozenset("number no option item choice num nr".split())
_EXTREMES = {
    Remark.CHEAPEST: "cheapest, cheaper, least expensive, less expensive, lowest priced, lowest price, lowest cost, "
    "lower priced, lower price, most affordable, more affordable, costs less, costs least, costs the least, "
    "cost the least, least costly, the cheap, lowest fee",
    Remark.DEAREST: "dearest, dearer, most expensive, more expensive, priciest, pricier, costliest, costlier, "
    "highest priced, highest price, higher priced, costs more, costs most, costs the most, cost the most, "
    "most costly, the expensive, highest fee",
    Remark.SOONEST: "soonest, sooner, earliest, starts first, start first, starts earlier, begins first, starts next",
    Remark.SHORTEST: "shortest, shorter, quickest, quicker",
    Remark.LONGEST: "longest, the longer, is longer",
}
_EXTREME_PHRASES = {remark: phrases(texts.split(", ")) for remark, texts in _EXTREMES.items()}
_MORE = phrases(
    ["show more", "me more", "see more", "any more", "some more", "what else", "anything else", "any others"]
)
_MORE += phrases(["the rest", "next page", "more options", "more results", "other options", "more please", "others"])
_BACK = phrases(
    ["back to", "as before", "earlier", "previously", "you mentioned", "we discussed", "you said", "you showed"]
)


@dataclass
class Pointing:
    places: list[int] = field(default_factory=list)  # From 1, or from -1 at the end.
    extreme: Remark = Remark.NONE
    is_comparative: bool = False
    other: bool = False
    previous: bool = False
    both: bool = False
    one: bool = False  # it, that one
    many: bool = False  # they, those
    at_product: bool = False  # "that course" cannot mean a policy.
    back: bool = False
    more: bool = False

    @property
    def is_pronoun(self) -> bool:
        return self.one or self.many


def read_pointing(clause: Clause) -> Pointing:
    pointing = Pointing(back=clause.says(_BACK))
    _read_extreme(clause, pointing)
    for token in clause.tokens:
        if not token.taken:
            _read_place(clause, token, pointing)
    for token in clause.tokens:
        if not token.taken:
            _read_pronoun(clause, token, pointing)
    wants_details = clause.has("tell about details detail info information know")
    pointing.more = (clause.says(_MORE) or clause.words in (["more"], ["next"])) and not wants_details
    if pointing.more and not pointing.other:
        take(token for token in clause.tokens if token.word in ("rest", "next", "page", "results"))
    return pointing


def _read_extreme(clause: Clause, pointing: Pointing) -> None:
    for remark, wordings in _EXTREME_PHRASES.items():
        for tokens in clause.find(wordings):
            take(tokens)
            pointing.extreme = remark
            pointing.is_comparative = any(t.word.endswith("er") or t.word in ("more", "less") for t in tokens)


def _read_place(clause: Clause, token: Token, pointing: Pointing) -> None:
    following = clause.after(token)
    if (number := _as_number(token.word)) and _is_list_number(clause, token, following):
        pointing.places.append(number)
        take([token, *(t for t in clause.tokens if t.word in _NUMBERED_BY and t.end <= token.start)])
        return
    numeral = re.fullmatch(r"(\d\d?)(?:st|nd|rd|th)", token.word)
    place = int(numeral[1]) if numeral else _PLACES.get(token.word)
    is_in_figure = any(f.kind is not Kind.NUMBER and token in clause.tokens_of(f) for f in clause.figures)
    if place is None or is_in_figure or clause.before(token) in ("a", "my", "at", "it", "they", "per", "be", "should"):
        return
    index = clause.tokens.index(token)
    ahead = [word for word in clause.words[index + 1 : index + 4] if word not in ("to", "from", "the")]
    if following and place > 0 and ahead[:1] in (["last"], ["end"], ["bottom"]):
        pointing.places.append(-place)
        take(clause.tokens[index : clause.words.index(ahead[0], index) + 1])
    elif following and abs(place) == 1 and (count := _as_number(following.word)) > 1:
        pointing.places += range(1, count + 1) if place > 0 else range(-count, 0)
        take([token, following])
    elif clause.before(token) == "the" or (following and following.is_product_noun) or _stands_bare(clause, token):
        if token.word == "last" and clause.has("long") and clause.before(token) != "the":
            return
        # Whether "the first helmet" counts in a list is decided against the list; "the first night" does not.
        pointing.places.append(place)
        take([token])


def _as_number(word: str) -> int:
    return int(word) if word.isdecimal() and len(word) < 3 else SMALL.get(word, 0)


def _is_list_number(clause: Clause, token: Token, following: Token | None) -> bool:
    if any(figure.kind is not Kind.NUMBER and token in clause.tokens_of(figure) for figure in clause.figures):
        return False
    if f"#{token.typed}" in clause.typed or clause.before(token) in _NUMBERED_BY or len(clause.tokens) == 1:
        return True
    is_last_in_phrase = following is None or following.phrase != token.phrase or following.word == "with"
    is_led_in = clause.before(token) in ("compare", "about", "and", "or", "vs", "with", "between", "")
    return token.word.isdecimal() and is_last_in_phrase and is_led_in and not clause.has("size")


def _stands_bare(clause: Clause, token: Token) -> bool:
    """ "second?" and "first and third" point; "first, how do I pay?" does not."""
    following = clause.after(token)
    is_aside = (
        clause.before(token) in ("", "but", "ok", "okay") and len(clause.tokens) > 3 and not clause.has("and or vs")
    )
    return token.word not in ("top", "bottom", "final") and not is_aside and not (following and following.is_topic)


def _read_pronoun(clause: Clause, token: Token, pointing: Pointing) -> None:
    word, before, following = token.word, clause.before(token), clause.after(token)
    noun_follows = bool(following and following.is_product_noun)
    if word in ("other", "others") and (before == "the" or (following is not None and following.word == "one")):
        pointing.other = True
        pointing.many |= word == "others" or bool(following and following.word in ("ones", "two", "three"))
        take([following] if following and following.word in ("two", "three") else [])
    elif word == "one" and clause.before(token, 2) == "the" and before != "other":
        pointing.one = pointing.at_product = True  # "The big one", whatever "big" turns out to mean.
    elif word == "previous" or (word == "before" and before == "one"):
        pointing.previous = True
    elif word == "both" or (word == "two" and before in ("the", "those", "these") and not pointing.other):
        pointing.both = True
        take([token])
    elif word in ("they", "them", "their", "theyre", "those", "these") or (word == "each" and not following):
        pointing.many = True
    elif word in ("it", "its", "itll", "that", "this", "thats", "same") or (word == "the" and noun_follows):
        is_plural = (
            noun_follows and following is not None and following.word not in ("class",) and following.word.endswith("s")
        )
        is_empty_it = word == "it" and following is not None and following.word in ("possible", "ok", "okay", "true")
        pointing.many |= is_plural and word != "the"
        pointing.one |= not is_plural and not is_empty_it and before != "got"
        pointing.at_product |= noun_follows and not is_plural
    elif word == "there" and before not in ("is", "are", "hi", "hello", "hey") and not following:
        pointing.one = True
