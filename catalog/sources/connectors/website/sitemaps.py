"""Lists the pages in a site's sitemaps."""

import re
from collections.abc import Callable
from itertools import islice
from urllib.parse import urljoin
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from catalog.importing.archives import unpacked
from catalog.importing.schema import BadValue
from catalog.sources.connectors.website.site import Forbidden, OffSite, Site, path_of

MAX_SITEMAPS = 50
MAX_URLS = 100_000
MAX_BYTES = 50 * 1024**2  # The protocol's own limit.
_USUAL = ("sitemap.xml", "/sitemap.xml", "/wp-sitemap.xml")
# Platforms split an index by kind of page, and name each part for its kind.
PRODUCTS = re.compile(r"products?(?![a-z]|[-_](?:cat|tag|brand))")
PAGES = re.compile(r"(?<![a-z])pages?(?![a-z=])")


def read_sitemaps(site: Site, choose_parts: Callable[[list[str]], list[str]]) -> dict[str, str]:
    """Maps each page's address to its sitemap's. `choose_parts` picks which parts of a sitemap index to read."""
    usual_urls = dict.fromkeys(urljoin(f"{site.address}/", name) for name in _USUAL)
    # First the sitemaps that robots.txt names, then each usual address by itself.
    attempts = [site.sitemaps] + [[url] for url in usual_urls]
    for start_urls in attempts:
        pages: dict[str, str] = {}
        queue = [(url, False) for url in start_urls]
        for url, is_a_part in islice(queue, MAX_SITEMAPS):  # The queue grows meanwhile.
            root = _fetch_sitemap(site, url, is_a_part)
            if root is None:
                continue
            locations = ((element.text or "").strip() for element in root.iterfind("*/{*}loc"))
            urls = [location for location in locations if site.has(location)]
            if root.tag.endswith("sitemapindex"):
                queue += [(part, True) for part in choose_parts(urls) if (part, True) not in queue]
            else:
                pages |= dict.fromkeys(urls[: MAX_URLS - len(pages)], url)
        if pages or len(queue) > len(start_urls):
            return pages
    return {}


def _fetch_sitemap(site: Site, url: str, is_a_part: bool) -> Element | None:
    """Returns a sitemap's XML, or None if there is none, as a site need not have one.

    It raises for a lost part of an index, whose products would otherwise seem to be gone.
    """
    try:
        response = site.get(url, MAX_BYTES)
    except (Forbidden, OffSite):
        return None
    body = unpacked(response.body).lstrip(b"\xef\xbb\xbf \r\n\t") if response.status == 200 else b""
    if re.search(rb"<(?:\w+:)?(?:urlset|sitemapindex)\b", body[:2000]):
        try:
            return fromstring(body)
        except (ParseError, ValueError, LookupError):
            raise BadValue(f"The sitemap {path_of(url)} is cut off, or is not plain XML.") from None
    if is_a_part or response.is_temporary_failure:
        raise BadValue(f"The sitemap {path_of(url)} could not be read: the site answered {response.status_line}.")
    return None
