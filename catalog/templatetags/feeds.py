from typing import Any

from django import template
from django.urls import reverse

from catalog.models import Feed

register = template.Library()


@register.inclusion_tag("staff/failing_feeds.html")
def failing_feeds(user: Any) -> dict[str, Any]:
    """Warns everyone who is signed in of failing or overdue feeds, as these mean stale prices."""
    feeds = Feed.objects.all() if user.is_authenticated else []
    return {"warnings": [(feed.warning, _page_of(feed, user)) for feed in feeds if feed.warning]}


def _page_of(feed: Feed, user: Any) -> str:
    """The address of the feed's admin page, or "" if the user may not change the feed."""
    if user.is_staff and user.has_perm(f"catalog.change_{feed.kind}"):
        return reverse(f"admin:catalog_{feed.kind}_change", args=[feed.pk])
    return ""
