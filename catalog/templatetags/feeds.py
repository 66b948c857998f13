from typing import Any

from django import template

from catalog.models import Feed

register = template.Library()


@register.inclusion_tag("staff/failing_feeds.html")
def failing_feeds(user: Any) -> dict[str, Any]:
    """A failing or overdue feed means stale prices, so everyone who is signed in is told."""
    enabled = Feed.objects.filter(enabled=True) if user.is_authenticated else []
    feeds = [feed for feed in enabled if feed.is_failing or feed.is_overdue]
    return {"feeds": feeds, "may_mend": user.is_staff and user.has_perm("catalog.change_feed")}
