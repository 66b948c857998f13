"""Runs the finders in order of precedence. Each blanks what it found, so no text is read twice."""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import lru_cache, partial

from catalog.figures import amounts, currencies, dates
from catalog.figures.figure import Figure, Kind

BLANK = "\x00"
LONGEST_CACHED_TEXT = 500

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
_LINK = re.compile(
    r"(?:\b(?:https?|ftp)://|\bwww\.)[^\s<>\"\])|]+"
    r"|(?<![\w.-])(?:[a-z0-9-]{1,63}\.){1,5}(?-i:com|org|net|io|co|in|uk|de|eu|app|dev|shop|store|info|biz|ly|me|ai"
    r"|example|edu|gov|us|ca|au|fr|xyz)\b(?:/[^\s<>\"\])|]*)?",
    re.I,
)
_PHONE = re.compile(r"(?<![\w.,$€£₹+-])(?:\+ ?)?\(?\d(?:(?:[ .-]|\) ?| ?\()?\d){6,14}(?![\w%]|[.,]\d)")
_RANGE_OR_AMOUNT = re.compile(r"\d{1,3}(?:[ .]\d{3})+|[1-9]\d{0,6}(?:\.\d\d?)?(?:-\d{1,7}(?:\.\d\d?)?)?|[1-9]\d{7,8}")
_MIXED_TOKEN = re.compile(r"(?<![\w-])(?=[\w-]{0,40}\d)[A-Za-z][A-Za-z0-9]{0,39}(?:[-_][A-Za-z0-9]{1,20}){0,5}\b")
_SIGNED_AMOUNT = re.compile(rf"(?:{currencies.BEFORE}|x)\d+k?", re.I)
_FRACTIONS = {"half": 50, "quarter": 25, "third": 33, "double": 200, "twice": 200}
_FRACTION = re.compile(r"\b(half|quarter|third|double|twice)(?:[ -](?:of )?(?:the )?(?:price|cost|fee)| off)\b", re.I)
_FREE = re.compile(
    r"\b(?:(?<!feel )(?<!\w-)free(?! (?:to|from|time)\b)(?: of charge)?|complimentary|gratis|on the house|(?<=is )on us"
    r"|(?:no|zero|without(?: any)?) (?:extra |additional )?(?:cost|charge|fee)s?|costs? (?:you )?nothing"
    r"|(?:not|n['’]t) cost (?:you )?(?:anything|a thing|a penny))\b",
    re.I,
)
_UNLIMITED = re.compile(r"\b(?:life-?time|lifelong|for life|forever|indefinitely|(unlimited))\b", re.I)


def find_figures(text: str) -> list[Figure]:
    """Every figure in the text, in order. The time taken is linear in its length."""
    if len(text) > LONGEST_CACHED_TEXT:
        return list(_scan(text))
    # The same titles, values and policy sentences are read again on every turn.
    return list(_cached_scan(text))


def _scan(text: str) -> list[Figure]:
    all_figures: list[Figure] = []
    for finder in _FINDERS:
        if figures := list(finder(text)):
            all_figures += figures
            text = blank(text, ((figure.start, figure.end) for figure in figures))
    return sorted(all_figures, key=lambda figure: figure.start)


_cached_scan = lru_cache(maxsize=4096)(_scan)


def blank(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text with the spans blanked out and every offset as before."""
    characters = list(text)
    for start, end in spans:
        characters[start:end] = BLANK * (end - start)
    return "".join(characters)


def _emails(text: str) -> Iterator[Figure]:
    return (Figure(Kind.EMAIL, *match.span(), word=match[0].lower()) for match in _EMAIL.finditer(text))


def _links(text: str) -> Iterator[Figure]:
    for match in _LINK.finditer(text):
        link = match[0].rstrip(".,;:!?'’”")
        host, slash, path = re.sub(r"^(?:\w+://)?(?:www\.)?", "", link, flags=re.I).rstrip("/").partition("/")
        yield Figure(Kind.LINK, match.start(), match.start() + len(link), word=host.lower() + slash + path)


def _phones(text: str) -> Iterator[Figure]:
    for match in _PHONE.finditer(text):
        if not _RANGE_OR_AMOUNT.fullmatch(match[0]) or re.fullmatch(r"\d{3}-\d{4}(?<!00)", match[0]):
            yield Figure(Kind.PHONE, *match.span(), word=re.sub(r"\D", "", match[0]))


def _codes(text: str) -> Iterator[Figure]:
    for match in _MIXED_TOKEN.finditer(text):
        if not _SIGNED_AMOUNT.fullmatch(match[0]) and any(map(str.isdigit, match[0])):
            yield Figure(Kind.CODE, *match.span(), word=re.sub(r"[-_]", "", match[0]).lower())


def _figures_in_words(text: str) -> Iterator[Figure]:
    """Finds figures that have no number, such as "half price", "free" and "lifetime"."""
    for match in _FRACTION.finditer(text):
        yield Figure(Kind.PERCENT, *match.span(), (Decimal(_FRACTIONS.get(match[1].lower(), 0)),), frozenset("%"))
    yield from (Figure(Kind.FREE, *match.span()) for match in _FREE.finditer(text))
    for match in _UNLIMITED.finditer(text):
        yield Figure(Kind.UNLIMITED, *match.span(), word="unlimited" if match[1] else "lifetime")


_FINDERS: list[Callable[[str], Iterable[Figure]]] = [
    _emails,
    _links,
    *(partial(dates.find_dates, spelling) for spelling in dates.SPELLINGS),
    dates.find_times,
    dates.find_weekdays,
    dates.find_relative_days,
    _phones,
    _codes,
    _figures_in_words,
    amounts.find_amounts,
    amounts.find_article_durations,
]
