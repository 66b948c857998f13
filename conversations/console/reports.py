"""Computes the reports' numbers. A conversation counts on the day it began, a turn on the day it was asked."""

import statistics
from datetime import date, datetime, time, timedelta
from typing import Any

from django.db.models import Avg, Count, Q, QuerySet, Sum

from catalog.models import Entry
from conversations.models import Conversation, Turn
from desk.models import DeskSettings

LATEST_TIMED = 5000
MOST_ASKED = 8
_SUMMED = "conversations solved handed_over left turns prompt_tokens reply_tokens".split()
_REAL = Conversation.objects.filter(is_sample=False)


def report_on(days: int, desk: DeskSettings) -> dict[str, Any]:
    first = desk.today() - timedelta(days=days - 1)
    # Sample turns are excluded by id, since a join would read the rows, which hold the traces.
    samples = Turn.objects.filter(conversation__in=Conversation.objects.filter(is_sample=True))
    real_turns = Turn.objects.exclude(pk__in=list(samples.values_list("pk", flat=True)))
    daily = [_day(first + timedelta(days=number), desk, real_turns) for number in range(days)]
    since = datetime.combine(first, time(), desk.zone)
    totals = {name: sum(day[name] for day in daily) for name in _SUMMED}
    rated = _REAL.filter(created_at__gte=since, rating__isnull=False)
    ratings = dict(rated.values_list("rating").annotate(Count("rating")))
    answered = _REAL.filter(handed_over_at__gte=since, first_reply_seconds__isnull=False)
    turns = real_turns.filter(created_at__gte=since)
    timed = turns.filter(milliseconds__isnull=False).order_by("-created_at")[:LATEST_TIMED]
    rejections = turns.exclude(rejected_for="").values_list("rejected_for").annotate(n=Count("*")).order_by("-n")
    rating_count = sum(ratings.values())
    total_stars = sum(stars * count for stars, count in ratings.items())
    return totals | {
        "daily": daily,
        "cost": desk.cost_of(totals["prompt_tokens"], totals["reply_tokens"]),
        "a_turn": _mean_turn(turns, desk),
        "ratings": [(f"{stars} ★", ratings.get(stars, 0)) for stars in range(5, 0, -1)] if ratings else [],
        "rating_count": rating_count,
        "mean_rating": total_stars / rating_count if ratings else None,
        "first_reply": _median_and_p95(list(answered.values_list("first_reply_seconds", flat=True))),
        "latency": _median_and_p95(list(timed.values_list("milliseconds", flat=True))),
        "rejections": list(rejections),
        "most_asked": _most_asked(turns),
    }


def _day(day: date, desk: DeskSettings, turns: QuerySet[Turn]) -> dict[str, Any]:
    start = datetime.combine(day, time(), desk.zone)
    end = datetime.combine(day + timedelta(days=1), time(), desk.zone)
    row = _REAL.filter(created_at__gte=start, created_at__lt=end, last_seq__gt=0).aggregate(
        conversations=Count("*"),
        handed_over=Count("handed_over_at"),
        solved=Count("last_seq", filter=Q(handed_over_at=None, is_satisfied=True)),
    )
    row |= turns.filter(created_at__gte=start, created_at__lt=end).aggregate(
        turns=Count("milliseconds"),
        prompt_tokens=Sum("prompt_tokens", default=0),
        reply_tokens=Sum("reply_tokens", default=0),
        mean=Avg("milliseconds", default=0),
    )
    wait = 0
    if row["conversations"]:
        handed_over = _REAL.filter(handed_over_at__gte=start, handed_over_at__lt=end)
        wait = handed_over.aggregate(seconds=Avg("first_reply_seconds", default=0))["seconds"]
    left = row["conversations"] - row["solved"] - row["handed_over"]
    return row | {
        "day": day,
        "left": left,
        "milliseconds": round(row["mean"]),
        "first_reply_minutes": round(wait / 60, 1),
    }


def _mean_turn(turns: Any, desk: DeskSettings) -> dict[str, Any] | None:
    """Returns the means of the answered turns that called the model, and how many of their drafts were sent."""
    row = turns.filter(model_calls__gt=0, milliseconds__isnull=False).aggregate(
        calls=Avg("model_calls"),
        prompt=Avg("prompt_tokens"),
        reply=Avg("reply_tokens"),
        drafted=Count("draft_was_sent"),
        sent=Count("draft_was_sent", filter=Q(draft_was_sent=True)),
    )
    if row["calls"] is None:
        return None
    prompt_tokens = round(row["prompt"])
    reply_tokens = round(row["reply"])
    return row | {"tokens": prompt_tokens + reply_tokens, "cost": desk.cost_of(prompt_tokens, reply_tokens)}


def _median_and_p95(values: list[Any]) -> dict[str, float] | None:
    if not values:
        return None
    return {"median": statistics.median(values), "p95": sorted(values)[(len(values) * 95 - 1) // 100]}


def _most_asked(turns: Any) -> list[tuple[str, int]]:
    counts = turns.exclude(subject=None).values_list("subject").annotate(n=Count("*")).order_by("-n")[:MOST_ASKED]
    titles = dict(Entry.objects.filter(pk__in=[entry for entry, _ in counts]).values_list("id", "title"))
    return [(titles.get(entry, "A deleted item"), count) for entry, count in counts]
