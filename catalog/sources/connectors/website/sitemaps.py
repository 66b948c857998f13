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

MAX_SITEMAPS, MAX_URLS = 50, 100_000
MAX_BYTES = 50 * 1024**2  # The protocol's own limit.
_USUAL = ("sitemap.xml", "/sitemap.xml", "/wp-sitemap.xml")
# Platforms split an index by kind of page, and name each part for its kind.
PRODUCTS, PAGES = re.compile(r"products?(?![a-z]|[-_](?:cat|tag|brand))"), re.compile(r"(?<![a-z])pages?(?![a-z=])")


def read_sitemaps(site: Site, wants: Callable[[list[str]], list[str]]) -> dict[str, str]:
    """Each page's address, with its sitemap's. `wants` picks from the parts of an index."""
    usual = dict.fromkeys(urljoin(f"{site.address}/", name) for name in _USUAL)
    for start in [site.sitemaps, *([url] for url in usual)]:
        pages: dict[str, str] = {}
        queue = [(url, False) for url in start]
        for url, is_a_part in islice(queue, MAX_SITEMAPS):  # The queue grows meanwhile.
            if (root := _parsed(site, url, is_a_part)) is None:
                continue
            listed = [text for loc in root.iterfind("*/{*}loc") if site.has(text := (loc.text or "").strip())]
            if root.tag.endswith("sitemapindex"):
                queue += [(part, True) for part in wants(listed) if (part, True) not in queue]
            else:
                pages |= dict.fromkeys(listed[: MAX_URLS - len(pages)], url)
        if pages or len(queue) > len(start):
            return pages
    return {}


def _parsed(site: Site, url: str, is_a_part: bool) -> Element | None:
    """A site need not have a sitemap. But if a part of one is lost, its products would seem to be gone."""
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
    if is_a_part or response.is_passing_failure:
        raise BadValue(f"The sitemap {path_of(url)} could not be read: the site answered {response.status_line}.")
    return None
