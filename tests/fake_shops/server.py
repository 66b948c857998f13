"""What the fake shops share: a web server with faults, a stock of goods, and a small site."""

import base64
import hmac
import json
import socket
import threading
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import httpx

HANG_UP = "hang up"
RETURNS = "<p>You can return anything within 45 days of delivery. We pay the postage.</p>"
SHIPPING = "<p>We deliver within 3 working days. Delivery costs £4.50.</p>"
FAQ = "<h2>Do you wrap gifts?</h2><p>Yes, in brown paper.</p><h2>Can I collect?</h2><p>Yes, on Saturdays.</p>"


@dataclass
class Keys:
    key: str = ""
    secret: str = ""
    token: str = ""


@dataclass
class Variant:
    id: int
    sku: str
    price: str
    size: str = ""
    was: str | None = None
    stock: int = 5
    is_published: bool = True


@dataclass
class Goods:
    id: int
    title: str
    variants: list[Variant]
    about: str = ""
    state: str = "live"  # or draft, unlisted
    extra: dict = field(default_factory=dict)  # Laid over what the platform says of it.
    updated_at: datetime = datetime(2020, 1, 1, tzinfo=UTC)

    @property
    def handle(self):
        return self.title.lower().replace(" ", "-")


@dataclass
class Purchase:
    """Two mugs at 12 with 4 off, a lamp at 60, and 5 for postage."""

    id: int
    number: str
    email: str = "Fern@example.com"
    is_paid: bool = True
    is_sent: bool = False
    is_cancelled: bool = False
    is_manual: bool = False
    refunds: list = field(default_factory=list)  # {"amount", "note", "state"}
    meta: list = field(default_factory=list)  # What WooCommerce's features and plugins have noted on it.
    address: dict = field(
        default_factory=lambda: (
            {"first": "Fern", "last": "Moss", "line1": "4 Mill Lane", "city": "Ludlow"}
            | {"postcode": "SY8 1AA", "phone": "01632 960001"}
        )
    )
    returns: list = field(default_factory=list)  # Shopify's: {"lines", "new", "fee", "note", "is_processed"}
    removed: Counter = field(default_factory=Counter)  # By line: what an edit took out.
    outstanding: Decimal = Decimal(0)
    invoices: int = 0
    parcel_state: str = "FULFILLED"
    lines = ((1, "MUG-1", "Stone Mug", 2, Decimal(24), Decimal(4)), (2, "LAMP-1", "Brass Lamp", 1, Decimal(60), 0))
    total = Decimal(85)
    placed_at = datetime.now(UTC) - timedelta(days=2)

    @property
    def refunded(self):
        return sum((each["amount"] for each in self.refunds if each["state"] != "FAILURE"), Decimal(0))


@dataclass
class Request:
    method: str
    target: str
    headers: object
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    def has(self, text):
        return text in f"{self.method} {self.target}" or text.encode() in self.body


def as_json(value, status=200, **headers):
    return status, json.dumps(value, default=str), {"Content-Type": "application/json", **headers}


def page(title, main, head="", footer=""):
    return (
        f"<!doctype html><html><head><title>{title} – Oak & Ember</title>{head}</head><body>"
        f"<nav><a href='/'>Home</a></nav><main><h1>{title}</h1>{main}</main><footer>{footer}</footer></body></html>"
    )


def links(*paths):
    return " ".join(f"<a href='{path}'>{path}</a>" for path in paths)


class FakeShop(ThreadingHTTPServer):
    """`before` and `after` map a part of a request to a function. What that returns, if anything, is the answer."""

    daemon_threads = True

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}"
        self.requests, self.before, self.after, self.pages, self.webhooks = [], {}, {}, {}, []
        self.goods = {
            1: Goods(1, "Stone Mug", [Variant(11, "MUG-1", "12.00")], "<p>Thrown by hand &amp; glazed.</p>"),
            2: Goods(2, "Brass Lamp", [Variant(21, "LAMP-1", "60.00", was="75.00")]),
            3: Goods(
                3, "Linen Apron", [Variant(31, "APR-S", "28.00", "S"), Variant(32, "APR-L", "31.00", "L", stock=0)]
            ),
            4: Goods(4, "Secret Kettle", [Variant(41, "KET-1", "90.00")], state="draft"),
        }
        self.orders = {501: Purchase(501, "1001", is_sent=True), 502: Purchase(502, "1002")}
        self.orders[503] = Purchase(503, "10011", "not-fern@example.com")
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A desk that is killed hangs up."""

    def answer(self, request):
        found = self.pages.get(request.target, self.pages.get(request.path))
        if found is None:
            return 404, page("Not found", ""), {}
        return found if isinstance(found, tuple) else (200, found, {})

    def on_sale(self):
        return [goods for goods in self.goods.values() if goods.state == "live"]

    def add_goods(self, count):
        for id_ in range(1000, 1000 + count):
            self.goods[id_] = Goods(id_, f"Candle {id_}", [Variant(id_ * 1000, f"C-{id_}", "3.00")])

    def set_price(self, id_, price):
        self.goods[id_].variants[0].price, self.goods[id_].updated_at = price, datetime.now(UTC)

    def asked(self, text):
        return [request for request in self.requests if request.has(text)]

    def webhook(self, id_, event="update"):
        """Its body and headers."""
        raise NotImplementedError

    def send_webhook(self, id_):
        body, headers = self.webhook(id_)
        httpx.post(self.webhooks[0]["url"], content=body, headers=headers, trust_env=False).raise_for_status()


def signature(secret, body):
    return base64.b64encode(hmac.digest(secret.encode(), body, "sha256")).decode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def log_message(self, *args):
        pass

    def do_GET(self):
        shop, body = self.server, self.rfile.read(int(self.headers["Content-Length"] or 0))
        shop.requests.append(request := Request(self.command, self.path, self.headers, body))
        if not (answer := self._fault(shop.before, request)):
            answer = shop.answer(request)
            answer = self._fault(shop.after, request) or answer
        if answer == HANG_UP:
            self.close_connection = True
            return self.connection.shutdown(socket.SHUT_RDWR)
        status, content, headers = answer
        content = content if isinstance(content, bytes) else content.encode()
        self.send_response(status)
        for name, value in (
            {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(content)} | headers
        ).items():
            self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(content)

    do_POST = do_PUT = do_GET

    def _fault(self, faults, request):
        return next(filter(None, (fault() for text, fault in list(faults.items()) if request.has(text))), None)
