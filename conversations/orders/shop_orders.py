"""The desk's copies of a connected shop's orders."""

import logging
from dataclasses import asdict
from datetime import date, datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from catalog.importing.schema import BadValue
from catalog.models import Feed, Shop
from catalog.sources.connectors.base import ApiConnector
from catalog.sources.connectors.shop_data import ShopOrder
from catalog.sources.shops.connections import api_of
from catalog.text.words import code_of
from conversations.models import Order, OrderChange, Task
from conversations.orders import addresses
from conversations.orders.lines import Line, by_sku
from conversations.orders.samples import remove_sample_orders
from conversations.validators import storable
from desk import clock
from desk.models import DeskSettings

RECENT = 10
MAX_PARCELS = 20
KEPT_FOR = timedelta(days=1)

logger = logging.getLogger(__name__)


def desk_has_orders() -> bool:
    """Whether the desk can know of any order, imported or in a connected shop."""
    return Order.objects.exists() or Shop.with_orders() is not None


def refresh(shop: Shop, number: str, emails: list[str], seconds: float) -> bool:
    """Stores the order of that number, or else the latest orders of the addresses. False if the shop failed."""
    remove_sample_orders()
    asked_at = timezone.now()
    try:
        with api_of(shop, seconds) as api:
            if number:
                orders = _fetch_by_number(api, shop, number, emails)
            else:
                orders = _fetch_latest(api, emails)
            reports = [_fields(order, shop) | {"reported_at": asked_at} for order in orders]
    except BadValue as error:
        logger.warning("An order could not be looked up.", extra={"fields": {"shop": shop.pk}})
        _note_problem(shop, str(error))
        return False
    with transaction.atomic():
        for fields in reports:
            _store(fields)
        if number and not orders:
            # An imported order may be older than the shop's API shows.
            _needless_copies().filter(key=code_of(number)).delete()
            Order.objects.filter(key=code_of(number)).exclude(shop=None).update(shop=None)
    _note_problem(shop, "")
    return True


def _fetch_by_number(api: ApiConnector, shop: Shop, number: str, emails: list[str]) -> list[ShopOrder]:
    """Returns the shop's one order of that number, or an empty list."""
    orders = api.orders_numbered(number, emails)
    stored = Order.objects.filter(key=code_of(number), shop=shop).first()
    if stored and not orders:  # A search may lag, or be strict about punctuation.
        by_id = api.order(stored.remote_id)
        orders = [by_id] if by_id else []
    orders = [order for order in orders if order.has_number(number)]
    if len(orders) > 1:
        raise BadValue("Two of the shop's orders have the same number.")
    return orders


def _fetch_latest(api: ApiConnector, emails: list[str]) -> list[ShopOrder]:
    orders = []
    for email in emails:
        orders += [order for order in api.orders_of(email, RECENT) if order.email.strip().lower() == email]
    return orders


def delete_old_copies() -> None:
    _needless_copies().filter(reported_at__lt=timezone.now() - KEPT_FOR).delete()


def _needless_copies() -> QuerySet[Order]:
    """The copies that may be deleted. The ledger needs a changed order, and a supervisor one that is waiting."""
    open_tasks = Task.objects.filter(step__in=[Task.Step.CONFIRMATION, *Task.WITH_THE_SHOP])
    waiting = [offer.get("order") for offer in open_tasks.values_list("offer", flat=True)]
    copies = Order.objects.filter(is_a_copy=True).exclude(key__in=OrderChange.objects.values("order_key"))
    return copies.exclude(key__in=list(filter(None, waiting)))


def _note_problem(shop: Shop, problem: str) -> None:
    if problem != shop.order_problem:
        Feed.objects.filter(pk=shop.pk).update(order_problem=problem)


def _store(fields: dict[str, Any]) -> None:
    order, is_new = Order.objects.select_for_update().get_or_create(
        key=fields["key"], defaults=fields | {"is_a_copy": True}
    )
    has_a_later_report = fields["reported_at"] < order.reported_at <= timezone.now() + clock.SLACK
    if not (is_new or has_a_later_report):
        Order.objects.filter(pk=order.pk).update(
            **fields,
            customer_id=order.customer_id if order.email == fields["email"] else "",  # An import may have given it.
        )


def _fields(order: ShopOrder, shop: Shop) -> dict[str, Any]:
    if not 0 < len(code_of(order.number)) <= 60 or not (0 <= order.total < 10**11 and len(order.currency) == 3):
        raise BadValue("An order's number, total or currency is past the desk's limits.")
    zone = DeskSettings.load().zone

    def day_of(moment: datetime | None) -> date | None:
        return moment.astimezone(zone).date() if moment else None

    return {
        "key": code_of(order.number),
        "number": storable(order.number)[:60],
        "confirmation_key": code_of(order.confirmation_number)[:60],
        "email": storable(order.email).strip().lower() if len(order.email) < 255 else "",
        "placed_on": day_of(order.placed_at),
        "sent_on": day_of(order.sent_at),
        "delivered_on": day_of(order.delivered_at),
        "status": storable(order.status)[:60],
        "lines": [line.to_json() for line in _lines(order)],
        "address": addresses.tidy(order.address),
        "parcels": [
            {name: storable(text) for name, text in asdict(parcel).items() if text}
            for parcel in order.parcels[:MAX_PARCELS]
        ],
        "total": order.total,
        "refunded": order.refunded,
        "refunded_on": day_of(order.refunded_at),
        "currency": order.currency,
        "shop": shop,
        "remote_id": order.id,
    }


def _lines(order: ShopOrder) -> list[Line]:
    are_priced = all(line.total is not None and line.total >= 0 for line in order.lines)
    lines = [
        Line(
            sku=storable(line.sku),
            quantity=line.quantity,
            total=line.total if are_priced else None,
            name=storable(line.name)[:200],
            tax=line.tax,
            sent=line.sent,
            returning=line.returning,
            returned=line.returned,
        )
        for line in order.lines
    ]
    return list(by_sku(lines).values())
