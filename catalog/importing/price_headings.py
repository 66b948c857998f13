"""What the words round a price say of it: its currency, its unit, and a note such as "per month" or "excl. VAT"."""

import re
from dataclasses import dataclass
from functools import lru_cache

from catalog.figures import Kind, currencies, find_figures
from catalog.importing.headings import PERIODS, PRICE_HEADINGS, UNITS, column_name, has_word, pattern_of
from catalog.importing.tables import Table

LONGEST_NOTE = 120
_UNIT = pattern_of(UNITS).replace("_", " ")
_PERIOD = pattern_of(["{period}", "mo", "yr"])
_CONDITION = pattern_of(["{condition}", *PERIODS, f"an? {_PERIOD}"]).replace(")_", ") ")
_NOTE = re.compile(rf"(?:(?<![^\W\d]){_CONDITION}\b.*|\+.*|/ ?\d*[^\W\d]\D*)$", re.I)
_UNIT_IN_A_TITLE = re.compile(rf"(?:\bin (?:\S+ )?|\(\W*)'?({_UNIT})(?!\w|\.\w)", re.I)
_CURRENCY_IN_A_TITLE = re.compile(r"(?:\bin |\(|\bcurrency\W+)([^\s(),.;:]+)", re.I)
_CLAUSE_END = re.compile(r"(?<=[^\W\d]{5})\. |(?<=%)\. |[;|\n]| [-–—] ")


@dataclass(frozen=True)
class PriceHeading:
    base: str = ""  # The heading without the rest: "price" for "Price per night (EUR)".
    currency: str = ""
    power: int = 0  # Of ten, by which each amount is multiplied: -2 for pence.
    note: str = ""


@lru_cache(maxsize=1024)
def read_price_heading(heading: str) -> PriceHeading:
    words = re.findall(r"[^\s_()\[\],]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", heading[:200]))
    period = PERIODS.get(words[0].lower(), "") if len(words) > 1 else ""
    kept: list[str] = []
    if period:
        words = words[1:]
    currency = ""
    power = 0
    for word in words:
        # "Price per pound" names no currency.
        is_qualifier = kept[-1].lower() != "per" if kept else not word.isalpha()
        unit = _unit(word) if is_qualifier else None
        if unit:
            power, unit_currency = unit
            currency = unit_currency or currency
        elif is_qualifier and _is_a_currency(word):
            currency = word
        else:
            kept.append(word)
    text, note = split_note(" ".join(word for word in kept if word.lower() != "in"), start=1)
    return PriceHeading(column_name(text), currency, power, " ".join(filter(None, [period, note])))


def split_note(text: str, start: int = 0) -> tuple[str, str]:
    """Splits a text into what comes before its note, and the note: "$10/month" gives "$10" and "per month"."""
    match = _NOTE.search(text, start)
    if not match or len(match[0]) > LONGEST_NOTE:
        return text, ""
    note = match[0]
    if "(" not in note:
        note = note.replace(")", "")
    note = re.sub(r"^/ ?", "per ", note).strip()
    first_word = note.split()[0]
    is_abbreviation = has_word(first_word, "tax") and len(first_word) < 5
    if not is_abbreviation:
        note = first_word.lower() + note[len(first_word) :]
    if note in PERIODS:
        note = PERIODS[note]
    elif note == "+":
        note = "and up"
    return text[: match.start()].strip(" (,"), note


def rank_of(heading: str) -> str:
    """Which of the lists under [prices] has this heading, or ""."""
    base = read_price_heading(heading).base
    for rank, pattern in PRICE_HEADINGS.items():
        if pattern.fullmatch(base):
            return rank
    return ""


def price_heading_of(table: Table, column: str) -> PriceHeading:
    """Returns what a column's heading says of its prices, filled in from the titles and notes round the table."""
    heading = read_price_heading(table.heading(column))
    lines = [" ".join(dict.fromkeys(filter(None, row))) for row in table.titles] + table.notes
    clauses = [clause.strip(" .*") for line in lines for clause in _CLAUSE_END.split(line[:1000])]
    on_prices = [clause for clause in clauses if _is_on_prices(clause) or "currency" in clause.lower()]
    units: set[tuple[int, str]] = set()
    title_currencies: set[str] = set()
    for clause in on_prices:
        for word in _UNIT_IN_A_TITLE.findall(clause):
            if unit := _unit(word):
                units.add(unit)
        title_currencies.update(word for word in _CURRENCY_IN_A_TITLE.findall(clause) if _is_a_currency(word))
    power, unit_currency = units.pop() if len(units) == 1 else (0, "")
    title_currency = title_currencies.pop() if len(title_currencies) == 1 else ""
    # The shop's own words are repeated, so that "not" or a rate cannot be lost.
    conditions = [clause for clause in dict.fromkeys(clauses) if _is_a_condition(clause, heading.note)]
    notes = [f"({re.sub('[()]', '', clause)})" for clause in conditions[:2]]
    return PriceHeading(
        base=heading.base,
        currency=heading.currency or unit_currency or title_currency,
        power=heading.power or power,
        note=" ".join(filter(None, [heading.note, *notes])),
    )


def _is_on_prices(text: str) -> bool:
    return has_word(text, "money") or has_word(text, "price")


def speaks_of_tax(text: str) -> bool:
    return has_word(text, "tax") and (has_word(text, "inclusion") or "+" in text)


def _is_a_condition(clause: str, heading_note: str) -> bool:
    """Whether a clause of a title or a note holds for every price, as "Prices exclude VAT" does."""
    is_on_tax = speaks_of_tax(clause) and not has_word(heading_note, "tax")
    is_on_units = _is_on_prices(clause) and "per" in clause.lower().split()
    # One with an amount in it is about something else, such as delivery.
    is_general = not has_word(clause, "trade") and all(figure.kind is not Kind.MONEY for figure in find_figures(clause))
    return (is_on_tax or is_on_units) and len(clause) <= LONGEST_NOTE and is_general


def _unit(word: str) -> tuple[int, str] | None:
    """Returns the power of ten and the currency of a unit such as "pence", or None for any other word."""
    word = word.lower().strip("'’.").replace(" ", "_")
    for pattern, (power, currency) in UNITS.items():
        if re.fullmatch(pattern, word):
            return power, currency
    return None


def _is_a_currency(word: str) -> bool:
    """Whether a word names a currency. "ALL" and "cup" do not: they are codes too, but more often words."""
    return bool(currencies.currencies_of(word) and re.fullmatch(currencies.AFTER, word.rstrip("."), re.I))
