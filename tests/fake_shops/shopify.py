"""A Shopify shop. Its Admin API runs each query against Shopify's schema, with scopes, paging, cost and throttling."""

import json
import re
import secrets
import time
from datetime import datetime
from functools import cache
from urllib.parse import parse_qsl

from graphql import GraphQLError, NoDeprecatedCustomRule, execute_sync, parse, specified_rules, validate

from tests.fake_shops import shopify_schema
from tests.fake_shops.server import FAQ, RETURNS, SHIPPING, FakeShop, Keys, as_json, links, page, signature
from tests.fake_shops.shopify_orders import Orders, connection, gid, number_in

_SCOPES = {
    **dict.fromkeys(("product", "products", "productVariants"), "read_products"),
    **dict.fromkeys(("order", "orders"), "read_orders"),
    **dict.fromkeys(("refundCreate", "orderCancel", "orderUpdate", "orderInvoiceSend"), "write_orders"),
    **dict.fromkeys(("orderEditBegin", "orderEditSetQuantity", "orderEditAddVariant"), "write_order_edits"),
    "orderEditCommit": "write_order_edits",
    **dict.fromkeys(("returnableFulfillments", "returnCreate", "returnProcess"), "write_returns"),
    "pages": "read_online_store_pages",
    "inventoryItem": "read_inventory",
}


@cache
def _checked(query):
    document = parse(query)
    return document, validate(shopify_schema.schema(), document, [*specified_rules, NoDeprecatedCustomRule])


class FakeShopify(FakeShop):
    platform, keys = "shopify", Keys("client-id-3f9a", "shpss_secret_77c1")

    def __init__(self):
        shopify_schema.schema()
        super().__init__()
        self.scopes, self.tokens = {*_SCOPES.values(), "read_legal_policies"}, set()
        self.points, self.restore_rate, self._filled_at, self.throttled = 1000, 10**6, time.monotonic(), 0
        self.refund_state, self.cancels_at_once, self._refund_keys = "SUCCESS", True, set()
        self.edits, self.shows_addresses = {}, True
        self.texts = {"shipping": ("Shipping", SHIPPING), "faq": ("FAQ", FAQ), "trade": ("Wholesale terms", SHIPPING)}
        self.pages = {f"/pages/{handle}": page(*text) for handle, text in self.texts.items()} | {
            "/": page(
                "Welcome",
                links("/collections/all"),
                '<script>Shopify.currency = {"active":"GBP","rate":"1.0"};</script>',
                links("/pages/shipping", "/pages/faq", "/policies/refund-policy", "/cart"),
            ),
            "/robots.txt": "User-agent: *\nDisallow: /admin\nDisallow: /cart\nDisallow: /policies/",
            "/policies/refund-policy": page("Refund policy", RETURNS),
        }

    def convert_prices(self):
        """As for a visitor from another country."""
        self.pages["/"] = self.pages["/"].replace('"rate":"1.0"', '"rate":"0.86"')

    def webhook(self, id_, event="update"):
        body = json.dumps({"id": id_, "title": "Out of date", "variants": [{"price": "1.00"}]}).encode()
        return body, {
            "X-Shopify-Topic": f"products/{event}",
            "X-Shopify-Hmac-Sha256": signature(self.keys.secret, body),
        }

    def answer(self, request):
        if request.path == "/products.json":
            size, number = int(request.query.get("limit", 30)), int(request.query.get("page", 1))
            return as_json(
                {"products": [_public(each) for each in self.on_sale()[size * (number - 1) : size * number]]}
            )
        if request.path == "/admin/oauth/access_token":
            wanted = {"grant_type": "client_credentials", "client_id": self.keys.key, "client_secret": self.keys.secret}
            if dict(parse_qsl(request.body.decode())) != wanted:
                return as_json({"error": "invalid_client"}, 400)
            self.tokens.add(token := f"shpat_{secrets.token_hex(8)}")
            return as_json({"access_token": token, "expires_in": 86399})
        if request.path != f"/admin/api/{shopify_schema.VERSION}/graphql.json":
            return super().answer(request)
        if request.headers["X-Shopify-Access-Token"] not in self.tokens:
            return as_json({"errors": "[API] Invalid API key or access token"}, 401)
        return as_json(self._execute(**json.loads(request.body)))

    def _execute(self, query, variables):
        schema, (document, errors) = shopify_schema.schema(), _checked(query)
        if errors:
            return {"errors": [error.formatted for error in errors]}
        (operation,) = document.definitions
        cost = shopify_schema.cost(operation.selection_set, schema.get_root_type(operation.operation), variables)
        now = time.monotonic()
        self.points, self._filled_at = min(1000, self.points + (now - self._filled_at) * self.restore_rate), now
        bucket = {"maximumAvailable": 1000, "currentlyAvailable": self.points, "restoreRate": self.restore_rate}
        extensions = {"extensions": {"cost": {"requestedQueryCost": cost, "throttleStatus": bucket}}}
        if cost > self.points:
            self.throttled += 1
            code = "THROTTLED" if cost <= 1000 else "MAX_COST_EXCEEDED"
            return {"errors": [{"message": code.title(), "extensions": {"code": code}}]} | extensions
        self.points -= cost
        return execute_sync(schema, document, _Root(self), variable_values=variables).formatted | extensions


def _public(goods):
    variants = [
        {"sku": v.sku, "price": v.price, "compare_at_price": v.was, "available": v.stock > 0}
        | {"title": v.size or "Default Title", "option1": v.size or "Default Title", "option2": None}
        for v in goods.variants
    ]
    named = {"id": goods.id, "handle": goods.handle, "title": goods.title, "body_html": goods.about, "vendor": "Oak"}
    return named | {"product_type": "Kitchen", "tags": ["gift"], "options": [{"name": "Size"}], "variants": variants}


class _Root(Orders):
    def __init__(self, shop):
        self._shop = shop

    def __getattribute__(self, name):
        if (scope := _SCOPES.get(name)) and scope not in self._shop.scopes:
            message = f"Access denied for {name} field. Required access: `{scope}` access scope."
            raise GraphQLError(message, extensions={"code": "ACCESS_DENIED"})
        return super().__getattribute__(name)

    def currentAppInstallation(self, info):
        return {"accessScopes": [{"handle": scope} for scope in self._shop.scopes]}

    def shop(self, info):
        policies = [{"type": "REFUND_POLICY", "title": "Refund policy", "body": RETURNS}]
        policies += [{"type": "LEGAL_NOTICE", "title": "Legal notice", "body": ""}]
        return {"currencyCode": "GBP", "primaryDomain": {"url": self._shop.url}, "shopPolicies": policies}

    def pages(self, info, **paging):
        pages = [{"handle": h, "title": t, "body": b, "isPublished": True} for h, (t, b) in self._shop.texts.items()]
        return connection([*pages, pages[0] | {"handle": "draft", "isPublished": False}])(info, **paging)

    def products(self, info, query="", **paging):
        return connection(self._changed(query), self._product)(info, **paging)

    def productVariants(self, info, query="", **paging):
        if unpublished := re.fullmatch(r"published_status:unpublished(?: AND product_id:(\d+))?", query):
            pairs = [(goods, each) for goods in self._changed("") for each in goods.variants if not each.is_published]
            pairs = [pair for pair in pairs if unpublished[1] in (None, str(pair[0].id))]
        elif query.startswith("sku:"):
            text = json.loads(query.removeprefix("sku:"))
            pairs = [(goods, each) for goods in self._changed("") for each in goods.variants if text in each.sku]
        else:
            pairs = [(goods, variant) for goods in self._changed(query) for variant in goods.variants]
        return connection(pairs, lambda pair: self._variant(*pair))(info, **paging)

    def product(self, info, id):
        return (goods := self._shop.goods.get(number_in(id))) and self._product(goods)

    def inventoryItem(self, info, id):
        pairs = [(g, v) for g in self._shop.goods.values() for v in g.variants if v.id == number_in(id)]
        return {"variants": connection(pairs, lambda pair: self._variant(*pair))}

    def webhookSubscriptions(self, info, uri, **paging):
        return connection([hook for hook in self._shop.webhooks if hook["url"] == uri])(info, **paging)

    def webhookSubscriptionCreate(self, info, topic, webhookSubscription):
        self._shop.webhooks.append({"topic": topic, "url": webhookSubscription["uri"]})
        return {"userErrors": []}

    def _changed(self, query):
        since = query and datetime.fromisoformat(re.fullmatch("updated_at:>'(.+)'", query)[1])
        return [goods for goods in self._shop.goods.values() if not since or goods.updated_at > since]

    def _product(self, goods):
        is_draft = goods.state == "draft"
        return {
            "id": gid("Product", goods.id),
            "handle": goods.handle,
            "title": goods.title,
            "descriptionHtml": goods.about,
            "productType": "Kitchen",
            "vendor": "Oak",
            "tags": ["gift"],
            "status": {"live": "ACTIVE"}.get(goods.state, goods.state.upper()),
            "publishedAt": None if is_draft else "2020-01-01T00:00:00Z",
            "onlineStoreUrl": None if is_draft else f"{self._shop.url}/products/{goods.handle}",
            "requiresSellingPlan": False,
            "variants": connection(goods.variants, lambda variant: self._variant(goods, variant)),
        } | goods.extra

    def _variant(self, goods, variant):
        return {
            "id": gid("ProductVariant", variant.id),
            "product": {"id": gid("Product", goods.id)},
            "position": variant.id,
            "sku": variant.sku or None,
            "price": variant.price,
            "compareAtPrice": variant.was,
            "availableForSale": variant.stock > 0,
            "inventoryQuantity": variant.stock,
            "inventoryPolicy": "DENY",
            "selectedOptions": [{"name": "Size", "value": variant.size or "Default Title"}],
        }
