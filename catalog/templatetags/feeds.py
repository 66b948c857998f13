from typing import Any

from django import template
from django.urls import reverse

from catalog.models import Feed

register = template.Library()


@register.inclusion_tag("staff/failing_feeds.html")
def failing_feeds(user: Any) -> dict[str, Any]:
    """A failing or overdue feed means stale prices, so everyone who is signed in is told."""
    enabled = Feed.objects.filter(enabled=True) if user.is_authenticated else []
    return {"feeds": [(feed, _page_of(feed, user)) for feed in enabled if feed.is_failing or feed.is_overdue]}


def _page_of(feed: Feed, user: Any) -> str:
    model = "shop" if feed.platform else "feed"
    may_mend = user.is_staff and user.has_perm(f"catalog.change_{model}")
    return reverse(f"admin:catalog_{model}_change", args=[feed.pk]) if may_mend else ""
