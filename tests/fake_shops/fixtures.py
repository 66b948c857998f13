"""Fixtures and helpers for connecting the test's own desk to a fake shop."""

import os
from contextlib import ExitStack
from datetime import timedelta
from io import StringIO
from ipaddress import ip_network
from unittest import mock

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from catalog.models import Shop, Variant
from catalog.sources.shops.sync import sync_shop
from catalog.sources.shops.updates import update_shops
from tests.fake_shops.shopify import FakeShopify
from tests.fake_shops.static_site import StaticSite
from tests.fake_shops.woocommerce import FakeWooCommerce

FAKES = {"shopify": FakeShopify, "woocommerce": FakeWooCommerce, "site": StaticSite}
ON_OFFER = {"MUG-1": "12.00", "LAMP-1": "60.00", "APR-S": "28.00", "APR-L": "31.00"}


@pytest.fixture
def fake(settings, monkeypatch):
    """`fake("shopify")` starts one. The desk's pauses are cut short."""
    settings.FEED_NETWORKS, settings.PUBLIC_URL = [ip_network("127.0.0.1/32")], "https://desk.example"
    monkeypatch.setattr("catalog.sources.connectors.http.FIRST_PAUSE", 0)
    monkeypatch.setattr("catalog.sources.connectors.website.site.PAUSE_SECONDS", 0)
    with ExitStack() as stack:
        yield lambda name, *args: stack.enter_context(FAKES[name](*args))


@pytest.fixture(params=["shopify", "woocommerce"])
def api_shop(request, fake, engine):
    """Connected with its keys."""
    connect(shop := fake(request.param), with_keys=True)
    return shop


def connect(shop, *flags, with_keys=False, keys=None):
    keys = keys or (with_keys and shop.keys)
    names = {f"DESK_SHOP_{name.upper()}": value for name, value in vars(keys).items()} if keys else {}
    with mock.patch.dict(os.environ, names):
        flags = (*flags, f"--{shop.platform}") if keys else flags
        call_command("connect", shop.url, *flags, stdout=(said := StringIO()), stderr=said)
    return said.getvalue()


def synced(**options):
    sync_shop(Shop.objects.get(), **options)
    return Shop.objects.get()


def deliver(shop, id_, event="update"):
    """A webhook, and what the server's job then does. Polling is put off."""
    body, headers = shop.webhook(id_, event)
    response = post_webhook(body, headers)
    Shop.objects.update(next_poll_at=timezone.now() + timedelta(seconds=30))
    update_shops()
    return response


def post_webhook(body, headers):
    return Client().post(f"/api/v1/shops/{Shop.objects.get().pk}/webhook", body, "application/json", headers=headers)


def prices():
    offered = Variant.objects.filter(active=True, entry__active=True)
    return {each.sku or each.key: each.price and f"{each.price:.2f}" for each in offered}
