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

MAX_TEXT_PAGES, MAX_PAGES = 100, 2000
NAMED = 6


class Crawl:
    """Adds what it finds to `contents`."""

    def __init__(self, site: Site, hints: Hints, contents: Contents) -> None:
        self._site, self._hints, self._contents = site, hints, contents
        self._seen: set[str] = set()
        self._forbidden: list[str] = []
        self._known_pages = {path_of(url) for url in hints.page_urls}
        self._known_products = {id_.partition("#")[0] for id_ in hints.product_ids}
        self._products = FoundProducts(hints, contents)
        self._on_the_home_page: set[str] = set()  # Titles.

    @cached_property
    def home(self) -> WebPage:
        """The page at the shop's address. If that is only one of the site's pages, then the site's first."""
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
        if response.is_passing_failure:
            raise refusal_of(response)
        if response.status != 200:
            raise BadValue(
                f"The home page answered {response.status_line}. "
                f"Check the address, and have any firewall let the robot {USER_AGENT} through."
            )
        return page

    def _folder_of(self, page: WebPage) -> str:
        paths = {path_of(link) for link in self._own(page.links())} - {page.path, "/"}
        inside = sum(path.startswith(f"{page.path}/") for path in paths)
        return page.path if 2 * inside > len(paths) else ""

    def _is_inside(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self.folder}/")

    def read_pages(self, is_a_candidate: Callable[[str], bool] = bool) -> None:
        """For a shop whose products are known. `is_a_candidate` takes a path."""
        try:
            home = self.home
        except Forbidden as error:
            self._doubt(bool(self._known_pages), str(error))
            return self._contents.warnings.append(f"{error} No pages were read.")
        listed = sitemaps.read_sitemaps(
            self._site, lambda parts: [p for p in parts if sitemaps.PAGES.search(path_of(p))]
        )
        is_sorted = any(sitemaps.PAGES.search(path_of(sitemap)) for sitemap in set(listed.values()))
        self._seen |= {path_of(product.url) for product in self._contents.products if product.url}
        urls = [*self._first(), *([] if is_sorted else _plain(home.links())), *listed]
        return self._walk([url for url in urls if is_a_candidate(path_of(url))], MAX_TEXT_PAGES)

    def read_everything(self) -> None:
        """With no sitemap, it follows the links."""
        listed = sitemaps.read_sitemaps(self._site, lambda parts: sorted(parts, key=_is_not_of_products))
        urls = [*self._first(), *sorted(listed, key=lambda url: _is_not_of_products(listed[url]))]
        # A sitemap that is lost or late must not lose the products.
        urls += [
            origin_of(self.home.url) + quote(path, safe="/?=&")
            for path in sorted(self._known_products)
            if path[:1] == "/"
        ]
        self._walk([*urls, *_plain(self.home.links())], MAX_PAGES, finds_products=True, follows_links=not listed)

    def _first(self) -> list[str]:
        """The footer is where a shop keeps its policies. A page that was read before, or chosen, is read again."""
        chosen = [origin_of(self.home.url) + path for path, is_wanted in self._hints.pages.items() if is_wanted]
        return [*self.home.footer_links, *sorted(self._hints.page_urls), *chosen]

    def _walk(self, urls: list[str], limit: int, finds_products: bool = False, follows_links: bool = False) -> None:
        self._seen |= {path for path, is_wanted in self._hints.pages.items() if not is_wanted} - {self.home.path}
        linked = set(map(path_of, self._own(self.home.links())))
        wanted = linked | self._known_pages | self._hints.pages.keys()
        queue, candidates, fetched = deque(self._own([self.home.url, *urls])), [], 0
        while queue:
            if (path := path_of(url := queue.popleft())) in self._seen or not (self._is_inside(path) or path in wanted):
                continue
            if (fetched := fetched + 1) > limit:
                self._contents.warnings.append(f"Only the first {limit:,} pages of the site were read.")
                break
            if not (page := self._fetch(url)) or page.is_a_translation_of(self.home):
                continue
            queue += self._links_of(page) if follows_links else []
            own, listed = self._add_products(page) if finds_products else ([], [])
            if listed and not own:
                queue += self._own([*(product.url for product in listed), *page.next_pages])
            is_the_only_place = any(each.offers and path_of(each.url) == page.path for each in listed)
            if (own or (is_the_only_place and path not in self._footer)) and page is not self.home:
                continue
            if candidate := self._candidate(page, path, is_linked=path in linked):
                candidate.products_listed = len(listed)
                candidates.append(candidate)
            if candidate and candidate.is_linked and not candidate.against:
                # A help centre's articles are under its own address.
                under = [link for link in self._links_of(page) if path_of(link).startswith(f"{page.path}/")]
                linked.update(map(path_of, under))
                queue += under
        if finds_products:
            self._products.finish()
        self._add_pages(candidates)

    def _candidate(self, page: WebPage, path: str, is_linked: bool) -> Candidate | None:
        is_known = not self._known_pages.isdisjoint([path, page.path])
        self._doubt(is_known and self.home.is_whole and not page.is_whole, f"The page {path} is cut off.")
        if not (text := page.as_text()):
            self._doubt(is_known, f"The page {path} has lost its text.")
            self._contents.warnings += [f"{path} has no text to read."] * self._hints.pages.get(path, False)
            return None
        is_for_buying = page.is_for_buying(self.folder)
        reasons = {
            "It is the home page.": page is self.home,
            "It is the basket, the checkout or the account.": is_for_buying,
            "It is outside the shop's address.": not self._is_inside(page.path),
            "It is kept out of search engines.": not page.is_indexed,
        }
        is_in_footer = path in self._footer
        return Candidate(
            text,
            is_known=is_known and not is_for_buying,
            is_linked=is_linked or is_known,
            is_in_footer=is_in_footer,
            is_news=page.is_news or (page.is_an_article and not is_in_footer),
            against=next((reason for reason, holds in reasons.items() if holds), ""),
        )

    @cached_property
    def _footer(self) -> set[str]:
        return set(map(path_of, self._own(self.home.footer_links)))

    def _links_of(self, page: WebPage) -> list[str]:
        return self._own(_plain(page.links()))

    def _own(self, urls: list[str]) -> list[str]:
        return [url for url in urls if self._site.has(url) and pages.is_a_page(url)]

    def _fetch(self, url: str) -> WebPage | None:
        """None for a page that is gone or not for us. A failure ends a first read, or one that needs the page."""
        self._seen.add(path := path_of(url))
        if path == self.home.path:
            return self.home
        is_known = path in self._known_pages or path in self._known_products
        try:
            response = self._site.get(url, pages.MAX_BYTES)
        except (Forbidden, OffSite, TooLarge) as error:
            self._doubt(is_known, f"{path} can no longer be read. {error}")
            if isinstance(error, Forbidden):
                self._forbidden.append(path)
            return None
        except BadValue as error:
            self._lose(path, is_known, str(error))
            return None
        if response.is_passing_failure:
            self._lose(path, is_known, f"It answered {response.status_line}.")
            return None
        if response.status != 200 or "html" not in response.headers.get("Content-Type", "html"):
            self._doubt(is_known and response.status not in (404, 410), f"{path} now answers {response.status_line}.")
            return None
        if (final := path_of(response.url)) != path:
            self._doubt(is_known and response.is_diverted, f"{path} is redirected to {final} for the time being.")
            if final in self._seen or (is_known and response.is_diverted):
                return None
        self._seen.add(final)
        return WebPage(response)

    def _lose(self, path: str, is_known: bool, cause: str) -> None:
        """After the first read, a page that gave nothing before must not hold up the prices."""
        if is_known or not self._hints.found:
            raise BadValue(f"{path} could not be read. {cause} If it is not needed, leave that page out.")
        self._contents.warnings.append(f"{path} could not be read. {cause}")

    def _add_products(self, page: WebPage) -> tuple[list[Product], list[Product]]:
        """Returns the products that the page is about, and those of this shop that it lists."""
        own, listed = self._products.on(page)
        has_lost_them = page.path in self._known_products and not (own or any(each.offers for each in listed))
        self._doubt(has_lost_them, f"{page.path} no longer describes its product.")
        listed = [
            each for each in listed if self._site.has(each.url) and self._hints.pages.get(path_of(each.url), True)
        ]
        # What the home page offers with no address of its own may be on every page, and says nothing of this one.
        if page is self.home:
            self._on_the_home_page = {each.title for each in listed if path_of(each.url) == page.path}
        else:
            listed = [each for each in listed if each.title not in self._on_the_home_page]
        if self._is_inside(page.path):
            self._products.add(own, listed)
        return own, listed

    def _add_pages(self, candidates: list[Candidate]) -> None:
        products = {path_of(product.url) for product in self._contents.products if product.url} - {self.home.path}
        for candidate in candidates:
            if self._products.is_a_products_page(candidate.page.path) and candidate.page.path != self.home.path:
                candidate.is_known = False
                candidate.against = "It is a product's page, whose price would go out of date."
        left_out = [path for path, is_wanted in self._hints.pages.items() if not is_wanted]
        texts = page_selection.settle(candidates, products, left_out)
        texts.sort(key=lambda text: not self._hints.pages.get(text.path, not text.left_out_because))
        if sum(not text.left_out_because for text in texts) > MAX_TEXT_PAGES:
            self._contents.warnings.append(f"Only the first {MAX_TEXT_PAGES} pages of text were kept.")
        self._contents.pages += texts[:MAX_TEXT_PAGES]
        if self._forbidden:
            self._contents.warnings.append(
                f"The site's robots.txt, its rules for programs that read it, forbids {len(self._forbidden):,} of its "
                f"pages, such as {', '.join(self._forbidden[:NAMED])}. If you need one, upload it as a file, or have "
                f"that file allow the robot {USER_AGENT}."
            )

    def _doubt(self, is_suspect: bool, message: str) -> None:
        """A maintenance page or a firewall's challenge often comes with the status 200."""
        if is_suspect and not self._hints.trusts_changes:
            raise Doubt(message)


def _plain(links: list[str]) -> list[str]:
    """A link with a query may sort a list, or put something in the basket."""
    return [link for link in links if "?" not in link]


def _is_not_of_products(sitemap: str) -> bool:
    return not sitemaps.PRODUCTS.search(path_of(sitemap))
