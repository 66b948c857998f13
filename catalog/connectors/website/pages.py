"""One fetched page: its links, its structured data, and its text."""

import mimetypes
import re
from contextlib import suppress
from functools import cached_property
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup, Tag

from catalog.connectors.http import Response
from catalog.connectors.records import Page
from catalog.connectors.website.site import path_of
from catalog.connectors.website.structured_data import nodes_in, text_of, things_on, types_of
from catalog.importing.cells import html_as_text, one_line
from catalog.importing.to_markdown import from_html

MAX_BYTES = 5 * 1024**2
SHORTEST_TEXT = 30  # letters
_DATED = {"BlogPosting", "NewsArticle", "Blog"}
_FOOTER = "footer, [role=contentinfo], #footer, .footer, .site-footer"


def is_a_page(url: str) -> bool:
    """By its ending. A script's ending, such as .php, says nothing of what it serves."""
    kind = mimetypes.guess_type(urlsplit(url).path)[0] or "text/html"
    return "html" in kind or "php" in kind


class WebPage:
    def __init__(self, response: Response) -> None:
        self.url, self.path, self.source = response.url, path_of(response.url), response.body
        self._soup = BeautifulSoup(response.body, "html.parser", from_encoding=response.charset or None)
        self.things = things_on(self._soup)
        self._main: Tag = self._soup.select_one("main, [role=main]") or self._soup

    def links(self, selector: str = "") -> list[str]:
        found = []
        for area in self._soup.select(selector) if selector else [self._soup]:
            for link in area.select("a[href]:not([rel~=nofollow])"):
                with suppress(ValueError):
                    found.append(urljoin(self.url, str(link["href"]).strip()).partition("#")[0])
        return list(dict.fromkeys(found))

    @property
    def footer_links(self) -> list[str]:
        return self.links(_FOOTER)

    @property
    def asks_for_a_password(self) -> bool:
        """In place of its content. Many pages have a sign-in form somewhere."""
        return bool(self._main.select_one("input[type=password]")) and len(self.links()) < 8

    @property
    def content_links(self) -> list[str]:
        return re.findall(r"[(<](https?://[^\s()<>#?]+)", self._markdown)

    @property
    def is_news(self) -> bool:
        """Its offers and dates were true when it was written."""
        marks = "meta[property='article:published_time'], body.blog, body.archive"
        return any(types_of(thing) & _DATED for thing in self.things) or bool(self._soup.select_one(marks))

    @property
    def is_indexed(self) -> bool:
        """Platforms keep the basket and the account out of search engines."""
        return not self._soup.select_one("meta[name=robots i][content*=noindex i]")

    def as_text(self) -> Page | None:
        """None if it has next to no text."""
        answers = {
            one_line(html_as_text(text_of(question.get("name")))): from_html(answer).strip()
            for thing in self.things
            if "FAQPage" in types_of(thing)
            for question in nodes_in(thing.get("mainEntity"))
            if (answer := text_of(question.get("acceptedAnswer"), "text")) and text_of(question.get("name"))
        }
        prose = (line for line in self._markdown.split("\n") if not line.startswith("# "))
        if self.asks_for_a_password or not (answers or sum(map(str.isalnum, "".join(prose))) >= SHORTEST_TEXT):
            return None
        heading = self._main.h1 or self._soup.title
        title = one_line(heading.get_text(" ")) if heading else ""
        return Page(self.path, self.url, title or self.path, self._markdown, answers)

    @cached_property
    def _markdown(self) -> str:
        """With whole addresses in its links, as they will be quoted elsewhere."""
        for link in self._soup.select("a[href]"):
            with suppress(ValueError):
                link["href"] = (
                    link["href"] if str(link["href"]).startswith("#") else urljoin(self.url, str(link["href"]))
                )
        return from_html(str(self._soup))
