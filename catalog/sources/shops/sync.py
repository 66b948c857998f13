"""Reads a whole shop and applies it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from math import ceil
from typing import Any

from django.db import transaction
from django.db.models import Count
from django.urls import reverse
from django.utils import timezone
from pydantic.dataclasses import dataclass

from catalog.importing import advice, runs
from catalog.importing.diff import ImportPlan
from catalog.importing.preview import describe
from catalog.importing.schema import BadValue, Doubt
from catalog.models import Feed, Shop, Variant
from catalog.sources.connectors.base import Denied, Hints
from catalog.sources.connectors.shop_data import Contents
from catalog.sources.feeds import guards
from catalog.sources.feeds.sync import record, warnings_in
from catalog.sources.shops.comparison import Comparison
from catalog.sources.shops.connections import api_of, connector_of, has_an_api
from desk import address, clock
from desk.db import locks

READ_SECONDS = 1500  # Less than the server allows a sync.
SET_UP_SECONDS = 60
DOUBT_SECONDS = 3600  # A product or page that stays lost for this long is gone, and must not hold up the rest.
MAX_EXAMPLES = 5
RETRY_AFTER = timedelta(minutes=15)
KEPT_OPTIONS = ("currency", "publish", "pages")


class Busy(BadValue):
    pass


@dataclass
class Snapshot:
    contents: Contents
    read_at: datetime  # When the read began.
    seconds: float
    left_out: list[str]  # Pages that it may not have fetched.


@contextmanager
def locked(shop: Shop, wait_seconds: float = READ_SECONDS) -> Iterator[None]:
    """Holds the shop's lock, so that an older read is never applied over a newer one. Raises `Busy` if it is taken."""
    try:
        with locks.exclusive(f"shop-{shop.pk}", wait_seconds):
            yield
    except locks.Taken:
        raise Busy("Another read of this shop is being applied. Try again when it has finished.") from None


def read_shop(shop: Shop, chosen: dict[str, Any], trusts_changes: bool) -> Snapshot:
    pages = chosen.get("pages", {})
    started = timezone.now()
    hints = Hints(
        currency=chosen.get("currency", ""),
        usual_currency=_usual_currency(shop),
        pages=pages,
        found=shop.validators.get("found", ""),
        product_ids=frozenset(shop.products.exclude(key="").values_list("remote_id", flat=True) if shop.pk else ()),
        page_urls=frozenset(shop.validators.get("pages", ())),
        trusts_changes=trusts_changes,
    )
    with connector_of(shop, READ_SECONDS) as connector:
        contents = connector.read(hints)
    left_out = [path for path, is_read in pages.items() if not is_read]
    return Snapshot(contents, started, (timezone.now() - started).total_seconds(), left_out)


def _usual_currency(shop: Shop) -> str:
    """Returns the currency of most of the shop's stored variants, or "" if none has one."""
    currencies = Variant.objects.filter(source=shop.source, active=True).exclude(currency="").values_list("currency")
    commonest = currencies.annotate(count=Count("id")).order_by("-count", "currency").first()
    return commonest[0] if commonest else ""


def is_outdated(shop: Shop, snapshot: Snapshot) -> bool:
    """Whether a whole read that began later has been applied."""
    latest = Shop.objects.filter(pk=shop.pk).values_list("validators", flat=True).first() or {}
    return snapshot.read_at.timestamp() < latest.get("read_at", 0) <= (timezone.now() + clock.SLACK).timestamp()


def sync_shop(shop: Shop, force: bool = False) -> None:
    """Reads the shop and applies it, with no preview. A failure changes nothing but the shop's own result."""
    with advice.given_for(advice.SHOP):
        record(shop, partial(_sync, shop, force))
    if shop.is_failing:
        soon = timezone.now() + RETRY_AFTER
        Feed.objects.filter(pk=shop.pk, next_read_at__gt=soon).update(next_read_at=soon)
    else:
        set_up(shop)


def _note_applied(shop: Shop, snapshot: Snapshot, comparison: Comparison) -> None:
    """Stores what later reads need to know of one that was applied. Call it under the shop's lock."""
    comparison.remember()
    pages = sorted(page["url"] for page in comparison.reading.pages.values() if page["is_read"])
    shop.validators = {
        "found": snapshot.contents.found,
        "pages": pages,
        "read_at": snapshot.read_at.timestamp(),
        "items": shop.products.exclude(key="").count(),
    }
    shop.notices.filter(received_at__lt=snapshot.read_at).delete()
    Feed.objects.filter(pk=shop.pk).update(
        validators=shop.validators, polled_at=snapshot.read_at if has_an_api(shop) else None, update_problem=""
    )


def turn_on(
    shop: Shop, chosen: dict[str, Any], snapshot: Snapshot, comparison: Comparison, counts: dict[str, int]
) -> None:
    """Hands the shop over to the schedule, after an import that the owner has seen or asked for."""
    _note_applied(shop, snapshot, comparison)
    now = timezone.now()
    # A slow site is not to be read for more than a tenth of the time.
    minutes = shop.minutes if shop.last_success_at else max(shop.minutes, ceil(snapshot.seconds / 6))
    with transaction.atomic():
        Feed.objects.filter(pk=shop.pk).update(
            enabled=True,
            options={name: chosen[name] for name in KEPT_OPTIONS if chosen.get(name)},
            minutes=minutes,
            next_read_at=max(now, snapshot.read_at + timedelta(minutes=minutes)),
            last_read_at=now,
            last_success_at=now,
            last_result=f"{describe(counts)}.{warnings_in(comparison.reading)}",
            is_failing=False,
            last_ending={},
        )
        shop.refresh_from_db()
        keep_orders_to(shop)


def keep_orders_to(shop: Shop) -> None:
    """Turns orders off for all other shops if this one looks them up, as numbers are unique only within a shop."""
    if shop.last_success_at and shop.looks_up_orders:
        Shop.objects.exclude(pk=shop.pk).update(looks_up_orders=False, moves_money=False)


def set_up(shop: Shop, is_new: bool = False) -> None:
    """Subscribes to the shop's webhooks, and tries its orders. Neither is needed for the catalogue."""
    if not has_an_api(shop):
        return
    shop.webhook_problem = ""
    shop.order_problem = ""
    try:
        public_url = address.public_url()
        if not public_url:
            raise BadValue("The shop can send them once the desk has an address, under Address.")
        with api_of(shop, SET_UP_SECONDS) as api:
            api.subscribe(public_url + reverse("shop_webhook", args=[shop.pk]))
    except BadValue as error:
        shop.webhook_problem = str(error)
    try:
        if shop.looks_up_orders:
            with api_of(shop, SET_UP_SECONDS) as api:
                api.try_orders()
    except BadValue as error:
        shop.order_problem = str(error)
        # Keys that were made for the catalogue alone must not stand in the way of imported orders.
        if is_new and isinstance(error, Denied):
            shop.looks_up_orders = False
            shop.moves_money = False
            Feed.objects.filter(pk=shop.pk).update(looks_up_orders=False, moves_money=False)
    Feed.objects.filter(pk=shop.pk).update(webhook_problem=shop.webhook_problem, order_problem=shop.order_problem)


def _sync(shop: Shop, force: bool) -> str:
    if not shop.last_success_at:
        raise BadValue("It has not been connected yet. Apply its preview first.")
    now = timezone.now().timestamp()
    doubted_since = shop.last_ending.get("doubted_since", now)
    try:
        snapshot = read_shop(shop, shop.options, trusts_changes=force or now - doubted_since > DOUBT_SECONDS)
    except Doubt:
        shop.last_ending = {"doubted_since": doubted_since}
        raise
    with locked(shop):
        settings = {name: getattr(shop, name) for name in ("pk", "location", "platform", "options", "enabled")}
        if is_outdated(shop, snapshot) or not Shop.objects.filter(**settings).exists():
            return "It was changed or read again meanwhile, so this read was not applied."
        comparison = Comparison(shop, shop.options, is_attended=False)
        reading = runs.checked(comparison.of_the_whole(snapshot.contents, snapshot.read_at))
        if not force:
            guards.refuse_other_pages(shop, reading)
        summary = runs.import_now(reading, "the schedule", approve=partial(_approve, force), shop=shop)
        _note_applied(shop, snapshot, comparison)
    shop.last_ending = {}
    withdrawn_titles = ", ".join(f"“{row['title']}”" for row in summary["rows"]["withdrawn"][:MAX_EXAMPLES])
    result = describe(summary["counts"])
    if withdrawn_titles:
        result += f" ({withdrawn_titles})"
    return f"{result}.{warnings_in(reading)}"


def _approve(force: bool, plan: ImportPlan) -> bool:
    if not force:
        _refuse_another_currency(plan)
    return guards.unless_most_is_withdrawn(force)(plan)


def _refuse_another_currency(plan: ImportPlan) -> None:
    """Raises if a price changes its currency. A site may begin to price by the country that it sees the server in."""
    for change in plan.changes:
        for key, variant in change.before["variants"].items():
            old_currency = variant["currency"]
            if old_currency == "":
                continue
            new_currency = change.after["variants"][key]["currency"]
            if new_currency != old_currency:
                raise Doubt(f"“{change.after['title']}” used to be in {old_currency}, and is now in {new_currency}.")
