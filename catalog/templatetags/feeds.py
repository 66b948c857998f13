from typing import Any

from django import template
from django.urls import reverse

from catalog.models import Feed

register = template.Library()


@register.inclusion_tag("staff/failing_feeds.html")
def failing_feeds(user: Any) -> dict[str, Any]:
    """A failing or overdue feed means stale prices, so everyone who is signed in is told."""
    feeds = Feed.objects.all() if user.is_authenticated else []
    return {"warnings": [(feed.warning, _page_of(feed, user)) for feed in feeds if feed.warning]}


def _page_of(feed: Feed, user: Any) -> str:
    may_mend = user.is_staff and user.has_perm(f"catalog.change_{feed.kind}")
    return reverse(f"admin:catalog_{feed.kind}_change", args=[feed.pk]) if may_mend else ""
