import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.management import CommandError

from catalog.models import Attribute, Entry, Variant
from catalog.sources.connectors.base import Keys
from tests.fake_shops.fixtures import ON_OFFER, connect, deliver, prices, synced
from tests.fake_shops.server import as_json
from tests.support import Customer, configure

either_api = pytest.mark.parametrize("with_keys", [True, False])


@pytest.fixture
def shop(fake, engine):
    return fake("woocommerce")


@pytest.fixture
def tls(tmp_path):
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=shop"),
        datetime.now(UTC),
    )
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    pem = serialization.Encoding.PEM
    (path := tmp_path / "shop.pem").write_bytes(
        builder.add_extension(address, critical=False).sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(path)
    return context, path


def test_over_https_it_checks_the_certificate_and_signs_in_whatever_the_host_does(fake, engine, tls, monkeypatch):
    shop = fake("woocommerce", tls[0])
    with pytest.raises(CommandError, match="certificate verify failed"):
        connect(shop, with_keys=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(tls[1]))
    connect(shop, with_keys=True)
    assert prices() == ON_OFFER and not shop.asked("oauth_signature")
    shop.drops_the_header = True
    assert not synced().is_failing and not shop.asked(shop.keys.secret)


@either_api
def test_plain_permalinks(shop, with_keys):
    shop.has_plain_permalinks = True
    connect(shop, with_keys=with_keys)
    assert prices() == ON_OFFER and Entry.objects.get(key="MUG-1").category == "Kitchen & home"
    assert [entry.title for entry in Entry.objects.filter(kind="policy")] == ["Returns"]


def test_a_wrong_key_is_named_and_one_that_only_reads_does_without_webhooks(shop):
    with pytest.raises(CommandError, match="refused the key"):
        connect(shop, keys=Keys(shop.keys.key, "cs_wrong"))
    shop.may_write = False
    assert "does not have write permissions" in connect(shop, with_keys=True) and prices() == ON_OFFER


@either_api
def test_prices_are_those_that_the_shops_pages_show(shop, with_keys):
    shop.settings["general"]["woocommerce_calc_taxes"] = "yes"
    connect(shop, with_keys=with_keys)
    assert prices() == {"MUG-1": "14.40", "LAMP-1": "72.00", "APR-S": "33.60", "APR-L": "37.20"}
    shop.before = {"wc/store": lambda: as_json([])}
    assert synced().is_failing and prices()["MUG-1"] == "14.40"


@either_api
def test_what_is_printed_after_a_price_is_said_with_it(shop, with_keys):
    shop.goods[1].extra = {"price_html": "<bdi>£12</bdi> <small class='woocommerce-price-suffix'>ex. VAT</small>"}
    connect(shop, with_keys=with_keys)
    assert "£12 ex. VAT" in Customer().say("How much is the Stone Mug?").text.replace("*", "")


@either_api
def test_any_size_hidden_unpriced_and_repeated_skus(shop, with_keys):
    shop.goods[3].variants[0].size = shop.goods[3].variants[0].sku = ""
    shop.goods[4].state, shop.goods[4].variants[0].price = "unlisted", ""
    shop.goods[2].variants[0].sku = "MUG-1"
    connect(shop, with_keys=with_keys)
    apron = Variant.objects.filter(entry__key="P3").values_list("key", "options", "price")
    assert {key: (options[0][1], price) for key, options, price in apron} == {
        "APR-L": ("L", 31),
        "id:31": ("S", 28),
        "id:31/any/M": ("M", 28),
    }
    assert Entry.objects.get(unlisted=True).variants.get().price is None
    assert Entry.objects.get(key="MUG-1/2").title == "Brass Lamp"
    if with_keys:
        shop.set_price(2, "61.00")
        deliver(shop, 2)
        assert dict(Variant.objects.filter(sku="MUG-1").values_list("entry__key", "price")) == {
            "MUG-1": 12,
            "MUG-1/2": 61,
        }


def test_a_dated_sale_ends_by_itself_and_hidden_attributes_are_held_back(shop):
    configure(time_zone="Asia/Tokyo")
    attributes = [("Material", True), ("Shelf", False), ("Supplier", True)]
    shop.goods[2].extra = {
        "date_on_sale_to_gmt": "2999-01-01T23:59:59",
        "weight": "1.5",
        "attributes": [{"name": n, "visible": shown, "variation": False, "options": ["A"]} for n, shown in attributes],
    }
    assert "Held back as private: “shelf”, “supplier”" in connect(shop, with_keys=True)
    lamp = Variant.objects.get(sku="LAMP-1")
    assert (lamp.price, lamp.sale_price, lamp.sale_ends) == (75, 60, "2999-01-02 08:59:59")
    assert dict(Attribute.objects.values_list("name", "value")) == {"material": "A", "weight": "1.5 kg"}


@either_api
def test_a_deletion_during_the_read_hides_no_other_product(shop, with_keys):
    shop.add_goods(150)
    connect(shop, with_keys=with_keys)
    shop.before = {"&page=2": lambda: shop.goods.pop(1, None) and None}
    assert synced().last_result.startswith("0 added, 0 changed") and len(prices()) == 153
    shop.before = {"&page=2": lambda: as_json([], **{"X-WP-Total": len(shop.goods)})}
    assert synced().is_failing and len(prices()) == 153
