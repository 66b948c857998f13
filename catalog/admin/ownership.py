"""Which parts of an entry a connected shop supplies. An edit to those would be undone by the next read."""

from catalog.models import Entry, Feed, ShopProduct
from catalog.models.sources import FEED_SOURCE
from catalog.records import ITEM

_ITEM_FIELDS = ("key", "title", "body", "category", "keywords", "url", "image", "unlisted")
_TEXT_FIELDS = ("key", "title", "body", "url", "starts", "ends")


def feed_of(entry: Entry) -> Feed | None:
    """The feed or shop that keeps the entry up to date, unless it is paused."""
    if not entry.source.startswith(FEED_SOURCE):
        return None
    feed_id = entry.source.removeprefix(FEED_SOURCE)
    if not feed_id.isdecimal():
        return None
    return Feed.objects.filter(pk=feed_id, enabled=True).first()


def connected_shop(entry: Entry) -> Feed | None:
    feed = feed_of(entry)
    return feed if feed and feed.platform else None


def fields_from_shop(entry: Entry) -> tuple[str, ...]:
    if not connected_shop(entry):
        return ()
    return _ITEM_FIELDS if entry.kind == ITEM else _TEXT_FIELDS


def attributes_from_shop(item: Entry) -> list[str]:
    shop = connected_shop(item)
    if not shop:
        return []
    product = ShopProduct.objects.filter(shop_id=shop.pk, key=item.key).first()
    return product.attributes if product else []
