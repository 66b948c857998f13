"""A shop's settings, as the admin and the `connect` command change and show them."""

from collections.abc import Iterator
from datetime import datetime
from urllib.parse import urlsplit

from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db import transaction
from django.utils import timezone

from catalog.importing.schema import BadValue
from catalog.models import Feed, Shop
from catalog.sources.connectors.base import EVERY_PAGE
from catalog.sources.connectors.registry import CONNECTORS
from catalog.sources.connectors.website.site import path_of
from catalog.sources.shops import sync
from catalog.sources.shops.connections import has_an_api
from catalog.sources.shops.updates import POLL_EVERY
from desk import audit

MAX_PATH_LENGTH = 500
_SETTINGS = ["name", "location", "platform", "keys", "minutes", "enabled", "options", "looks_up_orders", "moves_money"]


def set_platform(shop: Shop, platform: str) -> None:
    if platform != shop.platform:
        shop.minutes = CONNECTORS[platform].minutes
        shop.platform = platform
        shop.looks_up_orders = has_an_api(shop)
        shop.moves_money = False


def connection_of(shop: Shop) -> dict[str, str]:
    """Returns the shop's address, platform and keys. The keys stay encrypted."""
    return {"location": shop.location, "platform": shop.platform, "keys": shop.keys}


def use_connection(shop: Shop, connection: dict[str, str]) -> None:
    """Gives the shop this address, platform and keys, without saving it."""
    if (shop.location, shop.platform) != (connection["location"], connection["platform"]):
        shop.validators = {}
        shop.last_success_at = None
    set_platform(shop, connection["platform"])
    shop.location = connection["location"]
    shop.keys = connection["keys"]


def state_of(shop: Shop) -> str:
    if not shop.enabled:
        return "Paused" if shop.validators else "Not applied yet"
    if shop.is_failing:
        return "Failing"
    if shop.update_problem or (shop.looks_up_orders and shop.order_problem):
        return "Partly failing"
    return "Overdue" if shop.is_overdue else "Working"


def checked_name(shop: Shop, name: str) -> str:
    """Returns `name` if the shop may have it. The default is the shop's host, with a number if that is taken."""
    taken = set(Feed.objects.exclude(pk=shop.pk).values_list("name", flat=True))
    if name in taken or len(name) > 100:
        raise BadValue("A shop's name has up to 100 characters, and no other shop or feed may have it.")
    host = (urlsplit(shop.location).hostname or "").removeprefix("www.")[:90]
    if name:
        return name
    default_name = host
    number = 1
    while default_name in taken:
        number += 1
        default_name = f"{host} ({number})"
    return default_name


def page_path(written: str) -> str:
    """Returns the path of a page that the owner names by its path or its whole address."""
    try:
        if len(written) <= MAX_PATH_LENGTH:
            return EVERY_PAGE if written.strip() == EVERY_PAGE else path_of(written.strip())
    except ValueError:
        pass
    raise BadValue(f"Name a page by its path, such as /pages/about, in up to {MAX_PATH_LENGTH} characters.")


@transaction.atomic
def save(shop: Shop, actor: str) -> None:
    """Writes only the settings, as a read may be recording its result."""
    before = Shop.objects.filter(pk=shop.pk).first() or Shop()
    shop.moves_money &= shop.looks_up_orders
    if changed := [name for name in _SETTINGS if getattr(shop, name) != getattr(before, name)]:
        shop.save(update_fields=changed if shop.pk else None)
    if {"location", "platform"} & set(changed):
        shop.validators = {}
        shop.last_success_at = None
        shop.polled_at = None
        shop.last_webhook_at = None
        shop.save(update_fields=["validators", "last_success_at", "polled_at", "last_webhook_at"])
    sync.keep_orders_to(shop)
    audit.record(actor, "shop settings", "changed", shop=shop.pk, fields=changed, moves_money=shop.moves_money)


def describe(shop: Shop) -> Iterator[tuple[str, str]]:
    """Yields a label and a status for each part of the connection."""
    yield "Schedule", f"The whole shop is read every {shop.minutes} minutes." if shop.enabled else "Paused."
    if not has_an_api(shop):
        return
    yield "Changes", _polling_status(shop)
    yield "Webhooks", f"{_webhook_status(shop)} With webhooks, the shop tells the desk of a change at once."
    yield "Orders", _order_status(shop)
    yield "Changes to orders", "Carried out in the shop." if shop.moves_money else "Not carried out in the shop."


def _polling_status(shop: Shop) -> str:
    if shop.update_problem:
        return f"Failing. {shop.update_problem}"
    if not shop.enabled:
        return "Paused."
    return f"The shop is asked every {POLL_EVERY.seconds} seconds. Up to date as of {_ago(shop.polled_at)}."


def _webhook_status(shop: Shop) -> str:
    if shop.webhook_problem:
        return f"Not set up. {shop.webhook_problem}"
    if shop.last_webhook_at:
        return f"Set up. The last came {_ago(shop.last_webhook_at)}."
    return "Set up. None has come yet."


def _order_status(shop: Shop) -> str:
    if not shop.looks_up_orders:
        return f"Not looked up here. {shop.order_problem}".strip()
    if shop.order_problem:
        return f"Failing. {shop.order_problem}"
    return "Looked up when a customer asks."


def _ago(moment: datetime | None) -> str:
    return str(naturaltime(min(moment, timezone.now()))) if moment else "the next read"
