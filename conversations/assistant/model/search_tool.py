"""The model's `search_catalog` tool."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from catalog.records import CATEGORY, ITEM, Facet, Filter
from catalog.text.lexicon import Lexicon
from catalog.text.words import name_words, words
from conversations.assistant.evidence import listing
from conversations.assistant.evidence.evidence import BRIEF, FEW, WHOLE, Evidence
from conversations.assistant.evidence.scoring import Query
from conversations.assistant.evidence.search import Match, search, search_items
from conversations.assistant.language import FUNCTION_WORDS, SIZES
from conversations.assistant.model.requests import BadCall, Json, flag_in, parameter, text_in, tool
from conversations.assistant.protocols import Catalogue

LONGEST_QUERY = 300
MAX_OPTIONS = 4
SORTED_BY_MEANING = 16
_SORTS = ("cheapest", "dearest")
SEARCH = tool(
    "search_catalog",
    "Searches the shop's items, policies and FAQs, and says how many matched. With a filter it finds only items.",
    query=parameter(
        "string", "A few words in the catalogue's language. Leave it empty to list all that meet the filters."
    ),
    category=parameter("string"),
    min_price=parameter("number"),
    max_price=parameter("number"),
    sort=parameter("string", choices=_SORTS),
    option=parameter("string", 'Sizes, colours or attributes that an item must have, such as "large, red".'),
    in_stock=parameter("boolean", "True leaves out what is sold out."),
    on_sale=parameter("boolean", "True finds only reduced items."),
)


@dataclass(frozen=True)
class Search:
    asked: str  # The arguments, in words.
    entries: tuple[int, ...]
    total: int
    is_complete: bool  # Whether `total` counts all that match, and not only the nearest in meaning.
    is_by_meaning: bool

    @property
    def summary(self) -> str:
        if self.is_complete and self.is_by_meaning:
            return f"Items that pass the filters, in all: {self.total}. They may not all fit the query."
        if self.is_complete:
            return f"Items that match, in all: {self.total}. Shown: {len(self.entries)}."
        return f"Shown: the {len(self.entries)} nearest in meaning, which may not all fit. Good matches: {self.total}."


def run_search(arguments: Json, evidence: Evidence) -> Search:
    """Runs a call of SEARCH, and adds the matches to the evidence."""
    catalogue = evidence.catalogue
    text = text_in(arguments, "query")[:LONGEST_QUERY]
    conditions = _filter(arguments, catalogue.lexicon)
    category = text_in(arguments, "category")
    if category and not conditions.categories:
        text = f"{text} {category}".strip()[:LONGEST_QUERY]  # The shop has no category of that name.
    query = Query(text, conditions=conditions)
    matches, total, is_complete = _find(query, catalogue)
    entries = []
    for place, match in enumerate(matches):
        length = WHOLE if place < FEW else BRIEF
        if evidence.add(match, length, query.terms):
            entries.append(match.record.id)
    evidence.discussed.update(entries)
    is_by_meaning = bool(text and not conditions.order)
    return Search(_in_words(arguments), tuple(entries), total, is_complete, is_by_meaning)


def _in_words(arguments: Json) -> str:
    parameters = SEARCH["function"]["parameters"]["properties"]
    return ", ".join(f"{name}: {str(value)[:80]}" for name, value in arguments.items() if name in parameters and value)


def _find(query: Query, catalogue: Catalogue) -> tuple[list[Match], int, bool]:
    """Returns the matches to show, their total, and whether that counts all that match and not only the nearest."""
    conditions = query.conditions
    if query.text and not conditions.order:
        result = search(catalogue, query)
        matches = list(result.matches)
        if conditions != Filter() and catalogue.count(listing.for_sql(conditions, catalogue)) == len(matches):
            return matches, len(matches), True
        return matches, result.total, False
    # An order is exact among the items that have the words in their name, category or attributes.
    query_words = tuple(word for word in words(query.text) if word not in FUNCTION_WORDS)
    result = search_items(catalogue, Query("", conditions=replace(conditions, words=query_words)))
    if result.total or not query_words:
        return list(result.matches), result.total, True
    # No item has the words, so the nearest in meaning are sorted by price.
    result = search_items(catalogue, query, SORTED_BY_MEANING)
    matches = [match for match in result.matches if match.record.kind == ITEM and match.record.prices]
    matches.sort(key=lambda match: match.record.prices[0].amount, reverse=conditions.order == "dearest")
    return matches[: listing.PAGE], result.total, False


def _filter(arguments: Json, lexicon: Lexicon) -> Filter:
    order = text_in(arguments, "sort")
    if order not in ("", *_SORTS):
        raise BadCall(f"sort must be {' or '.join(_SORTS)}.")
    category = name_words(text_in(arguments, "category"))
    options = re.split("[,;/]", text_in(arguments, "option")[:LONGEST_QUERY])
    values = [name_words(option) for option in options]
    facets_by_value = {value: _facets(value, lexicon) for value in values[:MAX_OPTIONS] if value}
    values_without_facets = [value for value, facets in facets_by_value.items() if not facets]
    return Filter(
        categories=tuple(name for name in lexicon.categories() if name_words(name) == category),
        lowest=_amount(arguments, "min_price"),
        highest=_amount(arguments, "max_price"),
        in_stock=flag_in(arguments, "in_stock"),
        on_sale=flag_in(arguments, "on_sale") or None,
        having=tuple(facets for facets in facets_by_value.values() if facets),
        mentioning=tuple(word for value in values_without_facets for word in value),
        order=order,
    )


def _facets(value: tuple[str, ...], lexicon: Lexicon) -> tuple[Facet, ...]:
    """Returns the options and attributes that the words name. A size is tried in each of its spellings."""
    size = SIZES.get("".join(word for word in value if word != "size"))
    phrases = [value, ("size", *value)]
    phrases += [("size", spelling) for spelling, its_size in SIZES.items() if its_size == size]
    facets: set[Facet] = set()
    for phrase in phrases:
        length, candidates = lexicon.facets_at(phrase, 0)
        if length == len(phrase):
            facets.update(facet for facet in candidates if facet.kind != CATEGORY)
    return tuple(sorted(facets))


def _amount(arguments: Json, name: str) -> Decimal | None:
    """Reads a bound on the price. 0 gives None, as models that fill in every argument write 0 for no bound."""
    text = str(arguments.get(name) or 0)
    if not re.fullmatch(r"\d{1,12}(?:\.\d{1,20})?", text):
        raise BadCall(f"{name} must be a plain number.")
    return Decimal(text) or None
