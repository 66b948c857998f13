"""Which parts of an entry a connected shop supplies. An edit to those would be undone by the next read."""

from catalog.models import Entry, Feed, ShopProduct
from catalog.models.sources import FEED_SOURCE
from catalog.records import ITEM

_OF_AN_ITEM = ("key", "title", "body", "category", "keywords", "url", "image", "unlisted")
_OF_A_TEXT = ("key", "title", "body", "url", "starts", "ends")


def feed_of(entry: Entry) -> Feed | None:
    """The feed or shop that keeps the entry up to date, unless it is paused."""
    if not entry.source.startswith(FEED_SOURCE):
        return None
    number = entry.source.removeprefix(FEED_SOURCE)
    return Feed.objects.filter(pk=number, enabled=True).first() if number.isdecimal() else None


def connected_shop(entry: Entry) -> Feed | None:
    feed = feed_of(entry)
    return feed if feed and feed.platform else None


def shops_fields(entry: Entry) -> tuple[str, ...]:
    if not connected_shop(entry):
        return ()
    return _OF_AN_ITEM if entry.kind == ITEM else _OF_A_TEXT


def shops_attributes(item: Entry) -> list[str]:
    shop = connected_shop(item)
    product = ShopProduct.objects.filter(shop_id=shop.pk, key=item.key).first() if shop else None
    return product.attributes if product else []
