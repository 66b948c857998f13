import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_network

import pytest

from catalog.connectors.http import is_allowed
from catalog.feeds.schedule import claim_due_feeds
from catalog.feeds.sync import sync
from catalog.models import Entry, Feed, Variant

pytestmark = pytest.mark.cluster
THREE = b"name,price\nLamp,$5\nRug,$6\nMat,$7\n"


class Shop(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        shop = self.server
        is_known = self.headers["If-None-Match"] == f'"{hash(shop.body)}"'
        shop.statuses.append(302 if shop.redirect else 304 if is_known else shop.status)
        self.send_response(shop.statuses[-1])
        self.send_header("Location", shop.redirect)
        self.send_header("ETag", f'"{hash(shop.body)}"')
        self.send_header("Content-Length", shop.length or len(shop.body))
        self.end_headers()
        self.wfile.write(b"" if is_known else shop.body)
        shop.may_end.wait(20)


@pytest.fixture
def serve(library, settings):
    settings.FEED_NETWORKS, shops = [ip_network("127.0.0.1/32")], []

    def serve(host="127.0.0.1"):
        shops.append(shop := ThreadingHTTPServer((host, 0), Shop))
        shop.body, shop.status, shop.length, shop.redirect, shop.statuses = THREE, 200, 0, "", []
        shop.url, shop.may_end = f"http://{host}:{shop.server_port}/feed.csv", threading.Event()
        shop.may_end.set()
        threading.Thread(target=shop.serve_forever, args=[0.01], daemon=True).start()
        return shop

    yield serve
    for shop in shops:
        shop.may_end.set()
        shop.shutdown()
        shop.server_close()


def synced(location=None, **options):
    feed = Feed.objects.create(name="Shop", location=location) if location else Feed.objects.get()
    sync(feed, **options)
    return Feed.objects.get()


def on_offer():
    return dict(Variant.objects.filter(entry__active=True).values_list("key", "price"))


def test_a_feed_is_applied_and_then_asked_for_only_if_it_has_changed(serve):
    shop = serve()
    assert synced(shop.url).last_result.startswith("3 added")
    assert synced().last_result.startswith("Unchanged")
    shop.body = b"name,price\nLamp,$9\nRug,$6\n"
    synced()
    assert (shop.statuses, on_offer()) == ([200, 304, 200], {"Lamp": 9, "Rug": 6})


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"status": 503, "body": b"busy"}, "answered 503"),
        ({"body": b"name,price\nLamp,$9\nRug,cheap\n"}, "row 3"),
        ({"body": b"name,price\nLamp,$9\nRug,$6\n", "length": 99}, "cut off"),
        ({"body": b"x", "length": 10**9}, "limit of 100 MB"),
        ({"body": b"<html><body><p>Please sign in.</p></body></html>"}, "used to hold items"),
        ({"body": b"name,price\nLamp,$9\n"}, "most of the catalogue"),
        ({"redirect": "/again"}, "redirects more than"),
        ({"redirect": "file:///feed.csv"}, "not http or https"),
    ],
)
def test_a_failed_sync_changes_nothing_and_staff_are_told(serve, admin_client, fault, cause):
    shop = serve()
    synced(shop.url)
    vars(shop).update(fault)
    assert cause in synced().last_result
    assert on_offer() == {"Lamp": 5, "Rug": 6, "Mat": 7} and Entry.objects.count() == 3
    assert all("is failing" in admin_client.get(path).text for path in ("/staff/", "/admin/"))


def test_a_large_withdrawal_goes_through_when_it_is_meant(serve):
    shop = serve()
    synced(shop.url)
    shop.body = b"name,price\nLamp,$9\n"
    assert not synced(force=True).is_failing and on_offer() == {"Lamp": 9}


def test_a_stalled_download_is_cut_off(serve, settings):
    shop, settings.FEED_TIMEOUT = serve(), 0.3
    shop.length = 999
    shop.may_end.clear()
    assert synced(shop.url).is_failing and not on_offer()


def test_a_private_address_is_refused_directly_and_after_a_redirect(serve):
    allowed, private = serve(), serve("127.0.0.2")
    allowed.redirect = private.url
    for url in (private.url, allowed.url):
        Feed.objects.all().delete()
        assert "private network" in synced(url).last_result
    assert private.statuses == []


def test_only_public_addresses_are_allowed_by_default():
    private = "127.0.0.1 10.0.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1 ::ffff:10.0.0.1"
    assert [address for address in [*private.split(), "64:ff9b::a00:1"] if is_allowed(address)] == []
    assert is_allowed("93.184.216.34")


def test_a_file_feed_stays_inside_its_folder(library, settings, write):
    settings.FEED_DIR = write("feeds/list.csv", THREE).parent
    write("private.csv", THREE)
    assert "must be inside" in synced("../private.csv").last_result
    Feed.objects.all().delete()
    assert not synced("list.csv").is_failing and len(on_offer()) == 3


def test_a_feed_added_in_the_admin_is_due_once(admin_client):
    feed = {"name": "Shop", "location": "list.csv", "minutes": 5, "enabled": "on", "columns": "Tag=price"}
    assert "not a currency" in admin_client.post("/admin/catalog/feed/add/", feed | {"currency": "zzz"}).text
    admin_client.post("/admin/catalog/feed/add/", feed | {"currency": "EUR"})
    assert [(feed.options["currency"], feed.options["column"]) for feed in claim_due_feeds()] == [
        ("EUR", ["Tag=price"])
    ]
    assert claim_due_feeds() == []


def test_a_feeds_result_names_an_encoding_that_was_assumed(serve):
    shop = serve()
    shop.body = "name,price\nCafé table,£5\n".encode("cp1252")
    assert "Windows-1252. Does “Café table” look right?" in synced(shop.url).last_result


def test_a_stray_byte_in_a_utf8_feed_does_not_garble_the_catalogue(serve):
    shop = serve()
    shop.body = "name,price\nCafé table,$5\n".encode()
    synced(shop.url)
    shop.body += "Crème stool,$6\n".encode("cp1252")
    assert "used to be UTF-8" in synced().last_result and on_offer() == {"Café table": 5}


def test_a_windows_feed_keeps_working_and_keeps_its_warning(serve):
    shop = serve()
    shop.body = "name,price\nCafé table,$5\n".encode("cp1252")
    synced(shop.url)
    shop.body += "Crème stool,$6\n".encode("cp1252")
    assert synced().last_result.startswith("1 added") and on_offer() == {"Café table": 5, "Crème stool": 6}
    assert re.match("Unchanged.*Windows-1252", synced().last_result)
