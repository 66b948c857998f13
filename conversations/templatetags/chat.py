import json
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django import template
from django.utils import timezone
from django.utils.translation import pgettext_lazy

from conversations.attachments import cleaning, limits, store
from conversations.chat.markdown import render_markdown
from conversations.chat.source_cards import as_shown

_NOTE_CATEGORIES = {
    "name": pgettext_lazy("kind of note", "Name"),
    "language": pgettext_lazy("kind of note", "Language"),
    "contact": pgettext_lazy("kind of note", "Contact preference"),
    "interest": pgettext_lazy("kind of note", "Interest"),
    "other": pgettext_lazy("kind of note", "Other"),
}

register = template.Library()
register.filter("markdown", render_markdown)
register.filter("as_shown", as_shown)
register.filter("note_category", lambda category: _NOTE_CATEGORIES[category])
# In a template, `lines.items` would find a SKU called "items" first.
register.filter("pairs", lambda mapping: list(mapping.items()))
register.filter("as_json", lambda value: json.dumps(value))


@register.simple_tag
def upload_limits() -> dict[str, object]:
    """The numbers are text, so that no language puts separators in them."""
    numbers = {"bytes": str(limits.MAX_IMAGE_MB * limits.MB), "count": str(limits.MAX_IN_A_MESSAGE)}
    return {**numbers, "too_large": cleaning.TOO_LARGE, "too_many": store.TOO_MANY}


@register.filter
def unmarked(preview: str) -> str:
    """The start of a reply, without its Markdown."""
    return re.sub(r"\\(.)|\*\*|(?:^| )> |\|[-| ]*", lambda mark: mark[1] or " " * (mark[0] != "**"), preview)


@register.filter
def age(moment: datetime) -> str:
    seconds = (timezone.now() - moment).total_seconds()
    units = (("d", 86400), ("h", 3600), ("min", 60))
    return next((f"{seconds // length:.0f} {name}" for name, length in units if seconds >= length), "<1 min")


@register.filter
def duration(seconds: float) -> str:
    return (
        f"{seconds:.0f} s"
        if seconds < 90
        else f"{seconds / 60:.0f} min"
        if seconds < 5400
        else f"{seconds / 3600:.1f} h"
    )


@register.filter
def split_at_violations(draft: str, violations: Sequence[dict[str, Any]]) -> list[tuple[str, bool]]:
    """The draft in pieces, each with whether it offends."""
    pieces, place = [], 0
    for start, end in sorted((violation["start"], violation["end"]) for violation in violations):
        if end > place:
            pieces += [(draft[place : max(place, start)], False), (draft[max(place, start) : end], True)]
            place = end
    return [*pieces, (draft[place:], False)]
