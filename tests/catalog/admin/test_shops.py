from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from catalog.importing import runs
from catalog.models import Entry, ImportRun, Shop, ShopProduct
from catalog.sources.feeds.schedule import claim_due_feeds
from catalog.sources.shops import preview
from catalog.sources.shops.sync import sync_shop
from catalog.sources.shops.updates import update_shops
from desk.models import AuditEvent
from tests.fake_shops.fixtures import ON_OFFER, connect, prices, synced

ADD = "/admin/catalog/shop/add/"


@pytest.fixture
def owner(admin_client, engine, monkeypatch, django_capture_on_commit_callbacks):
    """Posts a form, and does at once what the server would start in a process."""
    monkeypatch.setattr(runs, "start_in_background", preview.work_on)

    def post(path, **fields):
        with django_capture_on_commit_callbacks(execute=True):
            response = admin_client.post(path, fields)
        return admin_client.get(response.url) if response.status_code == 302 else response

    return post


def latest():
    return f"/admin/catalog/importrun/{ImportRun.objects.latest('id').pk}/change/"


def ticked():
    return [path for path, page in ImportRun.objects.latest("id").summary["pages"].items() if page["is_read"]]


def apply(owner, **fields):
    return owner(latest(), **{"action": "apply", "currency": "", "replace_policies": "on", "page": ticked()} | fields)


def settings_of(shop, **changes):
    stored = Shop.objects.get()
    own = {"location": shop.url, "platform": stored.platform, "name": stored.name, "minutes": 60, "enabled": "on"}
    return f"/admin/catalog/shop/{stored.pk}/change/", own | {"looks_up_orders": "on"} | changes


@pytest.mark.cluster
def test_what_is_applied_is_what_was_previewed_and_undoing_pauses_the_shop(owner, fake):
    shop = fake("woocommerce")
    owner(ADD, location=shop.url, platform="woocommerce", key=shop.keys.key, secret=shop.keys.secret)
    assert not prices() and not shop.webhooks and Shop.with_orders() is None
    shop.set_price(1, "14.00")
    assert "up to date by itself" in apply(owner).text and prices() == ON_OFFER
    stored = Shop.with_orders()
    assert shop.webhooks and stored.polled_at < shop.goods[1].updated_at and not stored.moves_money
    owner(latest(), action="undo")
    undone = owner(latest(), action="confirm_undo", digest=ImportRun.objects.get().summary["undo"]["digest"])
    assert "The shop is paused" in undone.text and not Entry.objects.exists() and not Shop.objects.get().enabled


def test_the_preview_asks_for_the_currency_and_lets_pages_be_unticked_without_reading_again(owner, fake):
    (shop := fake("shopify")).convert_prices()
    assert "Enter it under Currency" in owner(ADD, location=shop.url, platform="website").text
    requests = len(shop.requests)
    owner(latest(), action="read", currency="gbp", page=["/pages/shipping"])
    apply(owner, currency="GBP", replace_policies="")
    assert prices() == ON_OFFER and not Entry.objects.filter(kind="faq") and len(shop.requests) == requests
    owner(f"/admin/catalog/shop/{Shop.objects.get().pk}/read/", preview="")
    owner(latest(), action="read", currency="GBP", page=["/pages/shipping", "/pages/faq"])
    apply(owner, currency="GBP", replace_policies="")
    assert Entry.objects.filter(kind="faq").count() == 2


def test_a_failed_first_read_can_be_tried_again(owner, fake):
    (shop := fake("site")).before = {"": lambda: (503, "", {})}
    assert "busy or down" in owner(ADD, location=shop.url, platform="website").text
    shop.before = {}
    assert "7 added" in owner(latest(), action="read", currency="").text


def test_keys_are_never_shown_kept_if_left_empty_and_never_sent_to_another_address(owner, api_shop, fake):
    path, fields = settings_of(api_shop, moves_money="on")
    stored, saved = Shop.objects.get().keys, owner(path, **fields)
    assert Shop.objects.get().keys == stored and Shop.objects.get().moves_money
    assert AuditEvent.objects.filter(action="shop settings").latest("id").detail["fields"][-1] == "moves_money"
    other = fake("site")
    refused = owner(path, **fields | {"location": other.url, "secret": api_shop.keys.secret})
    assert "Give the" in refused.text and "Give the" in owner(path, **fields | {"location": other.url}).text
    assert not other.requests and Shop.objects.get().location == api_shop.url
    assert not any(key in page.text for key in (stored, api_shop.keys.secret) for page in (saved, refused))


def test_a_catalogue_editor_cannot_reach_a_shop(api_shop, hire):
    editor, id_ = hire("Catalogue editor").client, Shop.objects.get().pk
    for path in (f"/admin/catalog/shop/{id_}/change/", f"/admin/catalog/shop/{id_}/read/", ADD, latest()):
        assert editor.post(path, {"action": "undo"}).status_code == 403
    editor.post(f"/admin/catalog/feed/{id_}/delete/", {"post": "yes"})
    assert Shop.objects.exists()


def test_deleting_a_shop_offers_to_withdraw_its_entries(owner, api_shop, admin_client):
    path = f"/admin/catalog/shop/{Shop.objects.get().pk}/delete/"
    assert "published entries came from here" in admin_client.get(path).text
    owner(path, post="yes", withdraw="on")
    assert not Shop.objects.exists() and prices() == {} and ImportRun.objects.get().name == "127.0.0.1"


def test_a_wrong_key_leaves_a_working_shop_as_it_was(owner, api_shop):
    keys = Shop.objects.get().keys
    path, fields = settings_of(api_shop, key=api_shop.keys.key, secret="wrong")
    owner(path, **fields)
    assert ImportRun.objects.latest("id").state == "refused"
    assert (Shop.objects.get().keys, Shop.objects.get().enabled) == (keys, True)
    api_shop.set_price(1, "14.00")
    assert not synced().is_failing and prices()["MUG-1"] == "14.00"


def test_another_address_takes_over_only_when_its_preview_is_applied(owner, fake):
    connect(old := fake("site"))
    (new := fake("site")).set_price(1, "14.00")
    path, fields = settings_of(new, looks_up_orders="")
    owner(path, **fields)
    assert (Shop.objects.get().location, Shop.objects.get().enabled, prices()) == (old.url, True, ON_OFFER)
    apply(owner)
    assert (Shop.objects.get().location, Shop.objects.get().enabled, prices()["MUG-1"]) == (new.url, True, "14.00")


def test_the_headline_follows_the_shop_down_and_up_again(api_shop, admin_client):
    def poll():
        Shop.objects.update(next_poll_at=None)
        update_shops()
        return admin_client.get("/admin/catalog/shop/").text + admin_client.get("/admin/").text

    api_shop.before = {"": lambda: (503, "", {})}
    assert "Partly failing" in (pages := poll()) and "Changes cannot be read" in pages and "Working" not in pages
    assert synced().is_failing
    api_shop.before = {}
    poll()
    for shop in claim_due_feeds(shops=True):
        sync_shop(Shop.objects.get(pk=shop.pk))
    assert "Working" in (pages := poll()) and "may be out of date" not in pages


def test_a_clock_that_was_set_back_does_not_stop_the_reading(api_shop, admin_client):
    tomorrow = timezone.now() + timedelta(days=1)
    Shop.objects.update(polled_at=tomorrow, next_poll_at=tomorrow, next_read_at=tomorrow)
    ShopProduct.objects.update(refreshed_at=tomorrow)
    assert "from now" not in admin_client.get(settings_of(api_shop)[0]).text.partition("Up to date")[2][:40]
    api_shop.set_price(1, "14.00")
    update_shops()
    assert prices()["MUG-1"] == "14.00" and len(claim_due_feeds(shops=True)) == 1


@pytest.mark.parametrize("is_turned_on", [False, True])
def test_the_page_of_a_first_import_waits_until_the_shop_is_turned_on(admin_client, is_turned_on):
    last_success_at = timezone.now() if is_turned_on else None
    shop = Shop.objects.create(name="Shop", platform="website", enabled=is_turned_on, last_success_at=last_success_at)
    run = ImportRun.objects.create(source=shop.source, shop=shop, author="admin", state="applied")
    page = admin_client.get(reverse("admin:catalog_importrun_change", args=[run.pk])).text
    assert ("every 500ms" in page, "up to date by itself" in page) == (not is_turned_on, is_turned_on)
