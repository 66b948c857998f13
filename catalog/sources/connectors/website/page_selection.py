"""Says which of a site's pages customers should be answered from, and takes off them what every page repeats."""

import re
from collections import Counter
from dataclasses import dataclass
from urllib.parse import unquote

from catalog.importing.headings import has_word
from catalog.sources.connectors.shop_data import FOR_THE_TRADE, Page

LETTERS_FOR_A_PRODUCT = 400
FEWEST_PAGES, REPEATED_ON = 4, 0.7
_LINK_TARGET = re.compile(r"(?<=\])\([^()\n]*\)")
_INDEX_FILE = re.compile(r"/(?:index|default)\.\w{3,4}$", re.I)
_LINKED_PATH = re.compile(r"[(<]https?://[^/\s()<>]+(/[^\s()<>#?]*?)/?(?=[\s)>#?])")


@dataclass
class Candidate:
    page: Page
    is_known: bool  # It has been read before, and so stays whatever else changes.
    is_linked: bool
    is_in_footer: bool
    is_news: bool
    against: str = ""  # A reason that the crawl has seen.
    products_listed: int = 0  # By its markup.


def settle(candidates: list[Candidate], product_paths: set[str], left_out: list[str]) -> list[Page]:
    """`left_out` are the paths that the owner has unticked."""
    unticked = {_bare(path) for path in left_out if "?" not in path} - {"/"}
    candidates = [each for each in _once_each(candidates) if each.is_known or _bare(each.page.path) not in unticked]
    pages = [each.page for each in candidates]
    _trim_repeated_lines(pages)
    news = {each.page.path for each in candidates if each.is_news}
    for each in candidates:
        each.page.left_out_because = "" if each.is_known else _reason(each, product_paths, news)
    return pages


def _once_each(candidates: list[Candidate]) -> list[Candidate]:
    """One page may be at /help, /help/index.html and /help?from=footer. Its plainest address stands for them all."""
    first: dict[tuple[str, str], Candidate] = {}
    for each in sorted(candidates, key=lambda each: len(each.page.path)):
        kept = first.setdefault((_bare(each.page.path), _LINK_TARGET.sub("", each.page.markdown)), each)
        kept.is_known |= each.is_known and kept.page.path != "/"
        kept.is_linked |= each.is_linked
        kept.is_in_footer |= each.is_in_footer
    chosen = set(map(id, first.values()))
    return [each for each in candidates if id(each) in chosen]


def _bare(path: str) -> str:
    return _INDEX_FILE.sub("", path.partition("?")[0]) or "/"


def _reason(candidate: Candidate, product_paths: set[str], news: set[str]) -> str:
    page = candidate.page
    if has_word(page.title, "trade"):
        return FOR_THE_TRADE
    if candidate.against and not (page.answers and page.path == "/"):
        return candidate.against
    if candidate.is_news or (not page.answers and any(path.startswith(f"{page.path}/") for path in news)):
        return "It looks like news or a list, which soon goes out of date."
    # A policy may link to a product or two.
    products = len(product_paths.intersection(_LINKED_PATH.findall(unquote(page.markdown))))
    products = max(products, candidate.products_listed)
    if products > 2 * candidate.is_in_footer and len(page.markdown) < LETTERS_FOR_A_PRODUCT * products:
        return "It looks like a list of products."
    return "" if candidate.is_linked or page.answers else "The home page does not link to it."


def _trim_repeated_lines(pages: list[Page]) -> None:
    """A menu, a cookie notice or a newsletter's offer that the site does not mark as such. Only at either end."""
    lines = [page.markdown.split("\n") for page in pages]
    counts = Counter(line for each in lines for line in set(each))
    common = {line for line, count in counts.items() if count >= max(FEWEST_PAGES, REPEATED_ON * len(pages))}
    titles = Counter(page.title for page in pages)
    for page, own in zip(pages, lines, strict=True):
        if kept := [place for place, line in enumerate(own) if line.strip() and line not in common]:
            page.markdown = "\n".join(own[kept[0] : kept[-1] + 1])
        # The site's name is no title.
        if titles[page.title] >= FEWEST_PAGES and (heading := re.search(r"^#+ +(.+)", page.markdown, re.M)):
            page.title = re.sub(r"[*\\]", "", heading[1])
