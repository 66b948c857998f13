"""Answers with a list from SQL, where every word of the question is a filter or an order."""

from collections.abc import Sequence
from dataclasses import replace

from catalog.figures import Kind
from catalog.records import CATEGORY, OPTION, Filter, Record
from catalog.text.words import words
from conversations.assistant.attributes import DURATION, PRICE, START, WEIGHT
from conversations.assistant.evidence import listing
from conversations.assistant.evidence.scoring import SURE, Query
from conversations.assistant.evidence.search import search_items
from conversations.assistant.memory.buffer import BufferMessage
from conversations.assistant.offline.plan import Categories, Gap, Items, Missing, Part, Remark
from conversations.assistant.offline.planning.inquiry import CERTAIN, EXACT, Candidate, Inquiry
from conversations.assistant.offline.references.conditions import PRICE_STEP, facets_in
from conversations.assistant.offline.references.subjects import latest_group

CATEGORIES_SHOWN = 12
SMALL_SHOP = 40  # items
ALTERNATIVES = 3
_ASK_FOR_ORDER = {"soonest": START, "shortest": DURATION, "longest": DURATION, "lightest": WEIGHT, "heaviest": WEIGHT}


def by_last_list(inquiry: Inquiry) -> Candidate | None:
    """Answers a follow-up to what was last shown.

    For example: "show more", a category by its number, "the cheaper of the two", "anything cheaper?".
    """
    question = inquiry.question
    subject = inquiry.subject
    latest = inquiry.memory.latest_answer()
    if subject.category:
        return Candidate(CERTAIN, [_page(Filter((subject.category,)), inquiry)], subject.origin)
    wants_more = question.tagged("more") and not (question.topic or inquiry.cues or inquiry.has_pronoun)
    if wants_more and latest and latest.pointers.next_page:
        return Candidate(CERTAIN, [_page(latest.pointers.next_page, inquiry, latest.pointers.asks)], latest)
    if subject.is_pointed_at and inquiry.order and len(inquiry.items) > 1:
        return Candidate(CERTAIN, [extreme_among(inquiry.items, inquiry)], subject.origin)
    return _cheaper_or_dearer(inquiry)


def _cheaper_or_dearer(inquiry: Inquiry) -> Candidate | None:
    """Lists similar items that cost less, or more, than those under discussion."""
    question = inquiry.question
    is_brief_with_no_list = len(question.tokens) < 4 and not latest_group(inquiry.memory).refs
    wants_another = question.tagged("any", "seek", "wish") or is_brief_with_no_list
    amounts = [price.amount for item in inquiry.items for price in item.prices]
    if not (question.tagged("cheaper", "dearer") and wants_another and amounts):
        return None
    conditions = _as_filters(inquiry)
    if not _words_match_an_item(conditions, inquiry):
        conditions = replace(conditions, words=(), mentioning=())
    if not (conditions.categories or conditions.words):
        conditions = replace(conditions, categories=tuple({item.category for item in inquiry.items} - {""}))
    if inquiry.order == "cheapest":
        highest = min(min(amounts) - PRICE_STEP, conditions.highest or max(amounts))
        conditions = replace(conditions, highest=highest)
    else:
        lowest = max(max(amounts) + PRICE_STEP, conditions.lowest or PRICE_STEP)
        conditions = replace(conditions, lowest=lowest)
    return Candidate(CERTAIN, [_page(conditions, inquiry)], inquiry.subject.origin)


def by_filters(inquiry: Inquiry) -> Candidate | None:
    """Lists the items that meet the question's conditions, as in "courses for beginners under 5000"."""
    if inquiry.subject.is_pointed_at or not inquiry.catalogue.lexicon.names:
        return None
    conditions = _as_filters(inquiry)
    if conditions == Filter() and not inquiry.order:
        return _whole_shop(inquiry)
    selects = _selects(conditions, inquiry)
    is_a_statement = inquiry.search_words and not (inquiry.question.is_asked or inquiry.has_pronoun)
    if inquiry.items and not (selects or is_a_statement):
        return None  # With a subject, "in black?" and "is breakfast included?" are about that.
    if not _words_match_an_item(conditions, inquiry):
        return None
    if conditions.without and not (selects or inquiry.names_products) and _rules_out_nothing(conditions, inquiry):
        return None

    scope, origin = _within_last_list(conditions, inquiry) or (conditions, None)
    part = _extreme_meeting(scope, inquiry) if inquiry.order else _page(scope, inquiry)
    if isinstance(part, Missing):
        return Candidate(SURE if inquiry.search_words else EXACT, [part], origin)
    # A category alone may be asked about in an FAQ: "do you sell gift cards?". With a price it is a search.
    has_price = conditions.lowest or conditions.highest
    has_words = conditions.words or conditions.mentioning
    is_all_filters = not inquiry.search_words or (has_price and not has_words)
    return Candidate(CERTAIN if selects and is_all_filters else EXACT, [part], origin)


def _as_filters(inquiry: Inquiry) -> Filter:
    """The question's conditions, plus its category, its options, any exact price and its remaining words."""
    conditions = inquiry.conditions
    facet_tokens = []
    for tokens, facets in facets_in(inquiry.question, inquiry.catalogue.lexicon):
        if tokens[-1] in inquiry.subject_words or tokens[0].is_negated:
            continue
        if facets[0].kind == CATEGORY and not conditions.categories:
            conditions = replace(conditions, categories=tuple(facet.value for facet in facets))
        elif any(facet.kind == OPTION for facet in facets) or any(token.word.isdecimal() for token in tokens):
            conditions = replace(conditions, having=(*conditions.having, facets))
        else:
            continue
        facet_tokens += tokens
    for figure in inquiry.stated_figures:
        if figure.kind is Kind.MONEY and not inquiry.has_pronoun and (not inquiry.item or inquiry.names_products):
            conditions = replace(conditions, lowest=figure.numbers[-1], highest=figure.numbers[-1])
    other_tokens = [token for token in (*inquiry.search_words, *inquiry.variant_words) if token not in facet_tokens]
    keywords = tuple(dict.fromkeys(token.word for token in other_tokens if token.is_topic and not token.is_negated))
    # Within a category a word may be anywhere. Without one it must say what the item is.
    if conditions.categories:
        return replace(conditions, mentioning=keywords)
    return replace(conditions, words=keywords)


def _words_match_an_item(conditions: Filter, inquiry: Inquiry) -> bool:
    """Whether the filter has no words, or some item has them all. If none has, they are left to the ranked search."""
    words_only = Filter(conditions.categories, words=conditions.words, mentioning=conditions.mentioning)
    sql_conditions = listing.for_sql(words_only, inquiry.catalogue)
    return not (conditions.words or conditions.mentioning) or bool(inquiry.catalogue.filter(sql_conditions, 1))


def _rules_out_nothing(conditions: Filter, inquiry: Inquiry) -> bool:
    """Whether the only condition excludes words that no item has. "No leather" is a filter, and "no hurry" is not."""
    if conditions != Filter(without=conditions.without):
        return False
    opposites = (Filter(mentioning=tuple(words(phrase))) for phrase in conditions.without)
    return not any(_words_match_an_item(opposite, inquiry) for opposite in opposites)


def _within_last_list(conditions: Filter, inquiry: Inquiry) -> tuple[Filter, BufferMessage | None] | None:
    """Confines the filter to what was listed last, and returns it with the reply that had the list.

    Returns None if the question starts afresh, or if nothing would be left.
    """
    latest = inquiry.memory.latest_answer()
    group = latest_group(inquiry.memory)
    points_at_list = inquiry.question.tagged("them")
    is_afresh = conditions.categories or (conditions.words and inquiry.is_seeking) or inquiry.names_products
    if not latest or (is_afresh and not points_at_list):
        return None
    last_search = latest.pointers.next_page
    if last_search and not (inquiry.order and points_at_list):
        narrower = last_search.narrowed_by(conditions)
        origin = latest
    elif group.refs and (inquiry.order or points_at_list or group.origin is latest):
        narrower = replace(conditions, entries=tuple(ref.entry for ref in group.refs))
        origin = group.origin or latest
    else:
        return None
    if points_at_list or inquiry.catalogue.filter(listing.for_sql(narrower, inquiry.catalogue), 1):
        return narrower, origin
    return None


def _whole_shop(inquiry: Inquiry) -> Candidate | None:
    """Answers "what do you sell?" with the largest categories, or with the first page of all the items."""
    sizes = inquiry.catalogue.lexicon.categories()
    wants_everything = bool(inquiry.question.tagged("everything"))
    is_browsing = inquiry.resembles("browse", 0.5) or wants_everything
    if inquiry.has_pronoun or inquiry.asks or not is_browsing:
        return None
    wants_items = wants_everything or inquiry.names_products
    if len(sizes) > 1 and not (wants_items and sum(sizes.values()) <= SMALL_SHOP):
        largest = sorted(sizes.items(), key=lambda pair: (-pair[1], pair[0]))
        return Candidate(EXACT, [Categories(tuple(largest[:CATEGORIES_SHOWN]), len(sizes))])
    return Candidate(EXACT, [_page(Filter(), inquiry)])


def _page(conditions: Filter, inquiry: Inquiry, asks: tuple[str, ...] = ()) -> Items | Missing:
    """One page of the items that meet the conditions."""
    asks = asks or inquiry.cues
    if filtered_attribute := _filtered_attribute(conditions):
        asks = tuple(dict.fromkeys([*asks, filtered_attribute]))
    conditions = replace(conditions, order=_page_order(conditions))
    results = search_items(inquiry.catalogue, Query("", conditions=conditions))
    if records := tuple(match.record for match in results.matches):
        compare = bool(inquiry.question.tagged("compare"))
        return Items(records, asks, compare=compare, search=conditions, matches=results.total)
    if conditions.offset:
        return Missing(Gap.NO_MORE)
    return Missing(Gap.NO_MATCH, alternatives=_alternatives(conditions, inquiry))


def _filtered_attribute(conditions: Filter) -> str:
    """The start date, weight or duration that the conditions limit, which the list should show. "" if none."""
    if conditions.earliest:
        return START
    if conditions.shortest or conditions.longest:
        if conditions.unit == "g":
            return WEIGHT
        if not conditions.unit:
            return DURATION
    return ""


def _page_order(conditions: Filter) -> str:
    if conditions.earliest:
        return "soonest"
    if conditions.lowest is not None or conditions.highest is not None:
        return "cheapest"
    return ""


def _alternatives(conditions: Filter, inquiry: Inquiry) -> tuple[Record, ...]:
    """The cheapest few items of the same kind, to offer when none meets all the conditions."""
    wider = Filter(
        conditions.categories,
        conditions.entries,
        words=conditions.words,
        without=conditions.without,
        excluded=conditions.excluded + tuple(item.id for item in inquiry.items[:1]),
        order="cheapest",
    )
    ids = []
    if wider.categories or wider.entries or wider.words:
        ids = inquiry.catalogue.filter(listing.for_sql(wider, inquiry.catalogue), ALTERNATIVES)
    return tuple(inquiry.catalogue.read(ids))


def _extreme_meeting(conditions: Filter, inquiry: Inquiry) -> Part:
    """The cheapest, soonest or longest (as the question asks) of the items that meet the conditions."""
    catalogue = inquiry.catalogue
    if inquiry.order in listing.BY_MEASURE:
        items = listing.read_all(listing.for_sql(conditions, catalogue), catalogue)
    else:
        earliest = conditions.earliest
        if not earliest and inquiry.order == "soonest":
            earliest = inquiry.today
        sql_conditions = listing.for_sql(replace(conditions, order=inquiry.order, earliest=earliest), catalogue)
        items = listing.read_matching(catalogue.filter(sql_conditions, listing.PAGE), sql_conditions, catalogue)
    best = extreme_among(items, inquiry)
    # With its search, so that "and the cheapest?" stays among the same items.
    return replace(best, search=conditions) if isinstance(best, Items) else best


def extreme_among(items: Sequence[Record], inquiry: Inquiry) -> Part:
    """The first item in the question's order, such as the cheapest, by today's values. Ties are all shown."""
    ranks = [(listing.rank(item, inquiry.order, inquiry.today), item) for item in items if item.is_available]
    ranked = [(rank, item) for rank, item in ranks if rank is not None]
    asks = tuple(dict.fromkeys([_ASK_FOR_ORDER.get(inquiry.order, PRICE), *inquiry.asks]))
    if not ranked:
        return Missing(Gap.QUESTION if items else Gap.NO_MATCH)
    if PRICE in asks and len({price.currency for _, item in ranked for price in item.prices}) > 1:
        # There is no exchange rate to compare them by.
        return Items(tuple(item for _, item in ranked[: listing.PAGE]), asks)
    best_rank = min(rank for rank, _ in ranked)
    best_items = tuple(item for rank, item in ranked if rank == best_rank)
    return Items(best_items[: listing.PAGE], asks, Remark(inquiry.order))


def _selects(conditions: Filter, inquiry: Inquiry) -> bool:
    """Whether the question picks among items, as opposed to asking about those in view."""
    question = inquiry.question
    if inquiry.item and inquiry.variant_words and not inquiry.search_words:  # "Do you have it in black?"
        return inquiry.names_products or question.says("one") or bool(question.tagged("any"))
    if inquiry.item and question.tagged("it") and question.is_asked and not inquiry.is_seeking:
        return False  # "What is the shortest that it goes?"
    asks_which = question.says("selecting") or (question.says("question_word") and not inquiry.search_words)
    states_a_category = conditions.categories and not question.is_asked
    return bool(inquiry.is_seeking or inquiry.order or asks_which or states_a_category)
