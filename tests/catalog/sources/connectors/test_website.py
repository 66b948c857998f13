import gzip
import json
from decimal import Decimal

import httpx
import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from catalog.importing.schema import BadValue
from catalog.models import Entry
from catalog.sources.connectors.http import Client, Response
from catalog.sources.connectors.website.pages import WebPage
from catalog.sources.connectors.website.products import ProductReader
from catalog.sources.shops.connections import checked_address
from tests.fake_shops.fixtures import ON_OFFER, connect, prices, synced
from tests.fake_shops.server import RETURNS, links, page
from tests.fake_shops.static_site import json_ld, sitemap

BY_WEIGHT = {"price": 2.49, "referenceQuantity": {"value": 100, "unitText": "g"}}
URL = "https://shop.example/p/mug"


@pytest.fixture
def site(fake, engine):
    return fake("site")


def policies():
    return set(Entry.objects.filter(kind="policy", active=True).values_list("key", flat=True))


def read(html, currency=""):
    return ProductReader(WebPage(Response(URL, 200, httpx.Headers(), html.encode())), currency, "", []).read()


def offers(*blocks, currency=""):
    found = read("".join(map(json_ld, blocks)), currency)
    return [(o.price and str(o.price.normalize()), o.currency, o.price_note) for each in found for o in each.offers]


def mug(offer, **more):
    return {"@type": "Product", "name": "Mug", "offers": offer, **more}


def test_policies_are_read_but_not_news_lists_unlinked_or_forbidden_pages(site):
    said = connect(site)
    assert policies() == {"returns", "shipping"} and "forbids 1 of its pages, such as /staff" in said
    assert all(f"Page left out: {path}" in said for path in ("/kitchen", "/news/sale", "/partners"))
    assert Entry.objects.get(key="returns").body == f"# Returns\n\n{RETURNS[3:-4]}"
    assert not site.asked("/staff") and {request.headers["User-Agent"] for request in site.requests} == {"Factdesk"}


def test_the_owners_choice_of_pages_lasts(site):
    connect(site, "--skip", "/shipping", "--include", "/partners")
    synced()
    assert policies() == {"returns", "partners"} and not site.asked("/shipping")


def test_it_never_leaves_the_site(site, fake):
    other = fake("site")
    site.pages["/"] = page("Welcome", links(f"{other.url}/returns"), footer=links("/away", "/returns", "mailto:a@b.c"))
    site.pages["/away"] = 302, "", {"Location": f"{other.url}/shipping"}
    site.pages["/back-door"] = 302, "", {"Location": "/staff"}
    site.pages["/robots.txt"] += f"\nSitemap: {other.url}/sitemap.xml"
    connect(site)
    site.pages["/"] = 301, "", {"Location": other.url}
    assert f"redirects to another site, {other.url}" in synced().last_result
    assert not other.requests and not site.asked("/staff")


def test_robots_that_forbids_all_or_fails_stops_the_read_and_its_delay_is_kept(site, monkeypatch):
    for robots, cause in (("User-agent: factdesk\nDisallow: /", "forbids reading /"), ((500, "", {}), "busy or down")):
        site.pages["/robots.txt"] = robots
        with pytest.raises(CommandError, match=cause):
            connect(site)
    assert {request.path for request in site.requests} == {"/robots.txt"}
    site.pages["/robots.txt"], waits = "User-agent: *\nCrawl-delay: 500", []
    monkeypatch.setattr(Client, "wait", lambda client, seconds: waits.append(seconds))
    connect(site)
    assert len(waits) > 10 and min(waits[1:]) > 400


def test_nested_and_packed_sitemaps_and_none_at_all(site):
    site.pages["/sitemap.xml"] = sitemap([f"{site.url}/products.xml.gz"], "sitemapindex", "sitemap")
    site.pages["/products.xml.gz"] = gzip.compress(sitemap([f"{site.url}/p/brass-lamp"]).encode())
    connect(site)
    assert prices() == {"LAMP-1": "60.00"}
    del site.pages["/products.xml.gz"]
    assert "sitemap /products.xml.gz could not be read" in synced().last_result
    site.pages["/sitemap.xml"] = 404, "", {}
    synced()
    assert prices() == {"MUG-1": "12.00", "LAMP-1": "60.00"}  # One by way of the links, and one as it is known.


def test_a_page_that_is_diverted_fails_the_read_for_an_hour_and_is_then_gone(site, monkeypatch):
    connect(site)
    site.pages["/soon"] = page("Back soon", "<p>This part of the shop is closed for maintenance.</p>")
    site.pages["/p/brass-lamp"] = site.pages["/returns"] = 302, "", {"Location": "/soon"}
    assert synced().is_failing and "for the time being" in synced().last_result and prices() == ON_OFFER
    monkeypatch.setattr("catalog.sources.shops.sync.DOUBT_SECONDS", 0)
    assert not synced().is_failing and "LAMP-1" not in prices() and policies() == {"shipping"}


def test_a_page_of_faqs_is_not_replaced_by_a_challenge(site):
    connect(site)
    site.pages["/help"] = page("One moment", "<p>We are checking your browser before you go on.</p>")
    assert "used to be “a page of FAQs”" in synced().last_result


def test_the_number_of_pages_is_bounded(site, monkeypatch):
    monkeypatch.setattr("catalog.sources.connectors.website.crawl.MAX_PAGES", 3)
    assert "Only the first 3 pages" in connect(site) and not site.asked("/p/")


def test_a_policy_is_not_replaced_by_a_maintenance_page_but_may_be_revised_or_removed(site):
    connect(site)
    site.pages["/returns"] = page("Back soon", "<p>The shop is closed for maintenance. Please try later on.</p>")
    assert "is now another text" in synced().last_result and prices() == ON_OFFER
    site.pages["/returns"] = page("Returns", RETURNS.replace("45", "14"))
    site.pages["/shipping"] = 404, "", {}
    assert not synced().is_failing and policies() == {"returns"} and "14 days" in Entry.objects.get(key="returns").body


def test_a_help_centres_articles_and_marked_up_questions_are_read(site):
    question = {
        "@type": "Question",
        "name": "Is it safe?",
        "acceptedAnswer": {"text": "<p>Yes, it is lead-free.</p>"},
    }
    site.pages["/help"] = page("Help", links("/help/care"))
    site.pages["/help/care"] = page("Care", "<p>Wash every piece by hand, in warm water with a little soap.</p>")
    site.pages["/ask"] = page("Ask", "", json_ld({"@type": "FAQPage", "mainEntity": [question]}))
    connect(site)
    assert "help/care" in policies() and Entry.objects.get(title="Is it safe?").body == "Yes, it is lead-free."


def test_a_page_that_is_in_use_stays_unless_it_is_cut_off_and_a_broken_other_page_holds_nothing_up(site):
    connect(site)
    site.pages["/returns"] = page("Returns", RETURNS + links("/p/stone-mug"), "<meta name=robots content=noindex>")
    site.pages["/partners"] = 500, "", {}
    assert "/partners could not be read" in (shop := synced()).last_result and not shop.is_failing
    assert policies() == {"returns", "shipping"}
    site.pages["/returns"] = site.pages["/returns"].partition("We pay")[0]
    assert "/returns is cut off" in synced().last_result


def test_a_change_of_currency_is_not_applied_unseen(site):
    connect(site)
    site.pages["/p/stone-mug"] = page("Mug", "", json_ld(mug({"price": 15, "priceCurrency": "USD"}, sku="MUG-1")))
    assert "used to be in GBP, and is now in USD" in synced().last_result and prices() == ON_OFFER


def test_a_shop_in_a_folder_keeps_to_it_and_a_pasted_product_page_stands_for_the_site(site):
    url, site.url = site.url, f"{site.url}/fr"
    site.pages["/fr/"] = page("Bienvenue", "", footer=links("/fr/retours", "/fr/cgv", "/returns"))
    site.pages["/fr/retours"] = page("Retours", RETURNS)
    assert "/returns Returns. It is outside" in connect(site, "--dry-run")
    site.url = f"{url}/p/stone-mug"
    site.pages["/robots.txt"], site.pages["/sitemap.xml"] = "", sitemap([f"{url}/p/brass-lamp"])
    connect(site)
    assert "LAMP-1" in prices() and policies() >= {"returns", "shipping"}


def test_what_every_page_repeats_is_left_off_even_in_a_table_layout(site):
    def old_page(title, text):
        menu = f"<td><h1>Imkerei Müller</h1>Diese Seite verwendet Cookies.<br>{links('/a', '/b', '/c', '/d')}</td>"
        html = (
            f"<html><table><tr>{menu}<td><h2>{title}</h2>{text}<p>10% mit dem Newsletter</p></td></tr></table></html>"
        )
        return 200, html.encode("cp1252"), {"Content-Type": "text/html; charset=iso-8859-1"}

    site.pages = {
        f"/{name}": old_page(name, f"<p>Die Seite {name} hat ihren Text.</p>") for name in ("", "b", "c", "d")
    }
    site.pages["/a"] = old_page("Versand", "<table><tr><td>Land<td>Porto<tr><td>DE<td>5 €</table>")
    connect(site)
    assert Entry.objects.get(title="Versand").body == "## Versand\n\n| Land | Porto |\n| --- | --- |\n| DE | 5 € |"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<a href='/cdn-cgi/l'><span data-cfemail='2a4b6a4804494504'>[email]</span></a> is our address", "a@b.co. is"),
        (
            "<button><div><h3>Why?</h3></div></button><div><p style='display:none'>Because it lasts.</p></div>",
            "Why?\n\nB",
        ),
        (
            "<a role=tab href=#a>Tents</a><a role=tab href=#b>Pans</a><p id=a>5 years</p><p id=b>1 year</p>",
            "Pans\n\n1 y",
        ),
        ("<ul><li><h4><button>Why?</button></h4><div>Because it lasts for years.</div></li></ul>", "\n#### Why?\n"),
    ],
)
def test_text_that_a_browser_reveals_is_read(html, text):
    assert text in WebPage(Response(URL, 200, httpx.Headers(), page("Help", html).encode())).as_text().markdown


@pytest.mark.parametrize(
    ("offer", "expected"),
    [
        ({"price": 12.5, "priceCurrency": "EUR"}, ("12.5", "EUR", "")),
        ({"price": 1.299, "priceCurrency": "KWD"}, ("1.299", "KWD", "")),
        ({"price": "1.299,50", "priceCurrency": "eur"}, ("1299.5", "EUR", "")),
        ({"price": "1.299", "priceCurrency": "EUR"}, (None, "", "")),
        ({"price": "0.00", "priceCurrency": "EUR"}, (None, "EUR", "")),
        ({"minPrice": 8, "maxPrice": 9, "priceCurrency": "USD"}, ("8", "USD", "to $9")),
        ({"Price": "9"}, ("9", "", "")),
        ({"priceSpecification": {"minPrice": 8, "maxPrice": 9, "priceCurrency": "USD"}}, ("8", "USD", "to $9")),
        ({"priceSpecification": [BY_WEIGHT, {"price": 249}]}, ("249", "", "")),
        ({"priceSpecification": BY_WEIGHT}, ("2.49", "", "per 100 g")),
        ({"lowPrice": "8", "highPrice": "15", "priceCurrency": "GBP"}, ("8", "GBP", "to £15")),
        (
            {
                "priceSpecification": [
                    {"price": "25", "priceCurrency": "GBP", "priceType": "https://schema.org/ListPrice"},
                    {"price": "19", "priceCurrency": "GBP"},
                ]
            },
            ("19", "GBP", ""),
        ),
        (
            {"priceSpecification": {"price": "7", "priceCurrency": "GBP", "valueAddedTaxIncluded": False}},
            ("7", "GBP", "excl. tax"),
        ),
    ],
)
def test_the_forms_of_an_offer(offer, expected):
    assert offers(mug(offer)) == offers({"@graph": [{"@type": "WebSite"}, mug([offer])]}) == [expected]


def test_repeated_blocks_other_products_and_other_currencies_add_nothing():
    own = mug([{"price": "9", "priceCurrency": "USD"}, {"price": "8", "priceCurrency": "GBP"}])
    related = mug({"price": "3", "priceCurrency": "GBP"}, name="Jug", url="/p/jug")
    assert offers(own, own, related, currency="GBP") == [("8", "GBP", "")]
    assert offers(related) == []
    assert offers(mug({"price": 2}, url="http://[", image="//[")) == [("2", "", "")]


def test_a_broken_block_loses_no_other_and_microdata_is_read():
    (product,) = read(
        "<script type='application/ld+json'>{,}</script><div itemscope itemtype='https://schema.org/Product'>"
        "<h1 itemprop=name>Mug</h1><p itemprop=brand itemscope><b itemprop=name>Oak</b></p>"
        "<div itemprop=offers itemscope><span itemprop=price content=12.50>12,50 €</span>"
        "<meta itemprop=priceCurrency content=EUR><link itemprop=availability href='http://schema.org/SoldOut'></div></div>"
    )
    (offer,) = product.offers
    assert (product.title, product.attributes) == ("Mug", {"brand": "Oak"})
    assert (offer.price, offer.currency, offer.in_stock) == (Decimal("12.5"), "EUR", False)


NAMES = "@type @graph name url sku offers price lowPrice highPrice priceCurrency priceSpecification hasVariant image"
VALUES = st.sampled_from(["Product", "ProductGroup", "GBP", "9", "-1", "http://[", "", None, True, 1e400, 5])
ANY_JSON = st.recursive(
    VALUES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES.split()), inner)
)


@given(ANY_JSON, ANY_JSON, st.dictionaries(st.sampled_from(NAMES.split()), ANY_JSON, max_size=2))
def test_no_structured_data_breaks_the_reader_or_gives_a_price_that_it_lacks(price, offer, more):
    block = mug([{"price": price}, offer]) | more
    for product in read(json_ld(block)):
        assert all(each.price is None or str(int(each.price)) in json.dumps(block) for each in product.offers)


@pytest.mark.parametrize(
    ("pasted", "address"),
    [
        (" Shop.Example/ ", "https://shop.example"),
        ("http://shop.example:81/store/?utm=1#top", "http://shop.example:81/store"),
        ("https://admin.shopify.com/store/oak-ember/products", "https://oak-ember.myshopify.com"),
        ("https://shop.example/blog/wp-admin/admin.php?page=wc", "https://shop.example/blog"),
        ("bücher.example", "https://xn--bcher-kva.example"),
        *((text, None) for text in ("", "my shop", "ftp://shop.example", "https://a:b@shop.example", "x.y:99999")),
    ],
)
def test_an_address_as_people_paste_it(pasted, address):
    if address:
        assert checked_address(pasted) == address
    else:
        with pytest.raises(BadValue):
            checked_address(pasted)
