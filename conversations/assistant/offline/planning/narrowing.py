"""Narrows the subject to the variants, or to those items of a list, that the question describes."""

from dataclasses import replace

from catalog.records import Filter, Record
from catalog.text.terms import text_terms
from conversations.assistant.evidence.listing import rank
from conversations.assistant.evidence.scoring import Query
from conversations.assistant.evidence.search import search_items
from conversations.assistant.offline.planning.inquiry import Inquiry
from conversations.assistant.offline.references.subjects import Link
from conversations.assistant.offline.references.variants import choose_variants


def narrow_the_subject(inquiry: Inquiry) -> bool:
    """Changes the inquiry's subject. Returns False if the question asks for a variant that the item does not have."""
    question = inquiry.question
    items = inquiry.items
    describes_one = any(token.is_one or token.text.startswith("which") for token in question.tokens)
    points_into_a_list = len(items) > 1 and question.topic and inquiry.is_about_the_subject
    if points_into_a_list and inquiry.order:
        items = _ranked_first(items, inquiry)
    elif points_into_a_list and describes_one:
        items = _described(items, inquiry) or items
    exists = True
    if len(items) == 1 and not (inquiry.order or (inquiry.is_seeking and inquiry.subject.link is Link.ASSUMED)):
        narrowed, exists = choose_variants(items[0], question, inquiry.conditions)
        items = (narrowed,)
    if items != inquiry.items:
        link = inquiry.subject.link if inquiry.subject.link is Link.ASSUMED else Link.PICKED
        inquiry.subject = replace(inquiry.subject, records=items, link=link)
    return exists


def _ranked_first(items: tuple[Record, ...], inquiry: Inquiry) -> tuple[Record, ...]:
    """Resolves "the cheaper one" in a question that goes on to ask something of it."""
    ranks = {item: rank(item, inquiry.order, inquiry.today) for item in items}
    best = min((each for each in ranks.values() if each is not None), default=None)
    currencies = {price.currency for item in items for price in item.prices}
    orders = inquiry.question.tagged("superlative", "comparative")
    names_a_kind = any(inquiry.question.next(token).is_topic for token in orders)  # "The cheapest coding course".
    if best is None or inquiry.is_seeking or names_a_kind or len(currencies) > 1:
        return items
    for token in orders:
        token.tag = "place"
    return tuple(item for item in items if ranks[item] == best)


def _described(items: tuple[Record, ...], inquiry: Inquiry) -> tuple[Record, ...]:
    """Those of the items whose text has the most of the question's words, if only some have them."""
    topic = " ".join(inquiry.question.topic)
    query = Query(topic, topic, Filter(entries=tuple(item.id for item in items)))
    matches = search_items(inquiry.catalogue, query, len(items)).matches
    best = max((match.coverage for match in matches), default=0)
    ids = {match.record.id for match in matches if match.coverage == best}
    if not best or len(ids) == len(items):
        return ()
    described = tuple(item for item in items if item.id in ids)
    # A word of a description is left to be quoted, as its sentence may be "Not waterproof".
    own_terms = {term for item in described for term in text_terms(f"{item.title} {item.category}")}
    own_terms |= {term for item in described for detail in item.details for term in text_terms(detail.value)}
    for token in inquiry.question.tokens:
        if token.is_topic and own_terms.issuperset(text_terms(token.text)):
            token.tag = "name"
    return described
