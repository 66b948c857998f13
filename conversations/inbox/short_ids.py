"""Finds conversations by the short ids that staff pages show."""

import re
from uuid import UUID

from django.db.models import Q

_START_OF_AN_ID = re.compile("[0-9a-f]{8,32}")
_VISITOR = re.compile("(?:visitor )?([0-9a-f]{4})")


def id_range(text: str) -> tuple[UUID, UUID] | None:
    """Returns the lowest and highest id that start with the text, if it is 8 or more characters of an id."""
    start = text.strip().lower().replace("-", "")
    if not _START_OF_AN_ID.fullmatch(start):
        return None
    return UUID(start.ljust(32, "0")), UUID(start.ljust(32, "f"))


def with_short_id(text: str) -> Q:
    """Matches conversations by the start of their id, or by a label such as "Visitor 9cf8"."""
    if ids := id_range(text):
        return Q(pk__range=ids)
    visitor = _VISITOR.fullmatch(" ".join(text.lower().split()))
    return Q(owner__endswith=visitor[1]) if visitor else Q(pk__in=[])
