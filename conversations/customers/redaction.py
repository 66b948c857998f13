"""Hides card numbers and similar secrets in what people type, before it is stored or shown to a model."""

import re
import unicodedata
from bisect import bisect_left
from itertools import accumulate

MASK = "••••••"
_GAP = r"[ .\-–\u00a0\u202f\u200b\t\n/_,]{1,3}"
_DIGIT_RUN = re.compile(rf"\d(?:(?:{_GAP})?\d){{12,}}")
_ISSUER = re.compile(r"4|5[06-8]|5[1-5]|2[2-7]|3[04-8]|6|8[12]")
_DOUBLED = (0, 2, 4, 6, 8, 1, 3, 5, 7, 9)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?:[ -]?[A-Z0-9]){11,30}", re.I)
_IS = r"\s{0,3}(?:(?:number|code|no\.?)\s{0,3})?(?:is|was|[:=#-])?\s{0,3}:?\s{0,3}"
_LABELLED = re.compile(
    rf"\b(?:cvv2?|cvc2?|csc|security code|card pin|otp|one[- ]time (?:code|password)|pin(?! ?code)){_IS}(\d{{3,8}})\b"
    r"|\b(?:ssn|social security|aadhaa?r|passport|bank account|account number|routing"
    rf"|sort code){_IS}([A-Z]{{0,2}}\d[\d -]{{4,20}}\d)"
    r"|\b(?:password|passwd|passcode|passphrase|pwd)(?: for \S{1,40}(?: account)?)?"
    r"(?:\s{0,3}(?:is\s{0,3})?[:=]\s{0,3}(\S{3,})|\s(?:is\s|was\s)?(?=\S{0,40}(?:\d|[@#$%^&*_]|[a-z](?-i:[A-Z])))(\S{4,})"
    r"|\sis\s(?!(?:\w{1,20}(?:ed|ing)|wrong|incorrect|invalid|correct|right|lost|forgotten|weak|fine|gone"
    r"|reset|broken|blank)\b)([^\s,]{4,})(?=\s{0,3}$|,| and | but ))",
    re.I,
)
_SELF_EVIDENT = re.compile(
    r"\b(?:sk|rk)[-_][\w-]{20,}|\bgh[pousr]_\w{30,}|\bAKIA[0-9A-Z]{16}\b|\bxox[abp]-[\w-]{10,}"
    r"|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}|\b\d{3}-\d\d-\d{4}\b"
)
_MASKED_CARD = re.compile(r"•••• \d{4}")
# Near a card, these are its expiry date and its security code.
_OF_A_CARD = re.compile(
    r"(?<![\w$£€₹#.])(?<!order )(?<!•••• )(?:[01]?\d ?[/-] ?(?:20)?\d\d|\d{3,4})(?![\w/-]|[.,]\d)", re.I
)
NEAR_A_CARD = 80  # characters


def mask_secrets(text: str) -> str:
    text = _SELF_EVIDENT.sub(MASK, mask_cards(_IBAN.sub(_without_iban, text)))
    return _LABELLED.sub(lambda found: found[0][: found.start(found.lastindex or 0) - found.start()] + MASK, text)


def mask_cards(text: str) -> str:
    """Masks only card numbers. Staff text gets this, because staff may need to give the shop's bank account."""
    masked = _DIGIT_RUN.sub(_without_cards, text)
    ends = [card.end() for card in _MASKED_CARD.finditer(masked)] if masked != text else []
    return _OF_A_CARD.sub(
        lambda found: MASK if any(0 <= found.start() - end < NEAR_A_CARD for end in ends) else found[0], masked
    )


def without_endings(text: str) -> str:
    """Removes the last digits of masked cards, which the assistant would take for a price."""
    return _MASKED_CARD.sub(MASK, text)


def _without_cards(run: re.Match[str]) -> str:
    """A card may have other numbers beside it, so each stretch of whole groups is tried."""
    groups = list(re.finditer(r"\d+", run[0]))
    digits = _Digits([group[0] for group in groups])
    text, place, first = "", 0, 0
    while first < len(groups):
        if count := digits.groups_of_a_card(first):
            card = groups[first : first + count]
            ending = "".join(group[0] for group in card)[-4:]
            text, place = f"{text}{run[0][place : card[0].start()]}•••• {ending}", card[-1].end()
        first += count or 1
    return text + run[0][place:]


class _Digits:
    """Groups of digits, with running sums from which any stretch's Luhn checksum follows by one subtraction."""

    def __init__(self, groups: list[str]) -> None:
        values = [unicodedata.digit(character) for character in "".join(groups)]
        self._text, self._lengths = "".join(map(str, values)), list(map(len, groups))
        self._starts = [0, *accumulate(self._lengths)]
        self._sums = [
            [0, *accumulate(_DOUBLED[value] if place % 2 == parity else value for place, value in enumerate(values))]
            for parity in (0, 1)
        ]

    def groups_of_a_card(self, first: int) -> int:
        """How many groups the card that begins with this one has, or 0."""
        start = self._starts[first]
        if not _ISSUER.match(self._text, start):
            return 0
        shortest, longest = (bisect_left(self._starts, start + length) for length in (14, 20))  # A barcode has 13.
        for last in range(shortest, longest):
            end, sums = self._starts[last], self._sums[self._starts[last] % 2]
            is_typed_as_one = self._lengths[first:last] == [4, 4, 4, 4]  # One wrong digit leaves it no less a secret.
            if (sums[end] - sums[start]) % 10 == 0 or is_typed_as_one:
                return last - first
        return 0


def _without_iban(found: re.Match[str]) -> str:
    """Masks an IBAN. The match may run on into the next words, which are kept."""
    for end in (edge.end() for edge in re.finditer(r"\w\b", found[0])):
        plain = re.sub("[ -]", "", found[0][:end])
        if (
            len(plain) >= 15
            and plain.isascii()
            and int("".join(str(int(c, 36)) for c in plain[4:] + plain[:4])) % 97 == 1
        ):
            return MASK + found[0][end:]
    return found[0]
