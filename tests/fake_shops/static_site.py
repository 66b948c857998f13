"""A shop with no API: a sitemap, and schema.org data on each product's page."""

import json

from tests.fake_shops.server import FAQ, RETURNS, SHIPPING, FakeShop, links, page


def json_ld(value):
    return f"<script type='application/ld+json'>{json.dumps(value)}</script>"


def sitemap(urls, kind="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    return f"<?xml version='1.0'?><{kind} xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>{entries}</{kind}>"


class StaticSite(FakeShop):
    def __init__(self):
        super().__init__()
        self.pages = {
            "/": page(
                "Welcome", links("/kitchen", "/news/sale"), footer=links("/returns", "/shipping", "/help", "/staff")
            ),
            "/robots.txt": f"User-agent: *\nDisallow: /staff\nSitemap: {self.url}/sitemap.xml",
            "/returns": page("Returns", RETURNS),
            "/shipping": page("Shipping", SHIPPING),
            "/help": page("FAQ", FAQ),
            "/staff": page("Rota", "<p>The code of the back door is written on the fridge upstairs.</p>"),
            "/partners": page("For partners", "<p>Our partners get forty percent off everything that we make.</p>"),
            "/kitchen": page("Kitchen", f"<p>All that you need for a kitchen.</p>{links('/p/stone-mug')} £12"),
            "/news/sale": page(
                "Spring sale",
                "<p>Everything is half price until the end of the week.</p>",
                json_ld({"@type": "BlogPosting"}),
            ),
        }

    def answer(self, request):
        products = {f"/p/{goods.handle}": goods for goods in self.on_sale()}
        if request.path == "/sitemap.xml" and "/sitemap.xml" not in self.pages:
            paths = [path for path in (*self.pages, *products) if "." not in path]
            return 200, sitemap(self.url + path for path in paths), {"Content-Type": "application/xml"}
        if (goods := products.get(request.path)) and request.path not in self.pages:
            return 200, page(goods.title, goods.about, json_ld(_product(goods))), {}
        return super().answer(request)


def _product(goods):
    def described(variant):
        stock = f"https://schema.org/{'InStock' if variant.stock else 'OutOfStock'}"
        offer = {"@type": "Offer", "price": variant.price, "priceCurrency": "GBP", "availability": stock}
        return {"@type": "Product", "name": goods.title, "sku": variant.sku, "size": variant.size, "offers": offer}

    variants = [described(variant) for variant in goods.variants]
    group = {"@type": "ProductGroup", "name": goods.title, "hasVariant": variants}
    return (group if len(variants) > 1 else variants[0]) | {"description": goods.about}
