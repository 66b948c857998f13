"""Fetches from one web site as a polite robot: it obeys robots.txt, pauses between requests and never leaves."""

import time
from dataclasses import replace
from functools import cached_property, partial
from urllib.parse import unquote, urlsplit

from protego import Protego

from catalog.importing.archives import MAX_FILE_BYTES
from catalog.importing.schema import BadValue
from catalog.sources.connectors.base import refusal_of
from catalog.sources.connectors.http import MAX_REDIRECTS, USER_AGENT, Client, Response, origin_of

PAUSE_SECONDS = 0.25
MAX_ROBOTS_BYTES = 512_000


class Forbidden(BadValue):
    pass


class OffSite(BadValue):
    pass


def path_of(url: str) -> str:
    """Returns the decoded path and query that identify a page, with no slash at the end of the path."""
    parts = urlsplit(url)
    path = "/" + parts.path.strip("/")
    if parts.query:
        path += f"?{parts.query}"
    return unquote(path)


class Site:
    def __init__(self, address: str, client: Client) -> None:
        self.address = address
        self._client = client
        self._robots: dict[str, Protego] = {}
        self._last_request = 0.0
        self._is_shopifys = (urlsplit(address).hostname or "").endswith(".myshopify.com")
        self.was_throttled_by_shopify = False  # At the latest request.

    def has(self, url: str) -> bool:
        """Whether the address is on this site, with or without "www.", and by http or https."""
        try:
            site = urlsplit(self.address)
            other = urlsplit(url)
            site_host = (site.hostname or "").removeprefix("www.")
            other_host = (other.hostname or "").removeprefix("www.")
            return (
                other.scheme in ("http", "https")
                and site_host == other_host
                and site.port == other.port
                and not other.username
            )
        except ValueError:
            return False

    @cached_property
    def sitemaps(self) -> list[str]:
        return [url for url in self._rules(self.address).sitemaps if self.has(url)]

    def get(self, url: str, limit: int = MAX_FILE_BYTES) -> Response:
        is_diverted = False
        for _ in range(MAX_REDIRECTS + 1):
            if not self.has(url):
                raise OffSite(f"It redirects to another site, {origin_of(url)[:200]}.")
            rules = self._rules(url)
            if not rules.can_fetch(url, USER_AGENT):
                raise Forbidden(f"The site's robots.txt forbids reading {path_of(url)[:200]}.")
            response = self._send(url, limit, max(PAUSE_SECONDS, rules.crawl_delay(USER_AGENT) or 0))
            url = response.redirect
            if not url:
                return replace(response, is_diverted=is_diverted)
            if response.status not in (301, 308):
                is_diverted = True
        raise OffSite(f"It redirects more than {MAX_REDIRECTS} times.")

    def _rules(self, url: str) -> Protego:
        """Returns the rules in robots.txt. As in RFC 9309, a missing file allows all, and a failing one nothing."""
        origin = origin_of(url)
        if origin not in self._robots:
            response = self._send(f"{origin}/robots.txt", MAX_FILE_BYTES, PAUSE_SECONDS)
            for _ in range(MAX_REDIRECTS):
                if self.has(response.redirect):
                    response = self._send(response.redirect, MAX_FILE_BYTES, PAUSE_SECONDS)
            if response.is_temporary_failure:
                raise refusal_of(response)
            text = response.body[:MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace") if response.status == 200 else ""
            self._robots[origin] = Protego.parse(text)
        return self._robots[origin]

    def _send(self, url: str, limit: int, pause: float) -> Response:
        self._client.wait(max(0, self._last_request + pause - time.monotonic()))
        try:
            response = self._client.with_retries(partial(self._client.send, "GET", url, limit=limit))
        finally:
            self._last_request = time.monotonic()
        if "shopify" in response.headers.get("Powered-By", "").lower() or b"Shopify." in response.body:
            self._is_shopifys = True
        self.was_throttled_by_shopify = self._is_shopifys and response.status == 429
        return response
