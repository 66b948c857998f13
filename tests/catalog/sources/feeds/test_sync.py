import gzip
import re
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_network

import pytest
from django.db import connection
from django.utils import timezone

from catalog.models import Entry, Feed, Variant
from catalog.sources.connectors.network import is_allowed
from catalog.sources.feeds.schedule import claim_due_feeds
from catalog.sources.feeds.sync import sync
from conversations.console.diagnostics import checks
from desk import scheduler
from tests.support import configure, import_files

THREE = b"name,price\nLamp,$5\nRug,$6\nMat,$7\n"


class Shop(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        shop = self.server
        is_known = self.headers["If-None-Match"] == f'"{hash(shop.body)}"'
        is_moved = shop.redirect and not self.path.endswith("moved.csv")
        shop.statuses.append(302 if is_moved else 304 if is_known else shop.status)
        shop.logins.append(self.headers["Authorization"])
        self.send_response(shop.statuses[-1])
        self.send_header("Location", shop.redirect)
        self.send_header("ETag", f'"{hash(shop.body)}"')
        for name, value in ({"Content-Length": shop.length or len(shop.body)} | shop.headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if is_known else shop.body)
        shop.may_end.wait(20)


@pytest.fixture
def serve(engine, settings):
    settings.FEED_NETWORKS, shops = [ip_network("127.0.0.1/32")], []

    def serve(host="127.0.0.1"):
        shops.append(shop := ThreadingHTTPServer((host, 0), Shop))
        shop.body, shop.status, shop.length, shop.redirect, shop.statuses = THREE, 200, 0, "", []
        shop.url, shop.may_end = f"http://{host}:{shop.server_port}/feed.csv", threading.Event()
        shop.headers, shop.logins = {}, []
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


@pytest.mark.cluster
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
        ({"body": b"<html><body><p>Please sign in.</p></body></html>"}, "should be a .csv file"),
        ({"body": b"name,price\nLamp,$9\n"}, "withdraw most"),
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


@pytest.mark.cluster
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


def test_a_file_feed_stays_inside_its_folder(engine, settings, write):
    settings.FEED_DIR = write("feeds/list.csv", THREE).parent
    write("private.csv", THREE)
    assert "must be inside" in synced("../private.csv").last_result
    Feed.objects.all().delete()
    assert not synced("list.csv").is_failing and len(on_offer()) == 3


@pytest.mark.cluster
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


@pytest.mark.parametrize("rest", [b"Mat,$1", b""])
def test_a_download_with_no_stated_length_that_is_cut_off_changes_nothing(serve, rest):
    shop = serve()
    shop.headers, shop.body = {"Content-Length": None}, THREE.replace(b"$7", b"$17")
    assert not synced(shop.url).is_failing
    shop.body = b"name,price\nLamp,$9\nRug,$6\n" + rest
    assert "cut off" in synced().last_result and on_offer() == {"Lamp": 5, "Rug": 6, "Mat": 17}
    assert not synced(force=True).is_failing and on_offer()["Lamp"] == 9


@pytest.mark.parametrize("missing", [1, 9])
def test_a_feed_with_no_final_line_break_is_not_applied_when_cut_off(serve, missing):
    shop = serve()
    shop.headers, shop.body = {"Content-Length": None}, b"name,price\nLamp,$15\nRug,$16\nMat,$17"
    synced(shop.url)
    shop.body = shop.body[:-missing]
    assert all("cut off" in synced().last_result for _ in range(2)) and on_offer() == {"Lamp": 15, "Rug": 16, "Mat": 17}


@pytest.mark.cluster
def test_a_last_row_that_stays_away_is_withdrawn_at_the_next_read(serve):
    shop = serve()
    shop.headers = {"Content-Length": None}
    synced(shop.url)
    shop.body = b"name,price\nLamp,$5\nRug,$6\n"
    assert [synced().is_failing for _ in range(2)] == [True, False] and "Mat" not in on_offer()


def test_a_half_written_file_changes_nothing(engine, settings, write, monkeypatch):
    settings.FEED_DIR = write("feeds/list.csv", b"name,price\nLamp,$5\n").parent
    with monkeypatch.context() as meanwhile:
        meanwhile.setattr("catalog.sources.feeds.sync.time.sleep", lambda seconds: write("feeds/list.csv", THREE))
        assert "when it was read again" in synced("list.csv").last_result and not on_offer()
    monkeypatch.setattr("catalog.sources.feeds.sync.SETTLE_SECONDS", 0)
    synced()
    write("feeds/list.csv", THREE[:-2] + b"1")
    assert "middle of a line" in synced().last_result and on_offer()["Mat"] == 7


@pytest.mark.cluster
def test_feeds_are_read_again_after_the_database_connection_is_lost(really_committed, monkeypatch):
    if connection.vendor == "sqlite":
        pytest.skip("SQLite has no server to lose.")
    monkeypatch.setattr(scheduler, "RETRY_SECONDS", 0)
    runs, is_claimed = [], threading.Event()

    def work():
        runs.append(1)
        if len(runs) == 1:
            connection.ensure_connection()
            connection.connection.close()
        claim_due_feeds()
        is_claimed.set()

    with scheduler.running([scheduler.PeriodicJob("feeds", 0.01, work, shutdown_seconds=10)]):
        assert is_claimed.wait(30) and len(runs) > 1


def test_an_overdue_feed_is_pointed_out(engine, admin_client, write):
    import_files(write("a.csv", THREE))
    Feed.objects.create(name="Shop", location="a.csv", next_read_at=timezone.now() - timedelta(hours=1))
    assert "is overdue" in admin_client.get("/staff/").text
    assert "overdue" in next(trial for trial in checks() if trial.part == "Catalogue").attempt()


BACK_SOON = b"<html><head><title>Maintenance</title></head><body><p>We'll be back soon.</p></body></html>"
POLICY = b"<html><body><h1>Returns</h1><p>Send goods back within 30 days, unused and in their box.</p></body></html>"


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("returns", POLICY),
        ("help", b"question,answer\nOpen?,Yes.\n"),
        ("items", THREE),
        ("new.csv", BACK_SOON),
        ("a.md", BACK_SOON),
    ],
)
def test_a_maintenance_page_is_not_applied(serve, name, first):
    shop = serve()
    shop.body = first
    synced(shop.url.replace("feed.csv", name))
    before, shop.body = list(Entry.objects.values()), BACK_SOON
    assert synced().is_failing and list(Entry.objects.values()) == before and bool(before) == (first != BACK_SOON)


def test_a_maintenance_page_in_the_shops_theme_does_not_replace_a_policy(serve):
    shop, page = serve(), "<html><body><h1>{}</h1><div>Acme sells pots, seeds and tools by post.</div></body></html>"
    shop.body = page.format("Returns").encode()
    synced(shop.url.replace("feed.csv", "returns"))
    shop.body = page.format("Back soon").encode()
    assert "another text" in synced().last_result


@pytest.mark.cluster
def test_a_feed_at_a_folders_address_leaves_an_imported_policy_alone(serve, write):
    import_files(write("returns.md", "Our own words."))
    (shop := serve()).body = POLICY
    synced(shop.url.replace("feed.csv", "trade/returns/index.html"))
    assert Entry.objects.get(key="returns").body == "Our own words." and Entry.objects.count() == 2


def test_the_guard_on_withdrawals_counts_the_feeds_own_entries(serve, write):
    import_files(write("many.csv", "name,price\n" + "".join(f"Pot {n},$1\n" for n in range(30))))
    synced((shop := serve()).url)
    shop.body = b"name,price\nLamp,$9\n"
    assert "Read now, even so" in synced().last_result and len(on_offer()) == 33
    Feed.objects.update(replace=False)
    shop.body = b"name,price,active\nLamp,$9,no\nRug,$6,no\n"
    assert "Read now, even so" in synced().last_result and len(on_offer()) == 33


@pytest.mark.parametrize(
    ("paths", "keys"),
    [
        (("returns/index.html", "shipping/index.html"), {"returns", "shipping"}),
        (("page?id=1", "page?id=2"), {"page", "feed-b"}),
    ],
)
def test_two_policy_feeds_whose_addresses_end_alike_keep_a_policy_each(serve, paths, keys):
    shop = serve()
    feeds = [
        Feed.objects.create(name=f"Feed {n}", location=shop.url.replace("feed.csv", p))
        for n, p in zip("AB", paths, strict=True)
    ]
    for days in (b"30", b"14"):
        shop.body = POLICY.replace(b"30", days)
        for feed in feeds:
            sync(feed)
    assert set(Entry.objects.filter(active=True, body__contains="14 days").values_list("key", flat=True)) == keys


@pytest.mark.parametrize(("name", "charset"), [("Łóżko dębowe", "windows-1250"), ("Стол", "windows-1251")])
def test_the_servers_charset_is_used(serve, name, charset):
    shop = serve()
    shop.body, shop.headers = (
        f"name,price\n{name},$5\n".encode(charset),
        {"Content-Type": f"text/csv; charset={charset}"},
    )
    assert "Warning" not in synced(shop.url).last_result and on_offer() == {name: 5}


def test_a_login_follows_a_redirect_to_the_same_server_only(serve):
    shop, other = serve(), serve()
    shop.redirect = shop.url.replace("feed", "moved")
    synced(shop.url.replace("//", "//shop:pw@"))
    shop.redirect = other.url
    synced()
    assert (shop.logins, other.logins) == (["Basic c2hvcDpwdw=="] * 3, [None])


@pytest.mark.parametrize(("ending", "headers"), [(".gz", {}), ("", {"Content-Encoding": "gzip"})])
def test_a_packed_feed_is_unpacked(serve, ending, headers):
    shop = serve()
    shop.body, shop.headers = gzip.compress(THREE), headers
    assert synced(shop.url + ending).last_result.startswith("3 added")


@pytest.mark.parametrize("in_bulk", [False, True])
@pytest.mark.parametrize(("answer", "left"), [({}, 3), ({"withdraw": "on"}, 0)])
def test_deleting_a_feed_offers_to_withdraw_its_entries(serve, admin_client, in_bulk, answer, left):
    feed = synced(serve().url)
    url, fields = "/admin/catalog/feed/", {"action": "delete_selected", "_selected_action": feed.pk} if in_bulk else {}
    url += "" if in_bulk else f"{feed.pk}/delete/"
    assert "3 published entries came from here" in admin_client.post(url, fields).text
    admin_client.post(url, fields | answer | {"post": "yes"})
    assert len(on_offer()) == left and not Feed.objects.exists()


def test_a_feed_speaks_of_its_form_and_is_read_again_when_the_time_zone_changes(serve):
    shop = serve()
    shop.body = b"name,price,Cost price\nLamp,$5,$2\n"
    assert "enter it under Publish" in synced(shop.url).last_result
    assert synced().last_result.startswith("Unchanged")
    configure(time_zone="Asia/Tokyo")
    assert synced().last_result.startswith("0 added")
