"""Answers a question from the items under discussion: their attributes, their own sentences and their FAQs."""

from dataclasses import replace

from catalog.records import Record
from catalog.text.terms import text_terms
from conversations.assistant.attributes import ABOUT, PRICE, can_answer
from conversations.assistant.language import ATTRIBUTES
from conversations.assistant.memory.buffer import CUSTOMER
from conversations.assistant.plan import Clarify, Gap, Items, Missing, Part, Remark
from conversations.assistant.planning.inquiry import CERTAIN, EXACT, Candidate, Inquiry
from conversations.assistant.planning.statements import with_statements
from conversations.assistant.planning.texts import quote
from conversations.assistant.protocols import read_refs
from conversations.assistant.retrieval.examples import LIKELY
from conversations.assistant.retrieval.excerpts import search_item
from conversations.assistant.retrieval.scoring import FOUND, SURE, Query
from conversations.assistant.retrieval.search import Match, search_faqs_of

ITEMS_SEARCHED = 3


def by_choice(inquiry: Inquiry) -> Candidate | None:
    """Asks which one is meant, or takes the answer to that: "yes", or a policy by its place in a list."""
    subject, last = (inquiry.subject, inquiry.memory.messages[-1] if inquiry.memory.messages else None)
    if subject.is_pointed_at and not subject.is_sure:
        return Candidate(CERTAIN, [inquiry.which_one()], subject.origin)
    if last and len(last.pointers.offered) == 1 and inquiry.resembles("agreement", LIKELY) and not inquiry.rest:
        records, asks = read_refs(inquiry.catalogue, last.pointers.offered), last.pointers.asks
    else:
        records, asks = inquiry.records if subject.is_pointed_at and not inquiry.items else [], ()
    offered = (record for record in records if record.is_available)
    parts = [quote(Match(each, SURE)) if each.sections else Items((each,), asks) for each in offered]
    return Candidate(CERTAIN, parts or [Missing(Gap.WITHDRAWN)], subject.origin or last) if records else None


def by_attribute(inquiry: Inquiry) -> Candidate | None:
    question, subject = inquiry.question, inquiry.subject
    if not (subject.is_sure or inquiry.rest) and inquiry.asks and inquiry.catalogue.lexicon.names:
        # "What is your address?" may be about the shop, but a price is an item's.
        return Candidate(
            EXACT if PRICE in inquiry.asks else SURE * (inquiry.intent in inquiry.asks),
            [inquiry.which_one()],
            subject.origin,
        )
    if subject.is_sure and inquiry.is_deleted and inquiry.asks and not inquiry.is_open:
        return Candidate(CERTAIN, [Missing(Gap.WITHDRAWN)], subject.origin)
    compares = question.tagged("compare", "total") and len(inquiry.items) > 1
    wants_an_overview = inquiry.is_about_the_subject and (question.tagged("about") or inquiry.intent == ABOUT)
    is_named = subject.is_pointed_at and (inquiry.goes_on or not question.is_asked)
    is_plain = inquiry.asks or inquiry.variant_words or inquiry.stated or compares or wants_an_overview or is_named
    if not inquiry.items or inquiry.is_open or not (is_plain or subject.is_pointed_at):
        return None
    parts = _facts(inquiry, inquiry.asks)
    # An attribute that the item lacks may be in its description or in a policy, so the search gets its turn.
    score = FOUND if not is_plain or _is_lacking(parts[0]) else SURE if inquiry.rest else CERTAIN
    return Candidate(min(score, SURE) if isinstance(parts[0], Clarify) else score, parts, subject.origin)


def known_facts(inquiry: Inquiry, asks: tuple[str, ...]) -> list[Part]:
    return [part for part in _facts(inquiry, asks) if not _is_lacking(part)]


def _is_lacking(part: Part) -> bool:
    return isinstance(part, Missing) and part.gap is Gap.DETAIL


def _facts(inquiry: Inquiry, asks: tuple[str, ...]) -> list[Part]:
    """What is asked of the subject by an attribute's name, or else an overview."""
    question, items = inquiry.question, tuple(item for item in inquiry.items if item.is_available)
    if items[1:] and not inquiry.subject.is_pointed_at and question.tagged("it") and not question.tagged("them"):
        return [Clarify(items, asks)]
    withdrawn = (item for item in inquiry.items if not item.is_available)
    gone: list[Part] = [
        Missing(Gap.WITHDRAWN, each) if each.was_published else Missing(Gap.PRODUCT) for each in withdrawn
    ]
    if not items:
        return gone
    # A count may belong to any one of the items, so then no total is given.
    adds_up = (
        len(items) > 1
        and inquiry.count == 1
        and bool(question.tagged("total") or (question.tagged("both") and question.says("purpose")))
    )
    asks = asks or ((PRICE,) if adds_up or question.tagged("total") else _asked_before(inquiry))
    if asks and PRICE not in asks and not any(can_answer(item, ask) for item in items for ask in asks):
        return [Missing(Gap.DETAIL, inquiry.item, asks=asks), *gone]
    remark = Remark.NONE if inquiry.has_variant else Remark.NO_SUCH_VARIANT
    answer = Items(items, asks, remark, compare=inquiry.compares, add_up=adds_up, count=inquiry.count)
    return [with_statements(answer, inquiry.stated), *gone]


def _asked_before(inquiry: Inquiry) -> tuple[str, ...]:
    """What was just asked is asked again by "and the last one?", and by the answer to "which one do you mean?"."""
    latest, question = inquiry.memory.latest_answer(), inquiry.question
    if not latest or question.tagged("about", "compare") or inquiry.stated:
        return ()
    is_a_choice = not question.is_asked and bool(latest.pointers.offered or len(latest.pointers.items) > 1)
    return latest.pointers.asks if inquiry.goes_on or is_a_choice or inquiry.variant_words else ()


def by_own_text(inquiry: Inquiry) -> Candidate | None:
    query = inquiry.query([token for token in inquiry.question.tokens if token.tag != "name"])
    items = inquiry.items if inquiry.item or inquiry.subject.is_pointed_at else ()
    found = [_best_of(item, query, inquiry) for item in items[:ITEMS_SEARCHED] if item.is_available and query.text]
    score = max((each.score for each in found), default=0) - 0.05 * (not inquiry.is_about_the_subject)
    parts = [part for each in found if each.score >= FOUND for part in each.parts]
    return Candidate(score, parts, inquiry.subject.origin) if found else None


def by_asking_again(inquiry: Inquiry) -> Candidate | None:
    """After one item's FAQ, "and the other one?" asks the same of another item."""
    latest, item = inquiry.memory.latest_answer(), inquiry.item
    is_bare = inquiry.goes_on and inquiry.subject.is_pointed_at and not (inquiry.rest or inquiry.asks)
    if not (is_bare and item and item.is_available and latest and latest.pointers.texts and latest.pointers.items):
        return None
    asked = [each.text for each in inquiry.memory.messages if each.role == CUSTOMER and each.seq < latest.seq]
    found = _best_of(item, Query(asked[-1]), inquiry) if asked else None
    return Candidate(CERTAIN, found.parts, latest) if found and found.score >= SURE else None


def _best_of(item: Record, query: Query, inquiry: Inquiry) -> Candidate:
    hints = frozenset(text_terms(" ".join(word for cue in inquiry.cues for word in ATTRIBUTES[cue].told_by)))
    excerpt = search_item(inquiry.catalogue, query, item, hints)
    for faq in search_faqs_of(inquiry.catalogue, query, item)[:1]:
        if faq.score > excerpt.score:
            return Candidate(faq.score, [replace(quote(faq), item=item)])
    remark = Remark.CLOSEST if excerpt.text and excerpt.score < SURE else Remark.NONE
    return Candidate(excerpt.score, [Items((item,), excerpt.asks, remark, excerpt.text)])
