"""Walks a site for its policy and help pages, and for its products if no API lists them."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from urllib.parse import quote

from catalog.importing.schema import BadValue, Doubt
from catalog.sources.connectors.base import Hints, refusal_of
from catalog.sources.connectors.http import USER_AGENT, TooLarge, origin_of
from catalog.sources.connectors.shop_data import Contents, Product
from catalog.sources.connectors.website import page_selection, pages, sitemaps
from catalog.sources.connectors.website.found_products import FoundProducts
from catalog.sources.connectors.website.page_selection import Candidate
from catalog.sources.connectors.website.pages import WebPage
from catalog.sources.connectors.website.site import Forbidden, OffSite, Site, path_of

MAX_TEXT_PAGES = 100
MAX_PAGES = 2000
MAX_EXAMPLES = 6


class Crawl:
    """One walk over a site. It adds the pages, products and warnings that it finds to `contents`."""

    def __init__(self, site: Site, hints: Hints, contents: Contents) -> None:
        self._site = site
        self._hints = hints
        self._contents = contents
        self._seen: set[str] = set()
        self._forbidden: list[str] = []
        self._known_pages = {path_of(url) for url in hints.page_urls}
        self._known_products = {id_.partition("#")[0] for id_ in hints.product_ids}
        self._products = FoundProducts(hints, contents)
        self._home_page_titles: set[str] = set()  # Of the products there that have no address of their own.

    @cached_property
    def home(self) -> WebPage:
        """The page at the shop's address, or the site's root page if that address is just one of the site's pages."""
        page = self._front_page(self._site.address)
        if page.path != "/" and not self._folder_of(page):
            with suppress(BadValue):  # The host may have nothing else.
                return self._front_page(origin_of(page.url))
        return page

    @cached_property
    def folder(self) -> str:
        """The path that the shop is under, such as /shop or /fr; or ""."""
        return self._folder_of(self.home)

    def _front_page(self, address: str) -> WebPage:
        try:
            response = self._site.get(f"{address}/", pages.MAX_BYTES)
            if response.status == 404 and path_of(address) != "/":
                response = self._site.get(address, pages.MAX_BYTES)
        except OffSite as error:
            raise BadValue(f"{error} If that is your shop, connect that address.") from None
        page = WebPage(response)
        if response.status == 401 or page.path == "/password" or page.asks_for_a_password:
            raise BadValue("The shop is behind a password page. Its pages cannot be read until that is removed.")
        if response.is_temporary_failure:
            raise refusal_of(response)
        if response.status != 200:
            raise BadValue(
                f"The home page answered {response.status_line}. "
                f"Check the address, and have any firewall let the robot {USER_AGENT} through."
            )
        return page

    def _folder_of(self, page: WebPage) -> str:
        """Returns the page's path if most of its links lead to pages under that path, and otherwise ""."""
        paths = {path_of(link) for link in self._site_pages(page.links())} - {page.path, "/"}
        inside = [path for path in paths if path.startswith(f"{page.path}/")]
        return page.path if 2 * len(inside) > len(paths) else ""

    def _is_inside(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self.folder}/")

    def read_pages(self, is_a_candidate: Callable[[str], bool] = bool) -> None:
        """Reads only the pages of text, for a shop whose products are known. `is_a_candidate` filters their paths."""
        try:
            home = self.home
        except Forbidden as error:
            self._doubt_if(bool(self._known_pages), str(error))
            self._contents.warnings.append(f"{error} No pages were read.")
            return
        sitemap_by_url = sitemaps.read_sitemaps(self._site, lambda parts: list(filter(_is_of_pages, parts)))
        has_a_sitemap_of_pages = any(map(_is_of_pages, set(sitemap_by_url.values())))
        self._seen |= {path_of(product.url) for product in self._contents.products if product.url}
        urls = self._first_urls()
        if not has_a_sitemap_of_pages:
            urls += _without_queries(home.links())
        urls += sitemap_by_url.keys()
        self._walk([url for url in urls if is_a_candidate(path_of(url))], MAX_TEXT_PAGES)

    def read_everything(self) -> None:
        """Reads both products and pages of text. If the site has no sitemap, it follows the links."""
        sitemap_by_url = sitemaps.read_sitemaps(self._site, lambda parts: sorted(parts, key=_is_not_of_products))
        urls = self._first_urls()
        urls += sorted(sitemap_by_url, key=lambda url: _is_not_of_products(sitemap_by_url[url]))
        # A sitemap that is lost or late must not lose the products.
        for path in sorted(self._known_products):
            if path.startswith("/"):
                urls.append(origin_of(self.home.url) + quote(path, safe="/?=&"))
        urls += _without_queries(self.home.links())
        self._walk(urls, MAX_PAGES, finds_products=True, follows_links=not sitemap_by_url)

    def _first_urls(self) -> list[str]:
        """Returns the footer's links, where a shop keeps its policies, and the pages read before or chosen."""
        chosen = [origin_of(self.home.url) + path for path, is_wanted in self._hints.pages.items() if is_wanted]
        return [*self.home.footer_links, *sorted(self._hints.page_urls), *chosen]

    def _walk(self, urls: list[str], limit: int, finds_products: bool = False, follows_links: bool = False) -> None:
        """Fetches the home page, these pages and some that they lead to, up to `limit` in all."""
        self._seen |= set(self._left_out_paths()) - {self.home.path}
        linked_paths = set(map(path_of, self._site_pages(self.home.links())))
        wanted_paths = linked_paths | self._known_pages | self._hints.pages.keys()
        queue = deque(self._site_pages([self.home.url, *urls]))
        candidates = []
        fetched = 0
        while queue:
            url = queue.popleft()
            path = path_of(url)
            if path in self._seen or not (self._is_inside(path) or path in wanted_paths):
                continue
            fetched += 1
            if fetched > limit:
                self._contents.warnings.append(f"Only the first {limit:,} pages of the site were read.")
                break
            page = self._fetch(url)
            if not page or page.is_a_translation_of(self.home):
                continue
            if follows_links:
                queue += self._links_of(page)

            listed_products: list[Product] = []
            if finds_products:
                main_products, listed_products = self._add_products(page)
                if listed_products and not main_products:
                    product_urls = [product.url for product in listed_products]
                    queue += self._site_pages(product_urls + page.next_pages)
                # A listed product with no page of its own is sold on the page that lists it.
                sells_here = any(product.offers and path_of(product.url) == page.path for product in listed_products)
                is_a_product_page = bool(main_products) or (sells_here and path not in self._footer)
                if is_a_product_page and page is not self.home:
                    continue

            candidate = self._candidate(page, path, is_linked=path in linked_paths)
            if not candidate:
                continue
            candidate.products_listed = len(listed_products)
            candidates.append(candidate)
            if candidate.is_linked and not candidate.reason_against:
                # A help centre's articles are under its own address.
                subpages = [link for link in self._links_of(page) if path_of(link).startswith(f"{page.path}/")]
                linked_paths.update(map(path_of, subpages))
                queue += subpages
        if finds_products:
            self._products.finish()
        self._add_pages(candidates)

    def _left_out_paths(self) -> list[str]:
        return [path for path, is_wanted in self._hints.pages.items() if not is_wanted]

    def _candidate(self, page: WebPage, path: str, is_linked: bool) -> Candidate | None:
        """Describes a page for the selection, or returns None if it has no text. `path` is from before any redirect."""
        is_known = path in self._known_pages or page.path in self._known_pages
        self._doubt_if(is_known and self.home.is_whole and not page.is_whole, f"The page {path} is cut off.")
        text = page.as_text()
        if not text:
            self._doubt_if(is_known, f"The page {path} has lost its text.")
            if self._hints.pages.get(path, False):
                self._contents.warnings.append(f"{path} has no text to read.")
            return None
        is_for_buying = page.is_for_buying(self.folder)
        if page is self.home:
            reason_against = "It is the home page."
        elif is_for_buying:
            reason_against = "It is the basket, the checkout or the account."
        elif not self._is_inside(page.path):
            reason_against = "It is outside the shop's address."
        elif not page.is_indexed:
            reason_against = "It is kept out of search engines."
        else:
            reason_against = ""
        is_in_footer = path in self._footer
        return Candidate(
            text,
            is_known=is_known and not is_for_buying,
            is_linked=is_linked or is_known,
            is_in_footer=is_in_footer,
            is_news=page.is_news or (page.is_an_article and not is_in_footer),
            reason_against=reason_against,
        )

    @cached_property
    def _footer(self) -> set[str]:
        return set(map(path_of, self._site_pages(self.home.footer_links)))

    def _links_of(self, page: WebPage) -> list[str]:
        return self._site_pages(_without_queries(page.links()))

    def _site_pages(self, urls: list[str]) -> list[str]:
        """Keeps the addresses that are on this site, and are pages and not other files."""
        return [url for url in urls if self._site.has(url) and pages.is_a_page(url)]

    def _fetch(self, url: str) -> WebPage | None:
        """Fetches a page. Returns None if it is gone, forbidden, not HTML, or redirects to one that was seen.

        A failure ends the read if it is the shop's first, or if the page was read before.
        """
        path = path_of(url)
        self._seen.add(path)
        if path == self.home.path:
            return self.home
        is_known = path in self._known_pages or path in self._known_products
        try:
            response = self._site.get(url, pages.MAX_BYTES)
        except (Forbidden, OffSite, TooLarge) as error:
            self._doubt_if(is_known, f"{path} can no longer be read. {error}")
            if isinstance(error, Forbidden):
                self._forbidden.append(path)
            return None
        except BadValue as error:
            self._report_failure(path, is_known, str(error))
            return None
        if response.is_temporary_failure:
            self._report_failure(path, is_known, f"It answered {response.status_line}.")
            return None
        if response.status != 200 or "html" not in response.headers.get("Content-Type", "html"):
            self._doubt_if(
                is_known and response.status not in (404, 410), f"{path} now answers {response.status_line}."
            )
            return None
        final_path = path_of(response.url)
        if final_path != path:
            self._doubt_if(
                is_known and response.is_diverted, f"{path} is redirected to {final_path} for the time being."
            )
            if final_path in self._seen or (is_known and response.is_diverted):
                return None
        self._seen.add(final_path)
        return WebPage(response)

    def _report_failure(self, path: str, is_known: bool, cause: str) -> None:
        """Raises for a page that failed, if this is the first read or the page was read before. Otherwise it warns.

        After the first read, a page that gave nothing before must not hold up the prices.
        """
        if is_known or not self._hints.found:
            raise BadValue(f"{path} could not be read. {cause} If it is not needed, leave that page out.")
        self._contents.warnings.append(f"{path} could not be read. {cause}")

    def _add_products(self, page: WebPage) -> tuple[list[Product], list[Product]]:
        """Collects a page's products. Returns those that the page is about, and those of this shop that it lists."""
        main, listed = self._products.read_page(page)
        has_lost_them = page.path in self._known_products and not (main or any(product.offers for product in listed))
        self._doubt_if(has_lost_them, f"{page.path} no longer describes its product.")
        listed = [
            product
            for product in listed
            if self._site.has(product.url) and self._hints.pages.get(path_of(product.url), True)
        ]
        # What the home page offers with no address of its own may be on every page, and says nothing of this one.
        if page is self.home:
            self._home_page_titles = {product.title for product in listed if path_of(product.url) == page.path}
        else:
            listed = [product for product in listed if product.title not in self._home_page_titles]
        if self._is_inside(page.path):
            self._products.add(main, listed)
        return main, listed

    def _add_pages(self, candidates: list[Candidate]) -> None:
        product_paths = {path_of(product.url) for product in self._contents.products if product.url} - {self.home.path}
        for candidate in candidates:
            if self._products.is_a_products_page(candidate.page.path) and candidate.page.path != self.home.path:
                candidate.is_known = False
                candidate.reason_against = "It is a product's page, whose price would go out of date."
        texts = page_selection.select_pages(candidates, product_paths, self._left_out_paths())
        # The pages that will be read come first: by the owner's choice, or else because nothing is against them.
        texts.sort(key=lambda text: not self._hints.pages.get(text.path, not text.left_out_because))
        usable = [text for text in texts if not text.left_out_because]
        if len(usable) > MAX_TEXT_PAGES:
            self._contents.warnings.append(f"Only the first {MAX_TEXT_PAGES} pages of text were kept.")
        self._contents.pages += texts[:MAX_TEXT_PAGES]
        if self._forbidden:
            examples = ", ".join(self._forbidden[:MAX_EXAMPLES])
            self._contents.warnings.append(
                f"The site's robots.txt, its rules for programs that read it, forbids {len(self._forbidden):,} of its "
                f"pages, such as {examples}. If you need one, upload it as a file, or have "
                f"that file allow the robot {USER_AGENT}."
            )

    def _doubt_if(self, is_suspect: bool, message: str) -> None:
        """Raises `Doubt` for a suspicious change, unless changes are trusted.

        A maintenance page or a firewall's challenge often comes with the status 200.
        """
        if is_suspect and not self._hints.trusts_changes:
            raise Doubt(message)


def _without_queries(links: list[str]) -> list[str]:
    """Drops the links that have a query, as one may sort a list or put something in the basket."""
    return [link for link in links if "?" not in link]


def _is_of_pages(sitemap: str) -> bool:
    return bool(sitemaps.PAGES.search(path_of(sitemap)))


def _is_not_of_products(sitemap: str) -> bool:
    return not sitemaps.PRODUCTS.search(path_of(sitemap))
