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
    currency, power = "", 0
    for word in words[bool(period) :]:
        # "Price per pound" names no currency.
        is_qualifier = kept[-1].lower() != "per" if kept else not word.isalpha()
        if is_qualifier and (unit := _unit(word)):
            power, currency = unit[0], unit[1] or currency
        elif is_qualifier and _is_a_currency(word):
            currency = word
        else:
            kept.append(word)
    text, note = split_note(" ".join(word for word in kept if word.lower() != "in"), start=1)
    return PriceHeading(column_name(text), currency, power, " ".join(filter(None, [period, note])))


def split_note(text: str, start: int = 0) -> tuple[str, str]:
    """ "$10" and "per month" from "$10/month"."""
    if not (found := _NOTE.search(text, start)) or len(found[0]) > LONGEST_NOTE:
        return text, ""
    note = re.sub(r"^/ ?", "per ", found[0].replace(")", "") if "(" not in found[0] else found[0]).strip()
    is_abbreviation = has_word(first := note.split()[0], "tax") and len(first) < 5
    note = note if is_abbreviation else first.lower() + note[len(first) :]
    return text[: found.start()].strip(" (,"), PERIODS.get(note, "and up" if note == "+" else note)


def rank_of(heading: str) -> str:
    """Which of the lists under [prices] has this heading, or ""."""
    base = read_price_heading(heading).base
    return next((rank for rank, pattern in PRICE_HEADINGS.items() if pattern.fullmatch(base)), "")


def price_heading_of(table: Table, column: str) -> PriceHeading:
    """Those of the column's heading, and then of the titles and notes round the table."""
    own = read_price_heading(table.heading(column))
    lines = [" ".join(dict.fromkeys(filter(None, row))) for row in table.titles] + table.notes
    clauses = [clause.strip(" .*") for line in lines for clause in _CLAUSE_END.split(line[:1000])]
    on_prices = [clause for clause in clauses if _is_on_prices(clause) or "currency" in clause.lower()]
    units = {unit for clause in on_prices for word in _UNIT_IN_A_TITLE.findall(clause) if (unit := _unit(word))}
    power, of_the_unit = units.pop() if len(units) == 1 else (0, "")
    named = {word for clause in on_prices for word in _CURRENCY_IN_A_TITLE.findall(clause) if _is_a_currency(word)}
    # The shop's own words are repeated, so that "not" or a rate cannot be lost.
    notes = [
        f"({re.sub('[()]', '', clause)})" for clause in dict.fromkeys(clauses) if _is_a_condition(clause, own.note)
    ]
    return PriceHeading(
        own.base,
        own.currency or of_the_unit or (named.pop() if len(named) == 1 else ""),
        own.power or power,
        " ".join(filter(None, [own.note, *notes[:2]])),
    )


def _is_on_prices(text: str) -> bool:
    return has_word(text, "money") or has_word(text, "price")


def speaks_of_tax(text: str) -> bool:
    return has_word(text, "tax") and (has_word(text, "inclusion") or "+" in text)


def _is_a_condition(clause: str, said: str) -> bool:
    is_on_tax = speaks_of_tax(clause) and not has_word(said, "tax")
    is_on_units = _is_on_prices(clause) and "per" in clause.lower().split()
    # One with an amount in it is about something else, such as delivery.
    is_general = not has_word(clause, "trade") and not any(each.kind is Kind.MONEY for each in find_figures(clause))
    return (is_on_tax or is_on_units) and len(clause) <= LONGEST_NOTE and is_general


def _unit(word: str) -> tuple[int, str] | None:
    word = word.lower().strip("'’.").replace(" ", "_")
    return next(((unit[0], unit[1]) for names, unit in UNITS.items() if re.fullmatch(names, word)), None)


def _is_a_currency(word: str) -> bool:
    """ "ALL" and "cup" are codes too, but more often words."""
    return bool(currencies.currencies_of(word) and re.fullmatch(currencies.AFTER, word.rstrip("."), re.I))
