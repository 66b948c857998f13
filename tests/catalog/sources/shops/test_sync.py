"""Whole reads, by each of the five ways to a shop's products."""

from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from catalog.models import Attribute, Entry, Feed, ImportRun, Shop, Variant
from conversations.console.diagnostics import Fault, checks
from conversations.models import Outgoing
from conversations.notifications import shop_alerts
from tests.fake_shops.fixtures import ON_OFFER, connect, prices, synced
from tests.fake_shops.server import HANG_UP, as_json, page
from tests.support import Customer, import_files

WAYS = [("shopify", True), ("woocommerce", True), ("shopify", False), ("woocommerce", False), ("site", False)]
# A part of a request that comes in the middle of a read of 260 products.
MIDWAY = {("shopify", True): '"after": "100"', ("site", False): "/p/brass-lamp"}


@pytest.fixture(params=WAYS, ids=lambda way: f"{way[0]}{' with keys' * way[1]}")
def shop(request, fake, engine):
    shop = fake(request.param[0])
    shop.way, shop.has_keys = request.param, request.param[1]
    connect(shop, "--currency", "GBP", with_keys=shop.has_keys)
    return shop


def test_customers_are_answered_from_it_and_a_change_shows_after_the_next_read(shop):
    assert prices() == ON_OFFER and not Entry.objects.filter(title__contains="Kettle")
    mug, apron = Entry.objects.get(title="Stone Mug"), Entry.objects.get(title="Linen Apron")
    assert mug.body == "Thrown by hand & glazed." and mug.url.startswith(shop.url)
    assert list(apron.variants.values_list("options", "in_stock")) == [
        ([["Size", "S"]], True),
        ([["Size", "L"]], False),
    ]
    assert Variant.objects.get(sku="LAMP-1").former_price == (None if shop.way[0] == "site" else 75)
    assert "brown paper" in Customer().say("Do you wrap gifts?").text
    shop.set_price(1, "14.00")
    del shop.goods[2]
    assert synced().last_result.startswith("0 added, 1 changed") and "LAMP-1" not in prices()
    assert "£14" in Customer().say("How much is the Stone Mug?").text


def test_an_unchanged_read_writes_only_the_shops_own_result(shop):
    with CaptureQueriesContext(connection) as queries:
        assert synced().last_result.startswith("0 added, 0 changed")
    writes = [each["sql"] for each in queries if each["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
    assert writes and all('"catalog_feed"' in sql[:30] or '"catalog_shopnotice"' in sql[:40] for sql in writes)


def test_a_page_that_is_lost_midway_changes_nothing(shop):
    if shop.way[0] != "site":
        shop.add_goods(260)
        assert "260 added" in synced().last_result
    before, succeeded = prices(), Shop.objects.get().last_success_at
    shop.set_price(1, "14.00")
    for answer in ((503, "Busy", {}), HANG_UP, (200, page("One moment", "<p>We are checking your browser.</p>"), {})):
        shop.before = {MIDWAY.get(shop.way, "&page=2"): lambda answer=answer: answer}
        result = synced()
        assert result.is_failing and result.last_success_at == succeeded and prices() == before, result.last_result
    shop.before = {}
    assert not synced().is_failing and prices()["MUG-1"] == "14.00"


def test_a_shop_that_seems_to_have_lost_its_products_is_applied_only_by_force(shop):
    shop.goods.clear()
    assert "withdraw most" in synced().last_result and prices() == ON_OFFER
    assert not synced(force=True).is_failing and prices() == {}


@pytest.mark.parametrize("name", ["shopify", "woocommerce", "site"])
def test_a_password_page_is_named_and_changes_nothing(fake, engine, name):
    connect(shop := fake(name), "--currency", "GBP")
    shop.pages |= {"/": (302, "", {"Location": "/password"}), "/password": page("Soon", "<input type=password>")}
    assert "behind a password page" in synced().last_result and prices() == ON_OFFER


def test_a_dry_run_and_a_failure_leave_nothing_behind(fake, engine):
    (shop := fake("shopify")).convert_prices()
    with pytest.raises(CommandError, match=r"which currency.*home page is in GBP.*--currency"):
        connect(shop)
    with pytest.raises(CommandError, match="its prices in GBP, not EUR"):
        connect(shop, "--currency", "EUR")
    assert "nothing was changed: 6 added" in connect(shop, "--currency", "GBP", "--dry-run")
    assert not Feed.objects.exists() and not Entry.objects.exists()


def test_connecting_the_same_address_with_keys_keeps_its_entries_and_choices(fake, engine):
    connect(shop := fake("shopify"), "--currency", "GBP", "--skip", f"{shop.url}/pages/faq/")
    ids = set(Entry.objects.values_list("id", flat=True))
    said = connect(shop, with_keys=True)
    assert "1 added, 0 changed, 4 unchanged, 0 withdrawn" in said and "Page left out: /pages/faq" in said
    assert ids < set(Entry.objects.values_list("id", flat=True)) and Shop.objects.get().looks_up_orders
    call_command("sync_feeds", stdout=StringIO())
    assert not Entry.objects.filter(kind="faq") and not Shop.objects.get().is_failing


@pytest.mark.cluster
def test_a_shop_takes_over_from_its_export(fake, engine, write):
    export = "Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Price\n"
    export += "linen-apron,Linen Apron,Size,XL,APR-XL,20\nold-jug,Old Jug,Title,Default Title,JUG-1,9\n"
    import_files(write("products.csv", export), currency="GBP")
    Attribute.objects.create(entry=Entry.objects.get(key="linen-apron"), name="care", kind="text", value="Cold wash")
    said = connect(shop := fake("shopify"), with_keys=True)
    assert "stay on offer: 1, such as “Old Jug”. To withdraw them, add --replace-items" in said
    assert prices() == ON_OFFER | {"JUG-1": "9.00"}
    shop.goods[3].extra = {"vendor": ""}
    connect(shop, "--replace-items")
    assert prices() == ON_OFFER
    assert list(Attribute.objects.filter(entry__key="linen-apron").values_list("name", flat=True)) == ["care"]


def test_two_shops_do_not_take_turns_at_an_entry(fake, engine):
    connect(fake("woocommerce"))
    (second := fake("site")).set_price(1, "13.00")
    assert "are taken over" in connect(second)
    runs = ImportRun.objects.count()
    call_command("sync_feeds", stdout=StringIO())
    assert prices()["MUG-1"] == "13.00" and ImportRun.objects.count() == runs


def test_a_value_past_a_limit_does_not_stop_the_rest(fake, engine):
    shop = fake("shopify")
    shop.goods[1].extra = {"tags": ["x" * 6000], "title": "Stone\x00 Mug", "onlineStoreUrl": "javascript:alert(1)"}
    shop.set_price(2, "1" * 20)
    assert "“Brass Lamp” was left without a price" in connect(shop, with_keys=True)
    assert prices() == ON_OFFER | {"LAMP-1": None} and Entry.objects.get(title="Stone Mug").url == ""


def test_an_answer_of_another_shape_is_a_message(api_shop):
    api_shop.before = {"products": lambda: as_json({"data": {"products": 5}})}
    assert synced().is_failing and prices() == ON_OFFER


def test_the_owner_is_told_once_that_a_shop_is_overdue(api_shop, admin_client, monkeypatch):
    monkeypatch.setattr(shop_alerts, "_started", timezone.now() - timedelta(hours=1))
    shop_alerts.report_overdue()
    assert not Outgoing.objects.exists() and "overdue" not in admin_client.get("/admin/").text
    Shop.objects.update(polled_at=timezone.now() - timedelta(minutes=11), update_problem="It is down.")
    shop_alerts.report_overdue()
    shop_alerts.report_overdue()
    assert "It is down." in Outgoing.objects.get().payload["body"]
    assert "The shop “127.0.0.1” is overdue" in admin_client.get("/admin/").text
    Shop.objects.update(is_failing=True)
    with pytest.raises(Fault, match="The shop"):
        next(trial for trial in checks() if trial.part == "Catalogue").attempt()
