"""The model's `search_catalog` tool."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from catalog.records import CATEGORY, ITEM, Facet, Filter
from catalog.text.lexicon import Lexicon
from catalog.text.words import name_words, words
from conversations.assistant.drafting.evidence import BRIEF, FEW, WHOLE, Evidence
from conversations.assistant.drafting.requests import BadCall, Json, flag_in, parameter, text_in, tool
from conversations.assistant.language import FUNCTION_WORDS, SIZES
from conversations.assistant.protocols import Catalogue
from conversations.assistant.retrieval import listing
from conversations.assistant.retrieval.scoring import Query
from conversations.assistant.retrieval.search import Match, search, search_items

LONGEST_QUERY, MAX_OPTIONS = 300, 4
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
    catalogue = evidence.catalogue
    text, conditions = text_in(arguments, "query")[:LONGEST_QUERY], _filter(arguments, catalogue.lexicon)
    if (category := text_in(arguments, "category")) and not conditions.categories:
        text = f"{text} {category}".strip()[:LONGEST_QUERY]  # The shop has no category of that name.
    query = Query(text, conditions=conditions)
    matches, total, is_complete = _find(query, catalogue)
    shown = [
        match.record.id
        for place, match in enumerate(matches)
        if evidence.add(match, WHOLE if place < FEW else BRIEF, query.terms)
    ]
    evidence.discussed.update(shown)
    known = SEARCH["function"]["parameters"]["properties"]
    asked = ", ".join(f"{name}: {str(value)[:80]}" for name, value in arguments.items() if name in known and value)
    return Search(asked, tuple(shown), total, is_complete, is_by_meaning=bool(text and not conditions.order))


def _find(query: Query, catalogue: Catalogue) -> tuple[list[Match], int, bool]:
    conditions = query.conditions
    if query.text and not conditions.order:
        found = search(catalogue, query)
        is_all = conditions != Filter() and catalogue.count(listing.for_sql(conditions, catalogue)) == len(
            found.matches
        )
        return list(found.matches), len(found.matches) if is_all else found.total, is_all
    # An order is exact among the items that have the words in their name, category or attributes.
    said = tuple(word for word in words(query.text) if word not in FUNCTION_WORDS)
    found = search_items(catalogue, Query("", conditions=replace(conditions, words=said)))
    if found.total or not said:
        return list(found.matches), found.total, True
    found = search_items(catalogue, query, SORTED_BY_MEANING)
    near = [match for match in found.matches if match.record.kind == ITEM and match.record.prices]
    near.sort(key=lambda match: match.record.prices[0].amount, reverse=conditions.order == "dearest")
    return near[: listing.PAGE], found.total, False


def _filter(arguments: Json, lexicon: Lexicon) -> Filter:
    if (order := text_in(arguments, "sort")) not in ("", *_SORTS):
        raise BadCall(f"sort must be {' or '.join(_SORTS)}.")
    category = name_words(text_in(arguments, "category"))
    values = [name_words(each) for each in re.split("[,;/]", text_in(arguments, "option")[:LONGEST_QUERY])]
    facets = {value: _facets(value, lexicon) for value in values[:MAX_OPTIONS] if value}
    return Filter(
        categories=tuple(name for name in lexicon.categories() if name_words(name) == category),
        lowest=_amount(arguments, "min_price"),
        highest=_amount(arguments, "max_price"),
        in_stock=flag_in(arguments, "in_stock"),
        on_sale=flag_in(arguments, "on_sale") or None,
        having=tuple(filter(None, facets.values())),
        mentioning=tuple(word for value, found in facets.items() if not found for word in value),
        order=order,
    )


def _facets(value: tuple[str, ...], lexicon: Lexicon) -> tuple[Facet, ...]:
    size = SIZES.get("".join(word for word in value if word != "size"))
    ways = [value, ("size", *value), *(("size", each) for each, own in SIZES.items() if own == size)]
    found = (facets for way in ways for length, facets in [lexicon.facets_at(way, 0)] if length == len(way))
    return tuple(sorted({facet for facets in found for facet in facets if facet.kind != CATEGORY}))


def _amount(arguments: Json, name: str) -> Decimal | None:
    """Models that fill in every argument write 0 for no bound."""
    if not re.fullmatch(r"\d{1,12}(?:\.\d{1,20})?", written := str(arguments.get(name) or 0)):
        raise BadCall(f"{name} must be a plain number.")
    return Decimal(written) or None
