"""Webhooks and polling."""

import json

import pytest
from django.utils import timezone

from catalog.models import Entry, ImportRun, Shop, ShopNotice, Variant
from catalog.sources.shops import sync, updates
from tests.fake_shops.fixtures import ON_OFFER, connect, deliver, post_webhook, prices, synced
from tests.fake_shops.server import Goods, signature
from tests.fake_shops.server import Variant as Offered


def poll():
    Shop.objects.update(next_poll_at=timezone.now())
    updates.update_shops()
    return Shop.objects.get()


@pytest.mark.cluster
def test_a_webhook_has_the_product_read_again_and_a_repeat_changes_nothing(api_shop):
    api_shop.set_price(1, "14.00")
    api_shop.set_price(2, "61.00")
    assert deliver(api_shop, 1).status_code == 200
    assert prices() == ON_OFFER | {"MUG-1": "14.00"}
    runs = ImportRun.objects.count()
    for event in ("update", "delete", "create"):
        deliver(api_shop, 1, event)
    assert prices()["MUG-1"] == "14.00" and ImportRun.objects.count() == runs and not ShopNotice.objects.exists()


def test_products_come_go_and_are_renamed_by_webhook(api_shop):
    api_shop.goods[5] = Goods(5, "Oak Tray", [Offered(51, "TRAY-1", "18.00")])
    api_shop.goods[1].title, api_shop.goods[1].variants[0].sku = "Clay Mug", "MUG-2"
    api_shop.goods[3].variants[1] = Offered(33, "APR-M", "29.00", "M")
    api_shop.goods[4].state = "unlisted"
    del api_shop.goods[2]
    for id_ in range(1, 7):
        deliver(api_shop, id_)
    assert prices() == {"MUG-2": "12.00", "APR-S": "28.00", "APR-M": "29.00", "KET-1": "90.00", "TRAY-1": "18.00"}
    assert Entry.objects.get(unlisted=True).title == "Secret Kettle"
    api_shop.goods[5].state = "draft"
    deliver(api_shop, 5)
    assert "TRAY-1" not in prices() and synced().last_result.startswith("0 added, 0 changed")


def test_only_a_signed_webhook_is_heeded(api_shop):
    body, headers = api_shop.webhook(1)
    for wrong in ({}, dict.fromkeys(headers, "é"), headers):
        assert post_webhook(body.replace(b"1", b"2"), wrong).status_code == 401
    assert post_webhook(b"webhook_id=3", {}).status_code == (200 if api_shop.platform == "woocommerce" else 401)
    assert not ShopNotice.objects.exists() and Shop.objects.get().last_webhook_at is None


def test_polling_finds_what_no_webhook_told_of_even_after_an_outage(api_shop):
    polled = poll().polled_at
    api_shop.set_price(1, "14.00")
    api_shop.before = {"": lambda: (503, "", {})}
    assert "503" in (shop := poll()).update_problem and shop.polled_at == polled and prices() == ON_OFFER
    api_shop.before = {}
    assert poll().update_problem == "" and prices()["MUG-1"] == "14.00"


def test_a_failed_refetch_keeps_the_product_and_is_tried_again(api_shop):
    api_shop.goods[1].variants[0].price = "14.00"
    api_shop.before = {"": lambda: (404, '{"code": "rest_no_route", "errors": "Not Found"}', {})}
    deliver(api_shop, 1)
    assert prices() == ON_OFFER and Shop.objects.get().update_problem
    api_shop.before = {}
    poll()
    assert prices()["MUG-1"] == "14.00"


def test_a_slow_whole_read_does_not_undo_what_a_webhook_brought_meanwhile(api_shop, monkeypatch):
    def read_slowly(*args, **options):
        snapshot = read_shop(*args, **options)
        api_shop.set_price(1, "14.00")
        api_shop.goods[5] = Goods(5, "Oak Tray", [Offered(51, "TRAY-1", "18.00")])
        del api_shop.goods[2]
        for id_ in (1, 2, 5):
            deliver(api_shop, id_)
        return snapshot

    read_shop = sync.read_shop
    monkeypatch.setattr(sync, "read_shop", read_slowly)
    assert not synced().is_failing
    assert prices() == {"MUG-1": "14.00", "APR-S": "28.00", "APR-L": "31.00", "TRAY-1": "18.00"}


def test_a_flood_of_changes_brings_the_whole_read_forward(api_shop):
    updates.note(Shop.objects.get(), map(str, range(updates.MANY + 1)))
    assert poll().next_read_at <= timezone.now() and not synced().is_failing and not ShopNotice.objects.exists()


def test_small_steps_do_not_get_round_the_withdrawal_guard_or_hold_up_prices(api_shop):
    api_shop.goods[2].state = api_shop.goods[3].state = "draft"
    api_shop.set_price(1, "14.00")
    for id_ in (2, 3, 1):
        deliver(api_shop, id_)
    assert prices() == {"MUG-1": "14.00", "APR-S": "28.00", "APR-L": "31.00"}
    assert Shop.objects.get().next_read_at <= timezone.now()


def test_webhooks_are_subscribed_to_once_and_again_if_the_shop_drops_them(api_shop, settings):
    hooks = [dict(hook) for hook in api_shop.webhooks]
    assert {hook["url"] for hook in hooks} == {f"https://desk.example/api/v1/shops/{synced().pk}/webhook"}
    assert api_shop.webhooks == hooks and len(hooks) == 4
    api_shop.webhooks[0]["status"] = "disabled" if api_shop.platform == "woocommerce" else api_shop.webhooks.pop()
    synced()
    assert len(api_shop.webhooks) == 4 and "disabled" not in str(api_shop.webhooks)
    settings.PUBLIC_URL = ""
    assert "under Address" in synced().webhook_problem


def test_shopify_tells_of_stock_by_its_inventory_item(fake, engine):
    connect(shop := fake("shopify"), with_keys=True)
    shop.goods[1].variants[0].stock, body = 0, json.dumps({"inventory_item_id": 11}).encode()
    headers = {"X-Shopify-Topic": "inventory_levels/update", "X-Shopify-Hmac-Sha256": signature(shop.keys.secret, body)}
    post_webhook(body, headers)
    updates.update_shops()
    assert Variant.objects.get(sku="MUG-1").in_stock is False


def test_polling_finds_a_woocommerce_variation_whose_product_has_not_changed(fake, engine):
    connect(shop := fake("woocommerce"), with_keys=True)
    shop.goods[3].variants[0].price, shop.goods[3].variants[0].is_changed = "26.00", True
    poll()
    assert prices()["APR-S"] == "26.00"
