"""A shop connected by Shopify's Admin GraphQL API."""

import json
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from html import escape

from catalog.importing.headings import has_word
from catalog.importing.schema import BadValue, Doubt
from catalog.importing.to_markdown import from_html
from catalog.sources.connectors.base import ApiConnector, Declined, Hints, Keys, spellings_of
from catalog.sources.connectors.shop_data import FOR_THE_TRADE, Contents, Page, Product, Progress, Request, ShopOrder
from catalog.sources.connectors.shopify import changes, orders, products
from catalog.sources.connectors.shopify.api import Api
from catalog.sources.connectors.shopify.products import PAGE_INFO, SEO_HIDDEN
from catalog.sources.connectors.website.pages import MAX_BYTES, WebPage
from catalog.sources.connectors.website.site import Site, path_of
from catalog.text.words import code_of

SCOPES = ("read_products", "read_legal_policies", "read_online_store_pages")
_SCOPES = "{ currentAppInstallation { accessScopes { handle } } }"
_SHOP = "{ shop { currencyCode primaryDomain { url } shopPolicies { type title body } } }"
_PAGES = f"""query ($after: String) {{
    pages(first: 50, after: $after) {{ {PAGE_INFO} nodes {{ handle title body isPublished {SEO_HIDDEN} }} }} }}"""
_CHANGED = f"""query ($search: String!, $after: String) {{
    products(first: 250, after: $after, query: $search) {{ {PAGE_INFO} nodes {{ id }} }} }}"""
_CHANGED_VARIANTS = f"""query ($search: String!, $after: String) {{
    productVariants(first: 250, after: $after, query: $search) {{ {PAGE_INFO} nodes {{ product {{ id }} }} }} }}"""
_STOCKED = "query ($id: ID!) { inventoryItem(id: $id) { variants(first: 50) { nodes { product { id } } } } }"
_SUBSCRIBED = "query ($uri: String!) { webhookSubscriptions(first: 50, uri: $uri) { nodes { topic } } }"
_SUBSCRIBE = """mutation ($topic: WebhookSubscriptionTopic!, $uri: String!) {
    webhookSubscriptionCreate(topic: $topic, webhookSubscription: { uri: $uri, format: JSON }) {
        userErrors { message } } }"""
_INVENTORY_ITEM = "gid://shopify/InventoryItem/"


class Shopify(ApiConnector):
    label = "Shopify"
    description = "Shopify's keys: also orders, and changes within seconds"
    signature_header = "X-Shopify-Hmac-Sha256"
    repeats_safely = True

    @cached_property
    def api(self) -> Api:
        return Api(self.address, self.keys, self.client)

    @staticmethod
    def missing_keys(keys: Keys) -> str:
        if keys.token or (keys.key and keys.secret):
            return ""
        return "the app's client ID and secret, or its access token"

    def read(self, hints: Hints) -> Contents:
        if missing := [scope for scope in SCOPES if scope not in self._scopes]:
            raise BadValue(f"The app lacks these scopes: {', '.join(missing)}. Add them in Shopify, and approve them.")
        shop = self.api.query(_SHOP)["shop"]
        contents = Contents("Shopify's Admin API", products.read_all(self.api, shop["currencyCode"]), [])
        site = Site(shop["primaryDomain"]["url"], self.client)
        for page in self._pages(site.address, shop["shopPolicies"]):
            # Shopify's generated policies are templates, with a branch for each country.
            if "{%" in page.markdown or "{{" in page.markdown:
                contents.warnings.append(f"{page.path} was left out: it is a template that only Shopify can fill in.")
                continue
            text_below_title = page.markdown.strip().partition("\n")[2].strip()
            if not text_below_title and page.path.startswith("/pages/") and hints.wants(page.path):
                self._read_from_the_site(page, site, hints, contents)
            contents.pages.append(page)
        return contents

    @staticmethod
    def _read_from_the_site(page: Page, site: Site, hints: Hints, contents: Contents) -> None:
        """Fills in a page's text from the public site. A page made of theme sections has no text in the API."""
        try:
            response = site.get(page.url, MAX_BYTES)
            if response.status != 200 or path_of(response.url) != page.path:
                raise BadValue(f"The site answered {response.status_line}, at {path_of(response.url)}.")
        except BadValue as error:
            problem = f"{page.path} is made of theme sections, and could not be read on the site. {error}"
            if page.url in hints.page_urls and not hints.trusts_changes:
                raise Doubt(problem) from None
            contents.warnings.append(problem)
            return
        if public_page := WebPage(response).as_text():
            page.markdown = public_page.markdown
            page.answers = public_page.answers
        else:
            contents.warnings.append(f"{page.path} has no text to read.")

    def changed_since(self, moment: datetime) -> set[str]:
        search = f"updated_at:>'{moment:%Y-%m-%dT%H:%M:%SZ}'"
        changed = list(self.api.nodes(_CHANGED, "products", search=search))
        for variant in self.api.nodes(_CHANGED_VARIANTS, "productVariants", search=search):
            changed.append(variant["product"])
        return {product["id"] for product in changed}

    def products(self, subjects: list[str]) -> dict[str, Product | None]:
        ids = {subject for subject in subjects if not subject.startswith(_INVENTORY_ITEM)}
        for subject in set(subjects) - ids:
            inventory_item = self.api.query(_STOCKED, id=subject)["inventoryItem"] or {}
            variants = inventory_item.get("variants") or {}
            ids |= {variant["product"]["id"] for variant in variants.get("nodes", ())}
        return {id_: products.read_one(self.api, id_) for id_ in sorted(ids)}

    def subscribe(self, url: str) -> None:
        if not self.keys.secret:
            raise BadValue("They are signed with the app's secret, which you have not entered.")
        wanted = {"PRODUCTS_CREATE", "PRODUCTS_UPDATE", "PRODUCTS_DELETE"}
        if "read_inventory" in self._scopes:
            wanted.add("INVENTORY_LEVELS_UPDATE")
        subscriptions = self.api.query(_SUBSCRIBED, uri=url)["webhookSubscriptions"]["nodes"]
        present = {subscription["topic"] for subscription in subscriptions}
        for topic in sorted(wanted - present):
            answer = self.api.query(_SUBSCRIBE, topic=topic, uri=url)
            if errors := answer["webhookSubscriptionCreate"]["userErrors"]:
                raise BadValue(f"Shopify refused them: “{errors[0]['message']}”")

    def webhook_secret(self) -> str:
        return self.keys.secret

    def subject_of(self, headers: Mapping[str, str], body: bytes) -> str:
        kind = headers.get("X-Shopify-Topic", "").partition("/")[0]
        if kind == "inventory_levels":
            return f"{_INVENTORY_ITEM}{int(json.loads(body)['inventory_item_id'])}"
        if kind == "products":
            return f"gid://shopify/Product/{int(json.loads(body)['id'])}"
        return ""

    def orders_numbered(self, number: str, emails: list[str]) -> list[ShopOrder]:
        spellings = [*spellings_of(number), f"#{number.removeprefix('#')}"]
        nodes = orders.search(self.api, name=spellings, confirmation_number=[code_of(number).upper()])
        for field in ("name", "confirmationNumber"):
            if ids := [node["id"] for node in nodes if code_of(node[field] or "") == code_of(number)]:
                return self._orders(ids[:2])
        return []

    def orders_of(self, email: str, count: int) -> list[ShopOrder]:
        nodes = orders.search(self.api, email=[email])
        ids = [node["id"] for node in nodes if (node["email"] or "").lower() == email]
        return self._orders(ids[:count])

    def order(self, id_: str) -> ShopOrder | None:
        return orders.read_order(self.api, id_)

    def try_orders(self) -> None:
        ids = [node["id"] for node in orders.search(self.api)]
        self._orders(ids[:1])

    def progress(self, order: ShopOrder, request: Request) -> Progress:
        if missing := [scope for scope in changes.scopes_for(request) if scope not in self._granted_scopes]:
            raise Declined(f"The Shopify app lacks the scope {missing[0]}.")
        return changes.progress(self.api, order, request)

    def carry_out(self, order: ShopOrder, request: Request, before_sending: Callable[[], None]) -> None:
        changes.carry_out(self.api, order, request, before_sending)

    def is_received(self, order: ShopOrder, request: Request) -> bool:
        return changes.is_received(self.api, order, request)

    def invoice(self, order: ShopOrder, request: Request) -> None:
        changes.invoice(self.api, order, request)

    def _orders(self, ids: list[str]) -> list[ShopOrder]:
        shop_orders = [self.order(id_) for id_ in ids]
        return [order for order in shop_orders if order]

    @cached_property
    def _granted_scopes(self) -> set[str]:
        return {scope["handle"] for scope in self.api.query(_SCOPES)["currentAppInstallation"]["accessScopes"]}

    @property
    def _scopes(self) -> set[str]:
        """The app's scopes. Each write scope is given as the read scope that it includes."""
        return {scope.replace("write_", "read_") for scope in self._granted_scopes}

    def _pages(self, site: str, policies: list[dict[str, str]]) -> Iterator[Page]:
        """Yields the shop's policies and its published pages."""
        nodes_by_path = {}
        for policy in policies:
            handle = policy["type"].lower().replace("_", "-")
            nodes_by_path[f"/policies/{handle}"] = policy
        for node in self.api.nodes(_PAGES, "pages"):
            if node["isPublished"]:
                nodes_by_path[f"/pages/{node['handle']}"] = node
        for path, node in nodes_by_path.items():
            markdown = from_html(f"<main><h1>{escape(node['title'])}</h1>{node['body']}</main>")
            if products.is_hidden(node):
                reason = "The shop hides it from its search."
            elif has_word(node["title"], "trade"):
                reason = FOR_THE_TRADE
            else:
                reason = ""
            yield Page(path, site.rstrip("/") + path, node["title"], markdown, left_out_because=reason)
