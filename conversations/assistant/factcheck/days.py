"""Checks the days that a draft gives indirectly: "tomorrow", a weekday beside a date, today's own date."""

import re
from datetime import date, timedelta

from catalog.text.figures import Kind, find_figures
from conversations.assistant.factcheck.claims import Claim
from conversations.assistant.factcheck.verdict import Mark, Violation

_HAPPENS = re.compile(
    r"\b(?:start|begin|end|ship|deliver|arriv|dispatch|expir|open|clos|only|until|held|sent|refund)", re.I
)
_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1, "day after tomorrow": 2}


def only_says_today(claim: Claim) -> bool:
    """As in "it costs ₹5 today" or "as of today, 3 May". Nothing is said to happen on that day."""
    if claim.figure.kind is Kind.RELATIVE_DAY:
        return claim.figure.word in ("today", "tonight") and not _HAPPENS.search(claim.before + claim.after)
    today, before = claim.grounds.today, claim.draft.text[claim.statement.start : claim.figure.start]
    if not re.search(r"\btoday\b|\bas of\b", before, re.I) or _HAPPENS.search(before):
        return False
    return any(claim.figure.is_stated_by(fact) for fact in find_figures(f"{today:%A} {today}"))


def relative_day(claim: Claim) -> Mark | None:
    for fact in (fact for owner in claim.owners for fact in claim.best_facts(Kind.DATE, owner)):
        days = filter(None, (parts.as_date() for parts in fact.figure.dates))
        if any(_is_within(day, claim.figure.word, claim.grounds.today) for day in days):
            return claim.marked(fact)
    return None


def _is_within(day: date, word: str, today: date) -> bool:
    weeks = (day - timedelta(day.weekday()) - (today - timedelta(today.weekday()))).days // 7
    years = day.year - today.year
    ahead = {"week": weeks, "weekend": weeks if day.weekday() > 4 else -1, "year": years}
    ahead["month"] = 12 * years + day.month - today.month
    which, _, unit = word.partition(" ")
    return ahead[unit] == (which == "next") if unit in ahead else (day - today).days == _DAYS_AHEAD.get(word)


def weekday_of_date(claim: Claim) -> Mark | Violation | None:
    """In "Friday, 10 April" the weekday is that date's, whatever else happens on Fridays."""
    figure = claim.figure
    dates = (other for other in claim.statement.figures if other.kind is Kind.DATE)
    beside = next((d for d in dates if 0 <= d.start - figure.end <= 6 or 0 <= figure.start - d.end <= 2), None)
    for fact in claim.all_facts if beside else ():
        if beside and beside.is_stated_by(fact.figure) and (day := fact.figure.dates[0].as_date()):
            wrong = Violation(figure.kind, figure.start, figure.end, f"{fact.says}, which is a {day:%A}.")
            return claim.marked(fact) if day.weekday() in figure.numbers else wrong
    return None
