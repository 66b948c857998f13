"""Numbers in digits, in any common grouping, and in English words."""

import re
from collections.abc import Iterable
from decimal import Decimal

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
SMALL = {word: value for value, word in enumerate(_ONES)} | {word: 20 + 10 * i for i, word in enumerate(_TENS)}
SCALES = {"thousand": 10**3, "grand": 10**3, "lakh": 10**5, "lac": 10**5, "million": 10**6, "crore": 10**7}
SCALES |= {"billion": 10**9, "hundred": 100, "dozen": 12}

_ORDINAL_WORDS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
).split()
ORDINALS = {word: place for place, word in enumerate(_ORDINAL_WORDS, 1)}
ORDINALS |= {f"twenty-{word}": 20 + place for place, word in enumerate(_ORDINAL_WORDS[:9], 1)}
ORDINALS |= {"thirtieth": 30, "thirty-first": 31}


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of the words, longest first so that none hides another."""
    return "(?:" + "|".join(re.escape(word) for word in sorted(words, key=lambda word: (-len(word), word))) + ")"


_SCALE = rf"{any_of(SCALES)}s?\b"
_BELOW_100 = rf"(?:{any_of(_TENS)}(?:[ -]{any_of(_ONES[1:10])})?|{any_of(_ONES)})\b"
_HALF = r"(?: and a half)?"
_SCALED = rf"(?:[ -]{_SCALE}(?:(?: and)?[ -]{_BELOW_100})?)"
_DECIMALS = rf"(?: point(?: {any_of(_ONES[:10])}\b){{1,3}})?"
WORDS = rf"(?:{_BELOW_100}{_DECIMALS}{_HALF}|(?:half a|half|a)(?= {_SCALE})){_SCALED}{{0,6}}"
DIGITS = r"(?:\d{1,3}(?: \d{3})+(?:[.,]\d{1,2})?(?![\d%]|[.,]\d)|\d+(?:[.,'’]\d+)*|\.\d+)"
NUMBER = rf"(?:{DIGITS}{_HALF}(?:k\b| ?{_SCALE})?|\b{WORDS})"

_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+)|[1-9]\d?(?:,\d\d)+,\d{3}")
_SPLIT = re.compile(rf"({DIGITS})(.*)", re.S)


def read_digits(written: str) -> tuple[Decimal, ...]:
    """Every value that a number in digits may have, likeliest first; none if its separators make no sense."""
    text = re.sub(r"[ '’]", "", written)
    if text.isdecimal():
        return (Decimal(text),)
    if _GROUPED.fullmatch(text):
        whole = Decimal(re.sub("[.,]", "", text))
        return (Decimal(text), whole) if text.count(".") == 1 else (whole,)
    parts = re.fullmatch(r"(.*)([.,])(\d+)", text)
    if not parts:
        return ()
    integer, mark, decimals = parts.groups()
    if mark in integer:
        return ()
    if integer and not (integer.isdecimal() or _GROUPED.fullmatch(integer)):
        return ()
    digits = re.sub("[.,]", "", integer) or "0"
    return (Decimal(f"{digits}.{decimals}"),)


def read_number(written: str) -> tuple[Decimal, ...]:
    """The readings of something that `NUMBER` matched."""
    text = written.lower()
    if digits := _SPLIT.fullmatch(text):
        rest = "thousand" if digits[2] == "k" else digits[2]
        return tuple(_add_words(start, rest) for start in read_digits(digits[1]))
    return (_add_words(Decimal(0), text),)


def _add_words(group: Decimal, text: str) -> Decimal:
    """The value of a number in words. `group` is what the digits before the words came to: 2 in "2 million"."""
    total = Decimal(0)
    place = Decimal(1)  # What the next word is multiplied by. It is below 1 after "point".
    for word in re.findall("[a-z]+", text):
        if word == "point":
            place = Decimal("0.1")
        elif word == "half":
            group += Decimal("0.5")
        elif word in SMALL:
            group += SMALL[word] * place
            if place < 1:
                place /= 10
        elif scale := SCALES.get(word.removesuffix("s")):
            group = (group or Decimal(1)) * scale
            place = Decimal(1)
            if scale >= 1000:
                total += group
                group = Decimal(0)
    return total + group
