"""Says which of a site's pages customers should be answered from, and takes off them what every page repeats."""

import re
from collections import Counter
from dataclasses import dataclass
from urllib.parse import unquote

from catalog.importing.headings import has_word
from catalog.sources.connectors.shop_data import FOR_THE_TRADE, Page

LETTERS_FOR_A_PRODUCT = 400
# A line counts as repeated if it is on at least this many pages, and on this share of all pages.
FEWEST_PAGES = 4
REPEATED_ON = 0.7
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
    reason_against: str = ""  # A reason to leave it out that the crawl has seen.
    products_listed: int = 0  # By its markup.


def select_pages(candidates: list[Candidate], product_paths: set[str], left_out: list[str]) -> list[Page]:
    """Returns the candidates' pages, without duplicates, and each with its reason to be left out if it has one.

    `left_out` are the paths that the owner has unticked.
    """
    unticked = {_bare_path(path) for path in left_out if "?" not in path} - {"/"}
    candidates = [
        candidate
        for candidate in _without_duplicates(candidates)
        if candidate.is_known or _bare_path(candidate.page.path) not in unticked
    ]
    pages = [candidate.page for candidate in candidates]
    _trim_repeated_lines(pages)
    news_paths = {candidate.page.path for candidate in candidates if candidate.is_news}
    for candidate in candidates:
        if candidate.is_known:
            candidate.page.left_out_because = ""
        else:
            candidate.page.left_out_because = _reason_to_leave_out(candidate, product_paths, news_paths)
    return pages


def _without_duplicates(candidates: list[Candidate]) -> list[Candidate]:
    """Keeps the shortest address of a page that has several, such as /help, /help/index.html and /help?from=footer."""
    originals: dict[tuple[str, str], Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: len(candidate.page.path)):
        key = (_bare_path(candidate.page.path), _LINK_TARGET.sub("", candidate.page.markdown))
        original = originals.setdefault(key, candidate)
        original.is_known |= candidate.is_known and original.page.path != "/"
        original.is_linked |= candidate.is_linked
        original.is_in_footer |= candidate.is_in_footer
    original_ids = set(map(id, originals.values()))
    return [candidate for candidate in candidates if id(candidate) in original_ids]


def _bare_path(path: str) -> str:
    """Returns the path without its query, and without a last part such as index.html."""
    return _INDEX_FILE.sub("", path.partition("?")[0]) or "/"


def _reason_to_leave_out(candidate: Candidate, product_paths: set[str], news_paths: set[str]) -> str:
    """Returns why customers should not be answered from the page, or "" if they should."""
    page = candidate.page
    if has_word(page.title, "trade"):
        return FOR_THE_TRADE
    if candidate.reason_against and not (page.answers and page.path == "/"):
        return candidate.reason_against
    if candidate.is_news or (not page.answers and any(path.startswith(f"{page.path}/") for path in news_paths)):
        return "It looks like news or a list, which soon goes out of date."
    linked_products = product_paths.intersection(_LINKED_PATH.findall(unquote(page.markdown)))
    product_count = max(len(linked_products), candidate.products_listed)
    allowed_count = 2 if candidate.is_in_footer else 0  # A policy may link to a product or two.
    if product_count > allowed_count and len(page.markdown) < LETTERS_FOR_A_PRODUCT * product_count:
        return "It looks like a list of products."
    if not (candidate.is_linked or page.answers):
        return "The home page does not link to it."
    return ""


def _trim_repeated_lines(pages: list[Page]) -> None:
    """Takes the lines that most pages repeat off the start and the end of each page.

    They are a menu, a cookie notice or a newsletter's offer that the site does not mark as such.
    """
    lines_by_page = [page.markdown.split("\n") for page in pages]
    counts = Counter(line for lines in lines_by_page for line in set(lines))
    repeated = {line for line, count in counts.items() if count >= max(FEWEST_PAGES, REPEATED_ON * len(pages))}
    titles = Counter(page.title for page in pages)
    for page, lines in zip(pages, lines_by_page, strict=True):
        content_indexes = [index for index, line in enumerate(lines) if line.strip() and line not in repeated]
        if content_indexes:
            page.markdown = "\n".join(lines[content_indexes[0] : content_indexes[-1] + 1])
        # A title that many pages share is the site's name, so the first heading takes its place.
        if titles[page.title] >= FEWEST_PAGES:
            heading = re.search(r"^#+ +(.+)", page.markdown, re.M)
            if heading:
                page.title = re.sub(r"[*\\]", "", heading[1])
