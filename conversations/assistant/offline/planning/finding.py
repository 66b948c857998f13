"""Finds the items that a question looks for: by their labels in SQL if the words allow it, and else by meaning."""

from dataclasses import replace

from catalog.records import Filter, Record
from catalog.text.words import name_words, singular
from conversations.assistant.attributes import DURATION, START
from conversations.assistant.evidence import listing
from conversations.assistant.evidence.scoring import FOUND, SURE, Query
from conversations.assistant.evidence.search import Match, search_items
from conversations.assistant.offline.plan import Alternative, Gap, Items, Missing, Search
from conversations.assistant.offline.planning.inquiry import CERTAIN, Candidate, Inquiry
from conversations.assistant.offline.planning.scope import as_labels, search_for, seeks_better, sought_in
from conversations.assistant.offline.references.budget import Budget
from conversations.assistant.protocols import Catalogue

BY_PRICE = ("cheapest", "dearest")
FEW = 4
MOST_MATCHES = 16
MOST_BUTTONS = 24
EXACT = 1.25  # The score of items whose labels have every word. Only a text that matches very well beats it.
AS_GOOD = 0.12  # A match within this of the best is shown with it.
_ASK_OF_ORDER = {
    "soonest": START,
    "shortest": DURATION,
    "longest": DURATION,
    "lightest": "weight",
    "heaviest": "weight",
}


def asked_last(inquiry: Inquiry) -> tuple[str, ...]:
    """What the last reply was asked for, if this question goes on from it: "and the first?"."""
    question = inquiry.question
    last = inquiry.memory.latest_answer()
    goes_on = question.tagged("follow_up", "option") or question.tokens[0].text == "and"
    return last.pointers.asks if last and (goes_on or last.pointers.offered) else ()


def listed(conditions: Filter, inquiry: Inquiry) -> Candidate:
    """The first of the items that meet the conditions."""
    return _within_budget(Search(conditions), inquiry) or Candidate(CERTAIN, [Missing(Gap.UNSURE)])


def find(inquiry: Inquiry) -> Candidate | None:
    """The items that the question looks for. None if it is not sure of any."""
    search = search_for(inquiry)
    found = _within_budget(search, inquiry)
    if found and search.goes_on:
        return replace(found, origin=found.origin or inquiry.subject.origin or inquiry.memory.latest_answer())
    if found or not search.goes_on:
        return found or _nothing_meets(search, inquiry)
    if inquiry.question.tagged("more"):
        return Candidate(CERTAIN, [Missing(Gap.NO_MORE)])
    asks_of_the_shop = inquiry.is_seeking and not inquiry.is_about_the_subject
    only_narrows = not asks_of_the_shop and (inquiry.question.topic or inquiry.conditions == Filter())
    if search.conditions.entries or search.sought or only_narrows:
        return _nothing_meets(search, inquiry)
    # The customer did not say that the last search holds, so the rest of the shop may have what they want.
    afresh = Search(inquiry.conditions, sought_in(inquiry))
    return _within_budget(afresh, inquiry) or _nothing_meets(afresh, inquiry)


def _within_budget(search: Search, inquiry: Inquiry) -> Candidate | None:
    """Runs the search under an earlier budget, and says so if that makes a difference."""
    found = _run(search, inquiry)
    budget = _earlier_budget(search, inquiry)
    if not (found and budget):
        return found
    within = _run(replace(search, conditions=search.conditions.narrowed_by(budget.bound), keeps_budget=True), inquiry)
    if within is None:
        return _run(replace(search, is_over_budget=True), inquiry)
    return found if _matched(within) == _matched(found) else replace(within, origin=budget.origin)


def nearest(search: Search, inquiry: Inquiry) -> tuple[Match, ...]:
    """The items nearest to the question, however poorly they match, and the nearest within an earlier budget."""
    search = replace(search, sought=search.sought or inquiry.question.text)
    # Conditions that nothing meets may have been misread: "he chews through a toy in under an hour".
    matches = _matches(search, inquiry) or matching(Query(inquiry.question.text), inquiry)
    if budget := _earlier_budget(search, inquiry):
        matches += _matches(replace(search, conditions=search.conditions.narrowed_by(budget.bound)), inquiry)
    return matches


def _earlier_budget(search: Search, inquiry: Inquiry) -> Budget | None:
    return None if search.conditions.highest or search.conditions.lowest else inquiry.budget


def _run(search: Search, inquiry: Inquiry) -> Candidate | None:
    labels = as_labels(search.sought, inquiry.catalogue)
    if labels is None:
        return _by_meaning(search, inquiry)
    if not inquiry.order and (kind := _wider_kind(labels, inquiry.catalogue)):
        return _by_meaning(replace(search, conditions=search.conditions.narrowed_by(kind)), inquiry, as_good=1)
    try:
        found = _by_labels(replace(search, conditions=search.conditions.narrowed_by(labels), sought=""), inquiry)
    except listing.CannotCompare:
        return None
    score = EXACT if search.sought and not search.goes_on else CERTAIN
    return Candidate(score, [found]) if found else None


def _wider_kind(labels: Filter, catalogue: Catalogue) -> Filter | None:
    """The filter for "beds" in place of "dog beds", if few say "dog" in their names."""
    if len(labels.words) < 2 or singular(labels.words[-1]) == labels.words[-1]:
        return None
    kind = replace(labels, words=labels.words[-1:])
    return kind if catalogue.count(labels) < min(FEW, catalogue.count(kind)) else None


def _by_labels(search: Search, inquiry: Inquiry) -> Items | None:
    catalogue = inquiry.catalogue
    conditions = listing.for_sql(search.conditions, catalogue)
    if inquiry.order:
        return _best(_in_order(conditions, inquiry), search, inquiry)
    if conditions.lowest or conditions.highest:
        conditions = replace(conditions, order="cheapest")
    records, total = listing.page(conditions, MOST_BUTTONS, catalogue)
    if conditions.words and not conditions.order and len(records) > 1:
        records = _closest_first(records, " ".join(conditions.words), catalogue)
    elif not conditions.order:
        records = _named_first(records, inquiry)
    if not records:
        return None
    others = tuple(records[listing.PAGE :]) if conditions.categories else ()
    return _items(records[: listing.PAGE], replace(search, total=total, others=others), inquiry)


def _named_first(records: list[Record], inquiry: Inquiry) -> list[Record]:
    """Puts the desks first if "desks" led to the category "Tables & Desks"."""
    wanted = set(name_words(" ".join(inquiry.question.topic)))
    if all(wanted.issuperset(name_words(record.category)) for record in records):
        return records
    return sorted(records, key=lambda record: wanted.isdisjoint(name_words(record.title)))


def _closest_first(records: list[Record], text: str, catalogue: Catalogue) -> list[Record]:
    query = Query(text, text, Filter(entries=tuple(record.id for record in records)))
    scores = {match.record.id: match.score for match in search_items(catalogue, query, len(records)).matches}
    return sorted(records, key=lambda record: -scores.get(record.id, 0))


def _in_order(conditions: Filter, inquiry: Inquiry) -> list[Record]:
    if inquiry.order in BY_PRICE:
        return listing.page(replace(conditions, order=inquiry.order), listing.PAGE, inquiry.catalogue)[0]
    return listing.read_all(conditions, inquiry.catalogue)


def _matches(search: Search, inquiry: Inquiry) -> tuple[Match, ...]:
    """A short question is searched by its topic words. In a long one, the other words carry meaning too."""
    tokens = inquiry.question.tokens
    text = search.sought
    if not search.goes_on and len(text.split()) > 1:
        text = " ".join(token.text for token in tokens if token.tag not in ("condition", "cue", "weak_cue"))
    return matching(Query(text, search.sought, search.conditions), inquiry)


def matching(query: Query, inquiry: Inquiry) -> tuple[Match, ...]:
    try:
        return search_items(inquiry.catalogue, query, MOST_MATCHES).matches
    except listing.CannotCompare:
        return ()


def _by_meaning(search: Search, inquiry: Inquiry, as_good: float = AS_GOOD) -> Candidate | None:
    matches = _matches(search, inquiry)
    if not matches or matches[0].score < (FOUND if matches[0].coverage == 1 else SURE + AS_GOOD):
        return None
    score = matches[0].score
    records = [match.record for match in matches if match.score >= max(FOUND, score - as_good)][:FEW]
    found = _best(records, search, inquiry) if inquiry.order else _items(records, search, inquiry)
    return Candidate(CERTAIN if search.goes_on else score, [found]) if found else None


def _best(records: list[Record], search: Search, inquiry: Inquiry) -> Items | None:
    """The best in the order that was asked for, or all that are better than the subject."""
    currencies = {price.currency for item in records for price in item.prices}
    if inquiry.order in BY_PRICE and len(currencies) > 1:
        return _items(records, search, inquiry)  # Their amounts cannot be compared.
    ranks = {}
    for item in (*records, *inquiry.items):
        if (rank := listing.rank(item, inquiry.order, inquiry.today)) is not None:
            ranks[item] = rank
    ranked = sorted((item for item in records if item in ranks), key=lambda item: ranks[item])
    rivals = [item for item in inquiry.items if item.category == inquiry.items[0].category]
    to_beat = [ranks[item] for item in rivals if item in ranks]
    if to_beat and seeks_better(inquiry):
        better = [item for item in ranked if ranks[item] < min(to_beat)][: listing.PAGE]
        if better:
            return _items(better, search, inquiry)
    best = [item for item in ranked if ranks[item] == ranks[ranked[0]]][: listing.PAGE]
    return _items(best, replace(search, order=inquiry.order), inquiry) if best else None


def _items(records: list[Record], search: Search, inquiry: Inquiry) -> Items:
    """The items, with the attributes by which they were chosen."""
    asks = list(inquiry.asks)
    if inquiry.order in _ASK_OF_ORDER:
        asks.append(_ASK_OF_ORDER[inquiry.order])
    if search.conditions.month:
        asks.append(START)
    if search.conditions.shortest or search.conditions.longest:
        asks.append("weight" if search.conditions.unit else DURATION)
    return Items(tuple(records), tuple(dict.fromkeys(asks)), search=search)


def _nothing_meets(search: Search, inquiry: Inquiry) -> Candidate | None:
    """Says that no item meets the conditions, if that is certain. It offers those that come closest."""
    catalogue = inquiry.catalogue
    labels = as_labels(search.sought, catalogue)
    conditions = search.conditions
    if labels is None or inquiry.order or inquiry.seeks_another or inquiry.conditions == Filter():
        return None
    if conditions.shortest or conditions.longest or not catalogue.count(Filter(currencies=conditions.currencies)):
        return None  # A measure may be written in the description alone, and a price in another currency.
    kept = conditions.narrowed_by(labels)
    relaxed = Filter(categories=kept.categories, entries=kept.entries, words=kept.words, order="cheapest")
    records, _ = listing.page(relaxed, FEW, catalogue)
    missing = Missing(Gap.NO_MATCH, alternatives=tuple(map(Alternative, records)), search=search)
    return Candidate(EXACT if search.sought else CERTAIN, [missing])


def _matched(found: Candidate) -> list[tuple[set[int], int]]:
    """The items shown, and how many matched in all."""
    lists = [part for part in found.parts if isinstance(part, Items)]
    return [({record.id for record in part.records}, part.search.total) for part in lists if part.search]
