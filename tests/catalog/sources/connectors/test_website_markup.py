"""The ways in which sites mark up their products and lay out their pages."""

import json

import pytest
from bs4 import BeautifulSoup
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from catalog.models import Entry, Variant
from catalog.sources.connectors.website.structured_data import markup_of
from tests.fake_shops.fixtures import ON_OFFER, connect, prices
from tests.fake_shops.server import RETURNS, links, page
from tests.fake_shops.static_site import json_ld

TEXT = "<p>A jug for milk or flowers, made in our own pottery. Only £18 this week.</p>"


@pytest.fixture
def site(fake, engine):
    return fake("site")


def offer(price="18.00", **more):
    return {"@type": "Offer", "price": price, "priceCurrency": "GBP", **more}


def jug(**more):
    return {"@type": "Product", "name": "Jug", "sku": "JUG", "offers": offer()} | more


def script(text):
    return f'<script type="application/ld+json">{text}</script>'


def policies():
    return set(Entry.objects.filter(kind="policy", active=True).values_list("key", flat=True))


def link_from_home(site, *paths):
    site.pages["/"] = site.pages["/"].replace("</footer>", f"{links(*paths)}</footer>")


SALE = {"@type": "UnitPriceSpecification", "priceType": "https://schema.org/SalePrice", "priceCurrency": "GBP"}
MARKUP = {
    "in CDATA": script(f"//<![CDATA[\n{json.dumps(jug())}\n//]]>"),
    "with a last comma": script(json.dumps(jug())[:-1] + ",\n}"),
    "offer by id": json_ld({"@graph": [jug(offers={"@id": "#o"}), offer(**{"@id": "#o"})]}),
    "sale price alone": json_ld(jug(offers={"@type": "Offer", "priceSpecification": SALE | {"price": 18}})),
    "sale price beside the usual": json_ld(jug(offers=offer(25, priceSpecification=SALE | {"price": 18}))),
    "sale that is over": json_ld(
        jug(offers=offer(priceSpecification=SALE | {"price": 9, "validThrough": "2020-01-01"}))
    ),
    "sale price by weight": json_ld(
        jug(offers=offer(priceSpecification=SALE | {"price": 4, "referenceQuantity": {"value": 100, "unitText": "g"}}))
    ),
    "in a list": json_ld({"@type": "ItemList", "itemListElement": [{"@type": "ListItem", "item": jug()}]}),
}


@pytest.mark.parametrize("name", MARKUP)
def test_a_product_is_read_and_its_page_is_no_policy(site, name):
    site.pages["/jug"] = page("Jug", TEXT, MARKUP[name])
    connect(site)
    assert prices() == ON_OFFER | {"JUG": "18.00"} and policies() == {"returns", "shipping"}


def test_a_products_own_page_wins_over_a_list(site):
    listed = jug(name="Stone Mug", sku="MUG-1", url="/p/stone-mug")
    site.pages["/kitchen"] = page("Kitchen", TEXT, json_ld({"@type": "ItemList", "itemListElement": [listed]}))
    connect(site)
    assert prices() == ON_OFFER and Variant.objects.count() == len(ON_OFFER)


def test_listed_products_of_one_name_are_told_apart_and_their_bare_pages_are_no_policies(site):
    large_mug = jug(name="Stone Mug", sku="MUG-2", url="/large-mug")
    bowls = [jug(name="Bowl", sku="", url=f"/bowl-{price}", offers=offer(price)) for price in (5, 9)]
    site.pages["/kitchen"] = page(
        "Kitchen", TEXT, json_ld({"@type": "ItemList", "itemListElement": [large_mug, *bowls]})
    )
    site.pages["/large-mug"] = page("Stone Mug", TEXT)
    link_from_home(site, "/large-mug")
    connect(site)
    assert prices()["MUG-2"] == "18.00" and policies() == {"returns", "shipping"}
    assert sorted(Variant.objects.filter(entry__title="Bowl").values_list("price", flat=True)) == [5, 9]


@pytest.mark.parametrize(
    "markup",
    [
        json_ld({"@type": "Store", "makesOffer": offer(itemOffered={"@type": "Product", "name": "Gift card"})}),
        script('{"@type": "Organization", "name": "The "best" Products"}'),
    ],
    ids=["an offer", "broken"],
)
def test_markup_that_is_on_every_page_costs_no_policy(site, markup):
    site.pages = {"/": page("Welcome", links("/returns"), markup), "/returns": page("Returns", RETURNS, markup)}
    connect(site)
    assert policies() == {"returns"}


def test_markup_that_gives_no_item_is_named_and_its_page_is_no_policy(site):
    site.pages["/jug"] = page("Jug", TEXT, script('{"@type": "Product", "name": "The "best" jug"}'))
    link_from_home(site, "/jug")
    assert "product markup gave no item, as it is broken or has no offer: 1, such as /jug" in connect(site)
    assert policies() == {"returns", "shipping"}


@given(st.lists(st.sampled_from(["//", "/*", "*/", ",}", ", ]", "]]>", "<![CDATA[", "-->", '"', "\\", "a"])))
def test_mending_a_block_never_changes_its_text(pieces):
    name = "".join(pieces)
    block = f"/* <![CDATA[ */ {json.dumps({'name': name})[:-1]}, }} /* ]]> */"
    assert markup_of(BeautifulSoup(script(block), "html.parser")).things == [{"name": name}]


def test_a_closed_accordion_is_read(site):
    panel = '<div><h3 class="accordion-title">{}</h3><div class="accordion-body" style="display:none">{}</div></div>'
    panels = panel.format("Do you engrave?", "Yes, for £6.") + panel.format("Can I visit?", "Yes, on Fridays.")
    site.pages["/help"] = page("FAQ", panels)
    connect(site)
    assert Entry.objects.get(kind="faq", title="Do you engrave?").body == "Yes, for £6."


def test_links_are_followed_from_the_base_address(site):
    site.pages["/"] = page("Welcome", "", '<base href="/info/">', links("repairs"))
    site.pages["/info/repairs"] = page("Repairs", RETURNS)
    connect(site)
    assert "info/repairs" in policies()


def test_a_page_is_kept_once_whatever_its_addresses(site):
    link_from_home(site, "/returns?from=footer", "/returns?lang=en", "/index.html")
    site.pages["/"] = site.pages["/index.html"] = site.pages["/"].replace("</main>", f"{TEXT}</main>")
    connect(site)
    assert policies() == {"returns", "shipping"}


@pytest.mark.parametrize("path", ["/checkout", "/shop/checkout", "/en/cart"])
def test_the_checkout_is_no_policy(site, path):
    site.pages[path] = page("Checkout", "<p>Your basket is empty. Add something to it, then come back here.</p>")
    link_from_home(site, path)
    assert "It is the basket, the checkout or the account" in connect(site)
    assert policies() == {"returns", "shipping"}


def test_a_site_that_scripts_build_is_told_what_to_do(site):
    site.goods, site.pages = {}, {"/": '<!doctype html><div id="root"></div><script src="/app.js"></script>'}
    with pytest.raises(CommandError, match="builds its pages with scripts"):
        connect(site)
