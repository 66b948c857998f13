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
BATCH = 25  # Notices in one update.
SECONDS = 90  # For all the requests of one poll or one batch.
MANY = 500  # With more notices than this, a whole read is quicker.


def note(shop: Shop, subjects: Iterable[str]) -> None:
    """Notes that these subjects must be read again. Each has one notice, however often it comes."""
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
    now = timezone.now()
    row = Feed.objects.filter(pk=shop.pk)
    is_poll_due = not shop.next_poll_at or row.filter(is_due("next_poll_at", POLL_EVERY)).exists()
    try:
        if is_poll_due:
            _poll(shop)
        _refresh(shop)
    except (BadValue, ImportRefused) as error:
        row.update(update_problem=str(error), next_poll_at=timezone.now() + POLL_EVERY)
    else:
        if is_poll_due:
            row.update(update_problem="", polled_at=now, next_poll_at=timezone.now() + POLL_EVERY)
        # The shop is back. A whole read finds out at once whether the rest works again too.
        if is_poll_due and shop.update_problem and (shop.is_failing or shop.order_problem):
            row.update(next_read_at=now)


def _poll(shop: Shop) -> None:
    assert shop.polled_at
    with api_of(shop, SECONDS) as api:
        changed = api.changed_since(min(shop.polled_at, timezone.now()) - OVERLAP)
    note(shop, changed)


def _refresh(shop: Shop) -> None:
    """Reads the products of the shop's oldest notices again, and applies them."""
    started = timezone.now()
    if not shop.is_failing:
        excess_notice = shop.notices.order_by("-received_at")[MANY : MANY + 1].first()
        if excess_notice:
            _hasten_whole_read(shop, excess_notice.received_at)  # A whole read clears the notices.
            return
    notices = list(shop.notices.order_by("received_at")[:BATCH])
    if not notices:
        return
    with api_of(shop, SECONDS) as api:
        products = api.products([notice.subject for notice in notices])
    comparison = Comparison(shop, shop.options, is_attended=False)
    reading = runs.checked(comparison.of_some(products))
    gone_ids = [id_ for id_, product in products.items() if not (product and product.is_published)]
    # Counted from the last whole read, so that small steps do not get round the guard. A whole read then decides.
    remaining_count = shop.products.exclude(key="").exclude(remote_id__in=gone_ids).count()
    is_suspect = bool(gone_ids) and 2 * remaining_count < shop.validators.get("items", 0)
    if is_suspect:
        reading.absent.clear()
    runs.import_now(reading, "an update", shop=shop)
    comparison.remember(refreshed_at=started)
    for notice in notices:  # One that came again meanwhile stays.
        shop.notices.filter(pk=notice.pk, received_at=notice.received_at).delete()
    if is_suspect or comparison.has_a_key_clash:
        _hasten_whole_read(shop, started)


def _hasten_whole_read(shop: Shop, since: datetime) -> None:
    """Brings the next whole read forward, unless one has begun since then."""
    now = timezone.now()
    interval = timedelta(minutes=shop.minutes)
    Feed.objects.filter(pk=shop.pk, next_read_at__gt=now, next_read_at__lt=since + interval).update(next_read_at=now)
