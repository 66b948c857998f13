"""Reads single products again: those that a webhook named, and those that polling finds changed."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from catalog.importing import advice, runs
from catalog.importing.schema import BadValue, ImportRefused
from catalog.models import Feed, Shop, ShopNotice
from catalog.sources.shops import sync
from catalog.sources.shops.comparison import Comparison
from catalog.sources.shops.connections import api_of
from desk.clock import is_due

POLL_EVERY = timedelta(seconds=30)
OVERLAP = timedelta(minutes=1)  # The shop's clock may differ, and its search may lag.
BATCH, SECONDS = 25, 90
MANY = 500  # Past this, a whole read is quicker.


def note(shop: Shop, subjects: Iterable[str]) -> None:
    """A subject is noted once, however often it comes."""
    notices = [ShopNotice(shop=shop, subject=subject[:200], received_at=timezone.now()) for subject in subjects]
    ShopNotice.objects.bulk_create(
        notices, 500, update_conflicts=True, unique_fields=["shop", "subject"], update_fields=["received_at"]
    )


def update_shops() -> None:
    has_notices = Exists(ShopNotice.objects.filter(shop=OuterRef("pk"))) & Q(update_problem="")
    due = Shop.objects.filter(enabled=True, polled_at__isnull=False).filter(
        has_notices | Q(next_poll_at=None) | is_due("next_poll_at", POLL_EVERY)
    )
    for id_ in due.values_list("pk", flat=True):
        with suppress(sync.Busy), sync.locked(Shop(pk=id_), wait_seconds=0), advice.given_for(advice.SHOP):
            if shop := due.filter(pk=id_).first():  # Another process may have just seen to it.
                _update(shop)


def _update(shop: Shop) -> None:
    now, row = timezone.now(), Feed.objects.filter(pk=shop.pk)
    polls = not shop.next_poll_at or row.filter(is_due("next_poll_at", POLL_EVERY)).exists()
    try:
        if polls:
            _poll(shop)
        _refresh(shop)
    except (BadValue, ImportRefused) as error:
        row.update(update_problem=str(error), next_poll_at=timezone.now() + POLL_EVERY)
    else:
        if polls:
            row.update(update_problem="", polled_at=now, next_poll_at=timezone.now() + POLL_EVERY)
        # The shop is back. A whole read finds out at once whether the rest works again too.
        if polls and shop.update_problem and (shop.is_failing or shop.order_problem):
            row.update(next_read_at=now)


def _poll(shop: Shop) -> None:
    assert shop.polled_at
    with api_of(shop, SECONDS) as api:
        changed = api.changed_since(min(shop.polled_at, timezone.now()) - OVERLAP)
    note(shop, changed)


def _refresh(shop: Shop) -> None:
    started = timezone.now()
    if not shop.is_failing and (many := shop.notices.order_by("-received_at")[MANY : MANY + 1].first()):
        return _read_it_all(shop, many.received_at)  # Which clears them.
    if not (notices := list(shop.notices.order_by("received_at")[:BATCH])):
        return None
    with api_of(shop, SECONDS) as api:
        products = api.products([notice.subject for notice in notices])
    comparison = Comparison(shop, shop.options, is_attended=False)
    reading = runs.checked(comparison.of_some(products))
    gone = [id_ for id_, product in products.items() if not (product and product.is_published)]
    # Counted from the last whole read, so that small steps do not get round the guard. A whole read then decides.
    left = shop.products.exclude(key="").exclude(remote_id__in=gone).count()
    if is_suspect := bool(gone) and 2 * left < shop.validators.get("items", 0):
        reading.absent.clear()
    runs.import_now(reading, "an update", shop=shop)
    comparison.remember(refreshed_at=started)
    for notice in notices:  # One that came again meanwhile stays.
        shop.notices.filter(pk=notice.pk, received_at=notice.received_at).delete()
    return _read_it_all(shop, started) if is_suspect or comparison.has_a_key_clash else None


def _read_it_all(shop: Shop, since: datetime) -> None:
    """Brings the next whole read forward, unless one has begun since then."""
    now, interval = timezone.now(), timedelta(minutes=shop.minutes)
    Feed.objects.filter(pk=shop.pk, next_read_at__gt=now, next_read_at__lt=since + interval).update(next_read_at=now)
