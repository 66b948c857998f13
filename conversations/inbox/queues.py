"""Selects the conversations of the inbox list by queue, search and filters."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db import connection
from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.expressions import RawSQL

from catalog.text.words import words
from conversations.chat.ratings import GOOD, POOR
from conversations.inbox.short_ids import with_short_id
from conversations.models import Attachment, Conversation, Message
from desk.models import DeskSettings

State = Conversation.State
MINE = "mine"
QUEUES = {"waiting": "Waiting", MINE: "Mine", "staff": "Team", "assistant": "Assistant", "closed": "Closed", "": "All"}
MAX_SEARCH_WORDS = 12
_RATINGS = {"good": Q(rating__gte=GOOD), "poor": Q(rating__lte=POOR), "any": Q(rating__gte=1)}
_FILTERS = ("since", "until", "rating", "tag", "rejected", "unanswered")
_MATCHING = {
    "sqlite": "SELECT rowid FROM message_search WHERE message_search MATCH %s",
    "postgresql": "SELECT id FROM conversations_message "
    "WHERE to_tsvector('english', text) @@ plainto_tsquery('english', %s)",
}


class Selection(forms.Form):
    id = forms.UUIDField(required=False)
    state = forms.CharField(required=False)
    q = forms.CharField(label="Search", required=False, max_length=200)
    since = forms.DateField(label="From", required=False)
    until = forms.DateField(label="To", required=False)
    rating = forms.ChoiceField(required=False, choices=[(name, name) for name in _RATINGS])
    tag = forms.CharField(required=False, max_length=40)
    rejected = forms.BooleanField(required=False)
    unanswered = forms.BooleanField(required=False)

    @property
    def queue(self) -> str:
        return self.data.get("state") if self.data.get("state") in QUEUES else ""  # type: ignore[return-value]

    @property
    def page(self) -> int:
        number = self.data.get("page", "")
        return max(int(number), 1) if number.isascii() and number.isdecimal() and len(number) < 6 else 1

    @property
    def filter_count(self) -> int:
        return sum(bool(self.data.get(name)) for name in _FILTERS)

    @property
    def problem(self) -> str:
        return " ".join(f"{self[name].label}: {errors[0]}" for name, errors in self.errors.items())

    def conversations(self, user: User) -> QuerySet[Conversation]:
        if not self.is_valid():
            return Conversation.objects.none()
        given = self.cleaned_data
        found = Conversation.objects.filter(_queue(self.queue, user), _period(given), last_seq__gt=0)
        conditions = {
            "pk": given["id"],
            "tags__name": given["tag"],
            "had_rejected_draft": given["rejected"],
            "had_unanswered": given["unanswered"],
        }
        found = found.filter(**{name: value for name, value in conditions.items() if value})
        if given["rating"]:
            found = found.filter(_RATINGS[given["rating"]], rating__isnull=False)
        if given["q"]:
            found = found.filter(_search(given["q"]))
        return found.order_by("waiting_since" if self.queue == State.WAITING else "-updated_at")


def counts(user: User) -> dict[str, int]:
    mine = Q(state=State.STAFF, assignee=user)
    return Conversation.objects.filter(state__in=[State.WAITING, State.STAFF]).aggregate(
        waiting=Count("pk", filter=Q(state=State.WAITING)),
        mine=Count("pk", filter=mine),
        unread=Sum("unread", filter=mine, default=0),
    )


def _queue(name: str, user: User) -> Q:
    return Q(state=State.STAFF, assignee=user) if name == MINE else Q(state=name) if name else Q()


def _period(given: dict[str, Any]) -> Q:
    """Conversations that were going on at some time in it."""
    if not (given["since"] or given["until"]):
        return Q()
    zone = DeskSettings.load().zone

    def midnight(day: date) -> datetime:
        return datetime.combine(min(max(day, date(1970, 1, 2)), date(9000, 1, 1)), time(), zone)

    since = Q(updated_at__gte=midnight(given["since"])) if given["since"] else Q()
    return since & (Q(created_at__lt=midnight(given["until"]) + timedelta(days=1)) if given["until"] else Q())


def _search(text: str) -> Q:
    """Matches conversations that have a message with all the words, or this file name, e-mail address or id."""
    terms = text.split()[:MAX_SEARCH_WORDS]
    if connection.vendor == "sqlite":  # In quotes, nothing is taken for FTS5's syntax.
        terms = ['"' + term.replace('"', '""') + '"' for term in terms if words(term)] or ['""']
    matching = Message.objects.filter(pk__in=RawSQL(_MATCHING[connection.vendor], [" ".join(terms)]))
    files = Attachment.objects.filter(name__icontains=text, message__isnull=False)
    found = Q(
        pk__in=matching.values("conversation_id").order_by().union(files.values("message__conversation_id").order_by())
    )
    found |= with_short_id(text)
    if "@" in text:
        return found | Conversation.with_address(text)
    # These read every row, so only what may be an id is looked for.
    return found | Q(identity__id__iexact=text) if len(terms) == 1 and not text.isalpha() else found
