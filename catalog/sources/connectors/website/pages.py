"""One fetched page: its links, its structured data, and its text."""

import mimetypes
import re
from contextlib import suppress
from functools import cached_property
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector

from catalog.importing.cells import html_as_text, one_line
from catalog.importing.to_markdown import from_html
from catalog.sources.connectors.http import Response
from catalog.sources.connectors.shop_data import Page
from catalog.sources.connectors.website.site import path_of
from catalog.sources.connectors.website.structured_data import markup_of, text_of, types_of

MAX_BYTES = 5 * 1024**2
SHORTEST_TEXT = 15  # letters
_DATED = {"BlogPosting", "NewsArticle", "Blog"}
_FOR_BUYING = re.compile(
    r"/(?:(?:\w\w(?:-\w\w)?|shop|store)/)?(?:index\.php\?\w+=)?(?:(?:my|shopping|view)[-_]?)?"
    r"(?:cart|basket|bag|check-?out|account|log-?in|sign-?in"
    r"|warenkorb|kasse|panier|carrito|carrello|carrinho|winkelwagen|afrekenen)(?:$|[/.?&])",
    re.I,
)
_MARKS_OF_BUYING = (
    "body.woocommerce-cart, body.woocommerce-checkout, body.woocommerce-account, main input[autocomplete=cc-number]"
)
_FOOTER = "footer, [role=contentinfo], #footer, .footer, .site-footer"


def is_a_page(url: str) -> bool:
    """By its ending. A script's ending, such as .php, says nothing of what it serves."""
    kind = mimetypes.guess_type(urlsplit(url).path)[0] or "text/html"
    return "html" in kind or "php" in kind


class WebPage:
    def __init__(self, response: Response) -> None:
        self.url, self.path, self.source = response.url, path_of(response.url), response.body
        declared = (response.charset or EncodingDetector.find_declared_encoding(response.body, True) or "").lower()
        # Browsers read Latin-1 as Windows-1252, which has the euro sign.
        encoding = "cp1252" if declared in ("iso-8859-1", "latin1") else declared or None
        # Unlike Python's own parser, lxml closes the cells and items that old pages leave open.
        self._soup = BeautifulSoup(response.body, "lxml", from_encoding=encoding)
        self.markup = markup_of(self._soup)
        self.things = self.markup.things
        self._main: Tag = self._soup.select_one("main, [role=main]") or self._soup

    def address_of(self, link: str) -> str:
        """The whole address of one of its links, or "" if that is not valid."""
        with suppress(ValueError):
            return urljoin(self._base, link.strip())
        return ""

    @cached_property
    def _base(self) -> str:
        base = self._soup.select_one("base[href]")
        with suppress(ValueError):
            return urljoin(self.url, str(base["href"]).strip()) if base else self.url
        return self.url

    def links(self, selector: str = "") -> list[str]:
        found = []
        for area in self._soup.select(selector) if selector else [self._soup]:
            for link in area.select("a[href]:not([rel~=nofollow])"):
                found.append(self.address_of(str(link["href"])).partition("#")[0])
        return list(dict.fromkeys(filter(None, found)))

    @property
    def next_pages(self) -> list[str]:
        """Of a list."""
        return [self.address_of(str(link["href"])) for link in self._soup.select("[rel~=next][href], a.next[href]")]

    @property
    def footer_links(self) -> list[str]:
        return self.links(_FOOTER)

    @property
    def asks_for_a_password(self) -> bool:
        """In place of its content. Many pages have a sign-in form somewhere."""
        return bool(self._main.select_one("input[type=password]")) and len(self.links()) < 8

    @property
    def is_news(self) -> bool:
        """Its offers and dates were true when it was written."""
        marks = "meta[property='article:published_time'], body.blog, body.archive"
        return any(types_of(thing) & _DATED for thing in self.things) or bool(self._soup.select_one(marks))

    @property
    def is_an_article(self) -> bool:
        return any("Article" in types_of(thing) for thing in self.things)

    @property
    def is_whole(self) -> bool:
        return b"</html" in self.source.lower()

    @property
    def heading(self) -> str:
        return one_line(self._main.h1.get_text(" ")) if self._main.h1 else ""

    def is_a_translation_of(self, home: "WebPage") -> bool:
        """Whether the site also has this page in the language of its home page."""
        versions = {str(link["hreflang"]).lower()[:2] for link in self._soup.select("link[hreflang]")}
        return self._language not in ("", home._language) and home._language in versions

    @property
    def _language(self) -> str:
        return str(self._soup.html.get("lang", "") if self._soup.html else "").lower()[:2]

    @property
    def is_indexed(self) -> bool:
        return not self._soup.select_one("meta[name=robots i][content*=noindex i]")

    def is_for_buying(self, folder: str) -> bool:
        """Whether it is the basket, the checkout or the account, whose text is one visitor's and no policy."""
        return bool(_FOR_BUYING.match(self.path.removeprefix(folder)) or self._soup.select_one(_MARKS_OF_BUYING))

    @property
    def is_built_by_scripts(self) -> bool:
        return self._soup.select_one("script[src]") is not None and not self.links() and not self.as_text()

    def as_text(self) -> Page | None:
        """None if it has next to no text."""
        has_questions = any("FAQPage" in types_of(thing) for thing in self.things)
        answers = {
            one_line(html_as_text(text_of(question.get("name")))): from_html(answer).strip()
            for question in self.things
            if has_questions
            and (answer := text_of(question.get("acceptedAnswer"), "text"))
            and text_of(question.get("name"))
        }
        prose = (line for line in self._markdown.split("\n") if not line.startswith("# "))
        if self.asks_for_a_password or not (answers or sum(map(str.isalnum, "".join(prose))) >= SHORTEST_TEXT):
            return None
        title = (
            self.heading or re.split(" [—–|] ", one_line(self._soup.title.get_text(" ")) if self._soup.title else "")[0]
        )
        return Page(self.path, self.url, title or self.path, self._markdown, answers)

    @cached_property
    def _markdown(self) -> str:
        """With whole addresses in its links, as they will be quoted elsewhere."""
        for hidden in self._soup.select("[data-cfemail]"):  # Cloudflare hides addresses, by XOR with a first byte.
            with suppress(ValueError):
                mask, *rest = bytes.fromhex(str(hidden["data-cfemail"]))
                (hidden.find_parent("a") or hidden).replace_with(bytes(byte ^ mask for byte in rest).decode())
        for link in self._soup.select("a[href]"):
            if not str(link["href"]).startswith("#"):
                link["href"] = self.address_of(str(link["href"]))
        return from_html(str(self._soup))
