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
    """What a page is known by."""
    parts = urlsplit(url)
    return unquote("/" + parts.path.strip("/") + f"?{parts.query}" * bool(parts.query))


class Site:
    def __init__(self, address: str, client: Client) -> None:
        self.address, self._client = address, client
        self._robots: dict[str, Protego] = {}
        self._last_request = 0.0
        self._is_shopifys = (urlsplit(address).hostname or "").endswith(".myshopify.com")
        self.was_throttled_by_shopify = False  # At the latest request.

    def has(self, url: str) -> bool:
        """With or without "www.", and by http or https."""
        try:
            own, other = urlsplit(self.address), urlsplit(url)
            hosts = {(each.hostname or "").removeprefix("www.") for each in (own, other)}
            return (
                other.scheme in ("http", "https") and len(hosts) == 1 and own.port == other.port and not other.username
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
            if not (rules := self._rules(url)).can_fetch(url, USER_AGENT):
                raise Forbidden(f"The site's robots.txt forbids reading {path_of(url)[:200]}.")
            response = self._send(url, limit, max(PAUSE_SECONDS, rules.crawl_delay(USER_AGENT) or 0))
            if not (url := response.redirect):
                return replace(response, is_diverted=is_diverted)
            is_diverted |= response.status not in (301, 308)
        raise OffSite(f"It redirects more than {MAX_REDIRECTS} times.")

    def _rules(self, url: str) -> Protego:
        """As RFC 9309 has it: with no robots.txt all is allowed, and with a broken one nothing."""
        if (origin := origin_of(url)) not in self._robots:
            response = self._send(f"{origin}/robots.txt", MAX_FILE_BYTES, PAUSE_SECONDS)
            for _ in range(MAX_REDIRECTS):
                if self.has(response.redirect):
                    response = self._send(response.redirect, MAX_FILE_BYTES, PAUSE_SECONDS)
            if response.is_passing_failure:
                raise refusal_of(response)
            text = response.body[:MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace") if response.status == 200 else ""
            self._robots[origin] = Protego.parse(text)
        return self._robots[origin]

    def _send(self, url: str, limit: int, pause: float) -> Response:
        self._client.wait(max(0, self._last_request + pause - time.monotonic()))
        try:
            response = self._client.patiently(partial(self._client.send, "GET", url, limit=limit))
        finally:
            self._last_request = time.monotonic()
        self._is_shopifys |= "shopify" in response.headers.get("Powered-By", "").lower() or b"Shopify." in response.body
        self.was_throttled_by_shopify = self._is_shopifys and response.status == 429
        return response
