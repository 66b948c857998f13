"""Lets scheduled work go on after the machine's clock has been set back."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

# The clocks of a cluster's machines may differ by this much.
SLACK = timedelta(minutes=1)


def is_due(field: str, longest_wait: timedelta) -> Q:
    """Matches the rows whose time has come, and those further ahead than `longest_wait`, which another clock set."""
    now = timezone.now()
    return Q(**{f"{field}__lte": now}) | Q(**{f"{field}__gt": now + longest_wait + SLACK})
