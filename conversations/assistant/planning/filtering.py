"""Answers with a list from SQL, where every word of the question is a filter or an order."""

from collections.abc import Sequence
from dataclasses import replace

from catalog.figures import Kind
from catalog.records import CATEGORY, OPTION, Filter, Record
from catalog.text.words import words
from conversations.assistant.attributes import DURATION, PRICE, START, WEIGHT
from conversations.assistant.memory.buffer import BufferMessage
from conversations.assistant.plan import Categories, Gap, Items, Missing, Part, Remark
from conversations.assistant.planning.inquiry import CERTAIN, EXACT, Candidate, Inquiry
from conversations.assistant.references.conditions import PRICE_STEP, facets_in
from conversations.assistant.references.subjects import latest_group
from conversations.assistant.retrieval import listing
from conversations.assistant.retrieval.scoring import SURE, Query
from conversations.assistant.retrieval.search import search_items

CATEGORIES_SHOWN, SMALL_SHOP, ALTERNATIVES = 12, 40, 3
_ASK_BEHIND = {"soonest": START, "shortest": DURATION, "longest": DURATION, "lightest": WEIGHT, "heaviest": WEIGHT}


def by_last_list(inquiry: Inquiry) -> Candidate | None:
    """ "Show more", a category by its number, "the cheaper of the two", "anything cheaper?"."""
    question, subject, latest = inquiry.question, inquiry.subject, inquiry.memory.latest_answer()
    if subject.category:
        return Candidate(CERTAIN, [_page(Filter((subject.category,)), inquiry)], subject.origin)
    if (
        question.tagged("more")
        and not (question.topic or inquiry.cues or inquiry.has_pronoun)
        and latest
        and latest.pointers.next_page
    ):
        return Candidate(CERTAIN, [_page(latest.pointers.next_page, inquiry, latest.pointers.asks)], latest)
    if subject.is_pointed_at and inquiry.order and len(inquiry.items) > 1:
        return Candidate(CERTAIN, [extreme_among(inquiry.items, inquiry)], subject.origin)
    wants_another = question.tagged("any", "seek", "wish") or (
        len(question.tokens) < 4 and not latest_group(inquiry.memory).refs
    )
    amounts = [price.amount for item in inquiry.items for price in item.prices]
    if not (question.tagged("cheaper", "dearer") and wants_another and amounts):
        return None
    found = _as_filters(inquiry)
    found = found if _names_items(found, inquiry) else replace(found, words=(), mentioning=())
    if not (found.categories or found.words):
        found = replace(found, categories=tuple({item.category for item in inquiry.items} - {""}))
    if inquiry.order == "cheapest":
        return Candidate(
            CERTAIN,
            [_page(replace(found, highest=min(min(amounts) - PRICE_STEP, found.highest or max(amounts))), inquiry)],
            subject.origin,
        )
    return Candidate(
        CERTAIN,
        [_page(replace(found, lowest=max(max(amounts) + PRICE_STEP, found.lowest or PRICE_STEP)), inquiry)],
        subject.origin,
    )


def by_filters(inquiry: Inquiry) -> Candidate | None:
    if inquiry.subject.is_pointed_at or not inquiry.catalogue.lexicon.names:
        return None
    if (found := _as_filters(inquiry)) == Filter() and not inquiry.order:
        return _whole_shop(inquiry)
    selects = _selects(found, inquiry)
    is_a_statement = inquiry.rest and not (inquiry.question.is_asked or inquiry.has_pronoun)
    # With a subject, "in black?" and "is breakfast included?" are about that.
    if (inquiry.items and not (selects or is_a_statement)) or not _names_items(found, inquiry):
        return None
    if found.without and not (selects or inquiry.names_products) and _only_negates(found, inquiry):
        return None
    scope, origin = _in_view(found, inquiry) or (found, None)
    if isinstance(part := _ordered(scope, inquiry) if inquiry.order else _page(scope, inquiry), Missing):
        return Candidate(SURE if inquiry.rest else EXACT, [part], origin)
    # A category alone may be asked about in an FAQ: "do you sell gift cards?". With a price it is a search.
    is_all_filters = not inquiry.rest or ((found.lowest or found.highest) and not (found.words or found.mentioning))
    return Candidate(CERTAIN if selects and is_all_filters else EXACT, [part], origin)


def _as_filters(inquiry: Inquiry) -> Filter:
    found, used = inquiry.conditions, []
    for tokens, facets in facets_in(inquiry.question, inquiry.catalogue.lexicon):
        if tokens[-1] in inquiry.subject_words or tokens[0].is_negated:
            continue
        if facets[0].kind == CATEGORY and not found.categories:
            found = replace(found, categories=tuple(facet.value for facet in facets))
        elif any(facet.kind == OPTION for facet in facets) or any(token.word.isdecimal() for token in tokens):
            found = replace(found, having=(*found.having, facets))
        else:
            continue
        used += tokens
    for figure in inquiry.stated:
        if figure.kind is Kind.MONEY and not inquiry.has_pronoun and (not inquiry.item or inquiry.names_products):
            found = replace(found, lowest=figure.numbers[-1], highest=figure.numbers[-1])
    left = (token for token in (*inquiry.rest, *inquiry.variant_words) if token.is_topic and not token.is_negated)
    said = tuple(dict.fromkeys(token.word for token in left if token not in used))
    # Within a category a word may be anywhere. Without one it must say what the item is.
    return replace(found, mentioning=said) if found.categories else replace(found, words=said)


def _names_items(found: Filter, inquiry: Inquiry) -> bool:
    """Whether any item has all the words. If none has, they are left to the ranked search."""
    worded = listing.for_sql(
        Filter(found.categories, words=found.words, mentioning=found.mentioning), inquiry.catalogue
    )
    return not (found.words or found.mentioning) or bool(inquiry.catalogue.filter(worded, 1))


def _only_negates(found: Filter, inquiry: Inquiry) -> bool:
    """Whether its one condition rules out words that no item has. "No leather" is a filter, and "no hurry" is not."""
    having = (Filter(mentioning=tuple(words(phrase))) for phrase in found.without)
    return found == Filter(without=found.without) and not any(_names_items(each, inquiry) for each in having)


def _in_view(found: Filter, inquiry: Inquiry) -> tuple[Filter, BufferMessage | None] | None:
    """The filter, confined to what was listed last, unless the question starts afresh or nothing would be left."""
    latest, group, points = (
        inquiry.memory.latest_answer(),
        latest_group(inquiry.memory),
        inquiry.question.tagged("them"),
    )
    is_afresh = found.categories or (found.words and inquiry.is_seeking) or inquiry.names_products
    if not latest or (is_afresh and not points):
        return None
    if (before := latest.pointers.next_page) and not (inquiry.order and points):
        narrower, origin = before.narrowed_by(found), latest
    elif group.refs and (inquiry.order or points or group.origin is latest):
        narrower, origin = replace(found, entries=tuple(ref.entry for ref in group.refs)), group.origin or latest
    else:
        return None
    return (
        (narrower, origin)
        if points or inquiry.catalogue.filter(listing.for_sql(narrower, inquiry.catalogue), 1)
        else None
    )


def _whole_shop(inquiry: Inquiry) -> Candidate | None:
    sizes = inquiry.catalogue.lexicon.categories()
    wants_items = bool(inquiry.question.tagged("everything")) or inquiry.names_products
    if (
        inquiry.has_pronoun
        or inquiry.asks
        or not (inquiry.resembles("browse", 0.5) or inquiry.question.tagged("everything"))
    ):
        return None
    if len(sizes) > 1 and not (wants_items and sum(sizes.values()) <= SMALL_SHOP):
        largest = sorted(sizes.items(), key=lambda pair: (-pair[1], pair[0]))
        return Candidate(EXACT, [Categories(tuple(largest[:CATEGORIES_SHOWN]), len(sizes))])
    return Candidate(EXACT, [_page(Filter(), inquiry)])


def _page(conditions: Filter, inquiry: Inquiry, asks: tuple[str, ...] = ()) -> Items | Missing:
    asks = asks or inquiry.cues
    if conditions.earliest or ((conditions.shortest or conditions.longest) and conditions.unit in ("", "g")):
        asks = tuple(dict.fromkeys([*asks, START if conditions.earliest else WEIGHT if conditions.unit else DURATION]))
    is_priced = conditions.lowest is not None or conditions.highest is not None
    conditions = replace(conditions, order="soonest" if conditions.earliest else "cheapest" if is_priced else "")
    found = search_items(inquiry.catalogue, Query("", conditions=conditions))
    if records := tuple(match.record for match in found.matches):
        return Items(
            records, asks, compare=bool(inquiry.question.tagged("compare")), search=conditions, matches=found.total
        )
    if conditions.offset:
        return Missing(Gap.NO_MORE)
    wider = Filter(conditions.categories, conditions.entries, words=conditions.words, order="cheapest")
    wider = replace(
        wider, without=conditions.without, excluded=conditions.excluded + tuple(item.id for item in inquiry.items[:1])
    )
    others = (
        inquiry.catalogue.filter(listing.for_sql(wider, inquiry.catalogue), ALTERNATIVES)
        if wider.categories or wider.entries or wider.words
        else []
    )
    return Missing(Gap.NO_MATCH, alternatives=tuple(inquiry.catalogue.read(others)))


def _ordered(conditions: Filter, inquiry: Inquiry) -> Part:
    catalogue, order = inquiry.catalogue, inquiry.order
    if order in listing.BY_MEASURE:
        items = listing.read_all(listing.for_sql(conditions, catalogue), catalogue)
    else:
        upcoming = conditions.earliest or (inquiry.today if order == "soonest" else None)
        ordered = listing.for_sql(replace(conditions, order=order, earliest=upcoming), catalogue)
        items = listing.read_matching(catalogue.filter(ordered, listing.PAGE), ordered, catalogue)
    best = extreme_among(items, inquiry)
    # With its search, so that "and the cheapest?" stays among the same items.
    return replace(best, search=conditions) if isinstance(best, Items) else best


def extreme_among(items: Sequence[Record], inquiry: Inquiry) -> Part:
    """By today's values. Items that tie are all shown."""
    ranks = [(listing.rank(item, inquiry.order, inquiry.today), item) for item in items if item.is_available]
    ranked = [(rank, item) for rank, item in ranks if rank is not None]
    asks = tuple(dict.fromkeys([_ASK_BEHIND.get(inquiry.order, PRICE), *inquiry.asks]))
    if not ranked:
        return Missing(Gap.QUESTION if items else Gap.NO_MATCH)
    if PRICE in asks and len({price.currency for _, item in ranked for price in item.prices}) > 1:
        return Items(tuple(item for _, item in ranked[: listing.PAGE]), asks)  # No exchange rate.
    best = min(rank for rank, _ in ranked)
    return Items(tuple(item for rank, item in ranked if rank == best)[: listing.PAGE], asks, Remark(inquiry.order))


def _selects(found: Filter, inquiry: Inquiry) -> bool:
    """Whether the question picks among items, as opposed to asking about those in view."""
    question = inquiry.question
    if inquiry.item and inquiry.variant_words and not inquiry.rest:  # "Do you have it in black?"
        return inquiry.names_products or question.says("one") or bool(question.tagged("any"))
    if inquiry.item and question.tagged("it") and question.is_asked and not inquiry.is_seeking:
        return False  # "What is the shortest that it goes?"
    asks_which = question.says("selecting") or (question.says("question_word") and not inquiry.rest)
    return bool(inquiry.is_seeking or inquiry.order or asks_which or (found.categories and not question.is_asked))
