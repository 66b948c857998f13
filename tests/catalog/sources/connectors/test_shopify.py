import pytest
from django.core.management import CommandError

from catalog.models import Entry, Shop
from catalog.sources.connectors.base import Keys
from tests.fake_shops.fixtures import ON_OFFER, connect, deliver, prices, synced
from tests.fake_shops.server import Variant, as_json


@pytest.fixture
def shop(fake, engine):
    connect(shop := fake("shopify"), with_keys=True)
    return shop


def test_policies_and_published_pages_are_read_but_not_one_for_the_trade(shop):
    policies = Entry.objects.filter(kind="policy")
    assert dict(policies.values_list("key", "title")) == {
        "policies/refund-policy": "Refund policy",
        "pages/shipping": "Shipping",
    }
    assert policies.get(title="Refund policy").url == f"{shop.url}/policies/refund-policy"


def test_throttling_is_waited_out_and_is_never_an_empty_shop(shop):
    shop.add_goods(120)
    shop.restore_rate, shop.points = 4000, 0
    assert "120 added" in synced().last_result and shop.throttled
    throttled = {"errors": [{"message": "Throttled", "extensions": {"code": "THROTTLED"}}], "data": None}
    bucket = {"requestedQueryCost": 2, "throttleStatus": {"currentlyAvailable": 1, "restoreRate": 100}}
    shop.before = {"productVariants": lambda: as_json(throttled | {"extensions": {"cost": bucket}})}
    assert "keeps throttling" in synced().last_result and len(prices()) == 124


def test_an_expired_token_is_replaced_and_a_revoked_key_is_named(shop):
    shop.tokens.clear()
    assert not synced().is_failing and len(shop.asked("access_token")) == 2
    shop.tokens.clear()
    shop.keys = Keys("other", "other")
    assert "refused the client ID and secret" in synced().last_result and prices() == ON_OFFER


def test_a_fixed_token_works_but_cannot_check_webhooks(fake, engine):
    (shop := fake("shopify")).tokens.add("shpat_old")
    assert "Webhooks: Not set up" in connect(shop, keys=Keys(token="shpat_old")) and prices() == ON_OFFER
    shop.keys = Keys(secret="")
    assert deliver(shop, 1).status_code == 401
    shop.tokens.clear()
    assert "no longer accepts the token" in synced().last_result


def test_a_missing_scope_is_named(shop):
    shop.scopes -= {"read_orders"}
    assert "read_orders" in (result := synced()).order_problem and not result.is_failing
    shop.scopes -= {"read_online_store_pages"}
    assert "lacks these scopes: read_online_store_pages" in synced().last_result
    assert Entry.objects.filter(kind="faq", active=True).count() == 2


def test_only_what_the_online_store_shows_is_offered(shop):
    shop.add_goods(3)
    shop.goods[1000].extra = {"onlineStoreUrl": None, "publishedAt": None}
    shop.goods[1001].extra = {"metafield": {"value": "1"}}
    shop.goods[1002].extra = {"onlineStoreUrl": None, "requiresSellingPlan": True}  # As behind a password.
    shop.goods[1].variants[0].was = "10.00"
    synced()
    candles = Entry.objects.filter(title__startswith="Candle").order_by("key")
    assert list(candles.values_list("key", "unlisted", "variants__price_note")) == [
        ("candle-1001", True, ""),
        ("candle-1002", False, "for each payment of a subscription"),
    ]
    assert Entry.objects.get(key="stone-mug").variants.get().former_price is None


def test_a_product_with_more_variants_than_a_page_is_read_whole(shop):
    shop.goods[3].variants = [Variant(100 + n, f"APR-{n}", "5.00", str(n)) for n in range(260)]
    deliver(shop, 3)
    assert len(prices()) == 262 and synced().last_result.startswith("0 added, 0 changed")


def test_a_product_that_slips_between_two_public_pages_is_not_withdrawn(fake, engine):
    (shop := fake("shopify")).add_goods(260)
    connect(shop, "--currency", "GBP")
    shop.after = {"page=1": lambda: shop.goods.pop(1, None) and None}
    synced()
    assert sum(sku.startswith("C-") for sku in prices()) == 260


def test_keys_are_never_stored_or_said_in_the_clear_and_follow_no_redirect(shop, fake):
    assert not any(key in str(Shop.objects.values().get()) for key in (shop.keys.key, shop.keys.secret, *shop.tokens))
    shop.before = {"graphql": lambda: as_json({"errors": [{"message": f"Bad {shop.keys.secret}"}]})}
    assert "Bad (hidden)" in synced().last_result
    other = fake("site")
    shop.before = {"graphql": lambda: (307, "", {"Location": f"{other.url}/admin"})}
    assert f"redirects its API to {other.url}" in synced().last_result and not other.requests


def test_a_private_network_is_refused_unless_the_operator_opens_it(fake, engine, settings):
    shop, settings.FEED_NETWORKS = fake("shopify"), []
    for with_keys in (True, False):
        with pytest.raises(CommandError, match="private network"):
            connect(shop, with_keys=with_keys)
    assert not shop.requests


def test_keys_are_not_sent_without_tls_outside_an_opened_network(fake, engine, settings, monkeypatch):
    shop, settings.FEED_NETWORKS = fake("shopify"), []
    monkeypatch.setattr(
        "catalog.sources.connectors.network.is_allowed", lambda address: True
    )  # As if loopback were public.
    with pytest.raises(CommandError, match="https://"):
        connect(shop, with_keys=True)
    assert not shop.requests


def test_keys_under_another_secret_key_are_asked_for_again(shop, settings):
    settings.SECRET_KEY = "another"
    assert "Enter them again" in synced().last_result


def test_a_policy_that_is_a_template_is_left_out(shop):
    shop.texts["privacy"] = (
        "Privacy",
        "<p>{% if selling_to_europe %}{{ shop_name }} keeps data for 30 days.{% endif %}</p>",
    )
    assert "/pages/privacy was left out" in synced().last_result and not Entry.objects.filter(title="Privacy")


def test_keys_for_the_catalogue_alone_leave_orders_off(fake, engine):
    (shop := fake("shopify")).scopes -= {"read_orders"}
    assert "Orders: Not looked up here. Shopify denied" in connect(shop, with_keys=True) and not Shop.with_orders()


def test_a_variant_that_is_off_the_online_store_is_not_offered(fake, engine):
    shop = fake("shopify")
    shop.goods[3].variants[1].is_published = False
    connect(shop, with_keys=True)
    assert prices().keys() == {"MUG-1", "LAMP-1", "APR-S"}
    shop.goods[1].variants[0].is_published = False
    deliver(shop, 1)
    assert prices().keys() == {"LAMP-1", "APR-S"}


def test_a_page_of_theme_sections_is_read_on_the_site_or_named(fake, engine):
    shop = fake("shopify")
    shop.texts |= {"shipping": ("Shipping", ""), "care": ("Care", "")}
    assert "/pages/care is made of theme sections, and could not be read" in connect(shop, with_keys=True)
    assert "£4.50" in Entry.objects.get(title="Shipping").body


def test_by_address_alone_the_currency_is_the_home_pages_and_the_refund_policy_is_asked_for(fake, engine):
    said = connect(fake("shopify"))
    assert "refund policy was not read" in said and "Shopify's keys" in said
    assert prices() == ON_OFFER and set(
        Entry.objects.filter(kind="item").values_list("variants__currency", flat=True)
    ) == {"GBP"}


def test_being_turned_away_by_shopify_says_to_use_keys(fake, engine):
    (shop := fake("shopify")).before = {"products.json": lambda: (429, "", {})}
    with pytest.raises(CommandError, match=r"429.*Shopify's keys"):
        connect(shop)
