"""A WooCommerce shop, written from the documentation and source of its REST API and Store API."""

import base64
import json
import re
from datetime import UTC, datetime
from decimal import Decimal
from urllib.parse import quote

from tests.fake_shops.server import FAQ, RETURNS, FakeShop, Keys, as_json, links, page, signature

_ADDRESS = {"first_name": "first", "last_name": "last", "address_1": "line1", "address_2": "line2"}
_ADDRESS |= {"city": "city", "state": "region", "postcode": "postcode", "phone": "phone"}


def error(code, message, status):
    return as_json({"code": code, "message": message, "data": {"status": status}}, status)


class FakeWooCommerce(FakeShop):
    platform, keys = "woocommerce", Keys("ck_3f9a0b", "cs_77c1e2")

    def __init__(self, tls=None):
        super().__init__(tls)
        self.may_write, self.drops_the_header, self.has_plain_permalinks, self.numbers_are_ids = (
            True,
            False,
            False,
            False,
        )
        self.settings = {
            "general": {"woocommerce_currency": "GBP", "woocommerce_calc_taxes": "no"},
            "products": {"woocommerce_weight_unit": "kg", "woocommerce_dimension_unit": "cm"},
            "tax": {"woocommerce_prices_include_tax": "no", "woocommerce_tax_display_shop": "incl"},
        }
        self._nonces = set()
        self.pages = {
            "/": page("Welcome", "", footer=links("/refund_returns/", "/faq/", "/basket/")),
            "/refund_returns/": page("Returns", RETURNS),
            "/faq/": page("FAQ", FAQ),
            "/basket/": page(
                "Basket", f"<p>{'Your basket is empty. ' * 3}</p>", "<meta name='robots' content='noindex'>"
            ),
        }

    def webhook(self, id_, event="update"):
        body = json.dumps({"id": id_, "price": "1.00"}).encode()
        signed = signature(self.webhooks[0]["secret"], body)
        return body, {"X-WC-Webhook-Topic": f"product.{event}d", "X-WC-Webhook-Signature": signed}

    def answer(self, request):
        pretty = "" if self.has_plain_permalinks else request.path.partition("/wp-json")[2]
        if not (route := request.query.get("rest_route") or pretty):
            return super().answer(request)
        if route == "/wc/store/v1/products":
            return self._store_products(request.query)
        if not self._is_signed_in(request):
            return error("woocommerce_rest_cannot_view", "Sorry, you cannot list resources.", 401)
        if request.method != "GET" and not self.may_write:
            return error("woocommerce_rest_authentication_error", "The API key does not have write permissions.", 401)
        name = re.sub(r"/\d+", "/n", route).replace("/wc/v3", request.method.lower()).replace("/", "_")
        if name.startswith("get_settings"):
            return as_json([{"id": id_, "value": v} for id_, v in self.settings[route.rpartition("/")[2]].items()])
        given = json.loads(request.body) if request.body else request.query
        return getattr(self, name)(given, *map(int, re.findall(r"/(\d+)", route)))

    def _is_signed_in(self, request):
        basic = "Basic " + base64.b64encode(f"{self.keys.key}:{self.keys.secret}".encode()).decode()
        if self.url.startswith("https") and not self.drops_the_header and request.headers["Authorization"] == basic:
            return True
        given = request.query
        if not (claimed := given.pop("oauth_signature", "")) or given["oauth_nonce"] in self._nonces:
            return False
        self._nonces.add(given["oauth_nonce"])
        pairs = "&".join(f"{quote(name, safe='')}={quote(value, safe='')}" for name, value in sorted(given.items()))
        signed = "&".join([request.method, quote(self.url + request.path, safe=""), quote(pairs, safe="")])
        expected = signature(f"{self.keys.secret}&", signed.encode())
        return (given["oauth_consumer_key"], claimed) == (self.keys.key, expected)

    def _list(self, query, items, convert):
        if "include" in query:
            items = [item for item in items if str(item.id) in query["include"].split(",")]
        size, number = int(query.get("per_page", 10)), int(query.get("page", 1))
        if size > 100:
            return error("rest_invalid_param", "Invalid parameter(s): per_page", 400)
        found = [convert(item) for item in items[size * (number - 1) : size * number]]
        if fields := query.get("_fields"):
            found = [{name: each[name] for name in fields.split(",")} for each in found]
        return as_json(found, **{"X-WP-Total": len(items), "X-WP-TotalPages": -(-len(items) // size)})

    def get_products(self, query):
        since = datetime.fromisoformat(query.get("modified_after", "2000-01-01")).replace(tzinfo=UTC)
        return self._list(query, [goods for goods in self.goods.values() if goods.updated_at > since], self._product)

    def get_products_n_variations(self, query, id_):
        def variation(variant):
            options = [{"name": "Size", "option": variant.size}] if variant.size else []
            return {"id": variant.id, "attributes": options} | _offer(variant, f"P{id_}")

        return self._list(query, self.goods[id_].variants, variation)

    def _named(self, goods):
        varies = len(goods.variants) > 1
        return {
            "id": goods.id,
            "name": goods.title,
            "type": "variable" if varies else "simple",
            "sku": f"P{goods.id}" if varies else goods.variants[0].sku,
            "permalink": f"{self.url}/product/{goods.handle}/",
            "description": goods.about,
            "categories": [{"name": "Kitchen &amp; home"}],
        }

    def _product(self, goods):
        sizes = [{"name": "Size", "visible": True, "variation": True, "options": ["S", "M", "L"]}]
        shown = {
            "status": "draft" if goods.state == "draft" else "publish",
            "attributes": sizes * (len(goods.variants) > 1),
        }
        shown["catalog_visibility"] = "hidden" if goods.state == "unlisted" else "visible"
        return _offer(goods.variants[0]) | self._named(goods) | shown | goods.extra

    def _store_products(self, query):
        published = [goods for goods in self.goods.values() if goods.state != "draft"]
        if query.get("type") == "variation":
            owners = {v.id: goods for goods in published if len(goods.variants) > 1 for v in goods.variants}
            variants = [v for goods in published for v in goods.variants if v.id in owners]
            variants = [v for v in variants if "after" not in query or getattr(v, "is_changed", False)]
            return self._list(
                query,
                variants,
                lambda v: (
                    {"id": v.id, "parent": owners[v.id].id, "sku": v.sku or f"P{owners[v.id].id}"} | self._shown(v)
                ),
            )
        if query.get("catalog_visibility") == "hidden":
            published = [goods for goods in published if goods.state == "unlisted"]
        return self._list(query, published, self._store_product)

    def _store_product(self, goods):
        terms = [{"name": size, "slug": size.lower()} for size in "SML"]
        variations = [
            {"id": v.id, "attributes": [{"name": "Size", "value": v.size.lower() or None}]} for v in goods.variants
        ] * (len(goods.variants) > 1)
        attributes = [{"name": "Size", "has_variations": True, "terms": terms}] * bool(variations)
        own = {"attributes": attributes, "variations": variations}
        return self._named(goods) | self._shown(goods.variants[0]) | own | goods.extra

    def _shown(self, variant):
        rate = 120 if self.settings["general"]["woocommerce_calc_taxes"] == "yes" else 100
        price, regular = (str(int(Decimal(each or 0) * rate)) for each in (variant.price, variant.was or variant.price))
        prices = {"price": price, "regular_price": regular, "currency_code": "GBP", "currency_minor_unit": 2}
        return {"prices": prices, "is_in_stock": variant.stock > 0, "is_purchasable": bool(variant.price)}

    def get_webhooks(self, query):
        return as_json([hook | {"secret": None} for hook in self.webhooks], **{"X-WP-Total": len(self.webhooks)})

    def post_webhooks(self, given):
        self.webhooks.append(given | {"id": len(self.webhooks), "url": given["delivery_url"]})
        return as_json({}, 201)

    def put_webhooks_n(self, given, id_):
        self.webhooks[id_] |= given
        return as_json({})

    def get_orders(self, query):
        text = query.get("search", "").lower()
        found = [o for o in reversed(self.orders.values()) if text in f"{o.number} {o.email}".lower()]
        return self._list(query, found, self._order)

    def put_orders_n(self, given, id_):
        self.orders[id_].is_cancelled = given.get("status") == "cancelled"
        self.orders[id_].address |= {_ADDRESS[name]: value for name, value in given.get("shipping", {}).items()}
        return as_json(self._order(self.orders[id_]))

    def get_orders_n_fulfillments(self, query, id_):
        sent = {"_shipment_provider": "Example Post", "_tracking_number": "EP-77"}
        meta = [{"key": key, "value": value} for key, value in sent.items()]
        return as_json([{"status": "fulfilled", "is_fulfilled": True, "meta_data": meta}])

    def get_orders_n_refunds(self, query, id_):
        return as_json(
            [
                {"meta_data": each.get("meta_data", []), "refunded_payment": each["state"] == "SUCCESS"}
                | {"reason": each["note"], "date_created_gmt": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}"}
                for each in self.orders[id_].refunds
            ]
        )

    def post_orders_n_refunds(self, given, id_):
        """It has no idempotency key: the same request twice pays twice."""
        order, amount = self.orders[id_], Decimal(given["amount"])
        if amount > order.total - order.refunded:
            return error("woocommerce_rest_cannot_create_order_refund", "Invalid refund amount.", 500)
        order.refunds.append(
            {"amount": amount, "note": given.get("reason", ""), "state": "SUCCESS", **given} | {"amount": amount}
        )
        return as_json({"id": 9}, 201)

    def _order(self, order):
        status = "cancelled" if order.is_cancelled else "completed" if order.is_sent else "processing"
        tracking = {"tracking_provider": "", "custom_tracking_provider": "Example Post", "tracking_number": "EP-42"}
        tracking["custom_tracking_link"] = "https://post.example/t?n=%1$s"
        lines = [
            {"id": id_, "sku": sku, "name": name, "quantity": count, "total": str((total - off) * Decimal("0.8"))}
            | {"total_tax": str(tax := (total - off) * Decimal("0.2")), "taxes": [{"id": 7, "total": str(tax)}]}
            for id_, sku, name, count, total, off in order.lines
        ]
        return {
            "id": order.id,
            "number": str(order.id) if self.numbers_are_ids else order.number,
            "status": "refunded"
            if order.refunded == order.total
            else status
            if order.is_paid or order.is_cancelled
            else "pending",
            "currency": "GBP",
            "total": str(order.total),
            "date_created_gmt": f"{order.placed_at:%Y-%m-%dT%H:%M:%S}",
            "date_paid_gmt": f"{order.placed_at:%Y-%m-%dT%H:%M:%S}" if order.is_paid else None,
            "payment_method": "bacs" if order.is_manual else "stripe",
            "billing": {"email": order.email},
            "shipping": {name: order.address.get(part, "") for name, part in _ADDRESS.items()} | {"country": "GB"},
            "line_items": lines,
            "refunds": [{"reason": each["note"], "total": str(-each["amount"])} for each in order.refunds],
            "meta_data": [{"key": "_wc_shipment_tracking_items", "value": [tracking]}] * order.is_sent + order.meta,
        }


def _offer(variant, parents_sku=""):
    return {
        "sku": variant.sku or parents_sku,
        "price": variant.price,
        "regular_price": variant.was or variant.price,
        "sale_price": variant.price if variant.was else "",
        "stock_status": "instock" if variant.stock else "outofstock",
    }
