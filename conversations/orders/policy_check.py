"""Finds where the written policy and the refund rules disagree."""

import re

from django.db.models import Q

from catalog.figures import Kind, find_figures
from catalog.models import Entry
from catalog.records import ITEM
from catalog.text.words import sentences
from desk.models import DeskSettings

TEXTS_READ = 50
_ABOUT_REFUNDS = re.compile(r"\b(?:refund|return|money.back)", re.I)
# How long the money takes to arrive is not the window.
_ABOUT_PAYING_OUT = re.compile(
    r"(?:working|business) days|\b(?:process|reach|credited|issued|appear|takes?\b"
    r"|of (?:us )?receiving (?:them|it|your))",
    re.I,
)


def disagreements(desk: DeskSettings) -> list[str]:
    if desk.refund_window_days is None and not desk.auto_approval_limit:
        return []  # A supervisor decides every request.
    rule = find_figures(f"{desk.refund_window_days} days")
    mentions = Q(body__icontains="refund") | Q(body__icontains="return") | Q(body__icontains="money back")
    found = []
    for title, body in (
        Entry.objects.filter(mentions, active=True, about=None)
        .exclude(kind=ITEM)
        .values_list("title", "body")[:TEXTS_READ]
    ):
        clauses = (
            clause
            for each in sentences(body)
            if _ABOUT_REFUNDS.search(each)
            for clause in re.split(r";|,? and (?=we|the|you)", each)
        )
        periods = [
            (figure, clause[figure.start : figure.end])
            for clause in clauses
            for figure in find_figures(clause)
            if figure.kind is Kind.DURATION and not _ABOUT_PAYING_OUT.search(clause)
        ]
        if periods and not any(own.is_stated_by(figure) for own in rule for figure, _ in periods):
            ours = f"allow {desk.refund_window_days} days" if rule else "set no time limit"
            found.append(f"The refund rules {ours}, but “{title}” says {periods[0][1]}.")
    return found
