"""Answers a question from the items under discussion: their attributes, their own sentences and their FAQs."""

from dataclasses import replace

from catalog.records import Record
from catalog.text.terms import text_terms
from conversations.assistant.attributes import ABOUT, PRICE, can_answer
from conversations.assistant.evidence.scoring import FOUND, SURE, Query
from conversations.assistant.evidence.search import Match, search_faqs_of
from conversations.assistant.examples import LIKELY
from conversations.assistant.language import ATTRIBUTES
from conversations.assistant.memory.buffer import CUSTOMER
from conversations.assistant.offline.excerpts import search_item
from conversations.assistant.offline.plan import Clarify, Gap, Items, Missing, Part, Remark
from conversations.assistant.offline.planning.inquiry import CERTAIN, EXACT, Candidate, Inquiry
from conversations.assistant.offline.planning.statements import with_statements
from conversations.assistant.offline.planning.texts import quote
from conversations.assistant.protocols import read_refs

ITEMS_SEARCHED = 3


def by_choice(inquiry: Inquiry) -> Candidate | None:
    """Asks which one is meant, or takes the answer to that: "yes", or a policy by its place in a list."""
    subject = inquiry.subject
    if subject.is_pointed_at and not subject.is_sure:
        return Candidate(CERTAIN, [inquiry.which_one()], subject.origin)
    last = inquiry.memory.messages[-1] if inquiry.memory.messages else None
    agrees = inquiry.resembles("agreement", LIKELY) and not inquiry.search_words
    if agrees and last and len(last.pointers.offered) == 1:
        records = read_refs(inquiry.catalogue, last.pointers.offered)
        asks = last.pointers.asks
    elif subject.is_pointed_at and not inquiry.items:
        records = inquiry.records
        asks = ()
    else:
        return None
    if not records:
        return None
    available = [record for record in records if record.is_available]
    parts = [quote(Match(record, SURE)) if record.sections else Items((record,), asks) for record in available]
    return Candidate(CERTAIN, parts or [Missing(Gap.WITHDRAWN)], subject.origin or last)


def by_attribute(inquiry: Inquiry) -> Candidate | None:
    """Answers from the subject's attributes, such as its price or start date, or with an overview of it."""
    question = inquiry.question
    subject = inquiry.subject
    if not (subject.is_sure or inquiry.search_words) and inquiry.asks and inquiry.catalogue.lexicon.names:
        return Candidate(_score_for_asking_which(inquiry), [inquiry.which_one()], subject.origin)
    if subject.is_sure and inquiry.is_deleted and inquiry.asks and not inquiry.needs_search:
        return Candidate(CERTAIN, [Missing(Gap.WITHDRAWN)], subject.origin)
    compares = question.tagged("compare", "total") and len(inquiry.items) > 1
    wants_an_overview = inquiry.is_about_the_subject and (question.tagged("about") or inquiry.intent == ABOUT)
    only_names_it = subject.is_pointed_at and (inquiry.is_follow_up or not question.is_asked)
    wants_facts = inquiry.asks or inquiry.variant_words or inquiry.stated_figures
    is_clear = wants_facts or compares or wants_an_overview or only_names_it
    if not inquiry.items or inquiry.needs_search or not (is_clear or subject.is_pointed_at):
        return None
    parts = _facts(inquiry, inquiry.asks)
    if not is_clear or _is_lacking(parts[0]):
        # An attribute that the item lacks may be in its description or in a policy, so the search gets its turn.
        score = FOUND
    elif inquiry.search_words or isinstance(parts[0], Clarify):
        score = SURE
    else:
        score = CERTAIN
    return Candidate(score, parts, subject.origin)


def _score_for_asking_which(inquiry: Inquiry) -> float:
    """Scores the reply "which one do you mean?" to a question that asks for an attribute of no clear item."""
    # "What is your address?" may be about the shop, but a price is an item's.
    if PRICE in inquiry.asks:
        return EXACT
    if inquiry.intent in inquiry.asks:
        return SURE
    return 0.0


def known_facts(inquiry: Inquiry, asks: tuple[str, ...]) -> list[Part]:
    """What the catalogue gives for these attributes of the subject, with no mention of those that it lacks."""
    return [part for part in _facts(inquiry, asks) if not _is_lacking(part)]


def _is_lacking(part: Part) -> bool:
    return isinstance(part, Missing) and part.gap is Gap.DETAIL


def _facts(inquiry: Inquiry, asks: tuple[str, ...]) -> list[Part]:
    """The parts that give these attributes of the subject, or else an overview, and that name any withdrawn item."""
    question = inquiry.question
    items = tuple(item for item in inquiry.items if item.is_available)
    if len(items) > 1 and not inquiry.subject.is_pointed_at and question.tagged("it") and not question.tagged("them"):
        return [Clarify(items, asks)]
    withdrawals: list[Part] = [_withdrawal(item) for item in inquiry.items if not item.is_available]
    if not items:
        return withdrawals
    wants_a_total = bool(question.tagged("total") or (question.tagged("both") and question.says("purpose")))
    # A count may belong to any one of the items, so then no total is given.
    adds_up = wants_a_total and len(items) > 1 and inquiry.count == 1
    if not asks:
        asks = (PRICE,) if adds_up or question.tagged("total") else _previous_asks(inquiry)
    if asks and PRICE not in asks and not any(can_answer(item, ask) for item in items for ask in asks):
        return [Missing(Gap.DETAIL, inquiry.item, asks=asks), *withdrawals]
    remark = Remark.NONE if inquiry.has_variant else Remark.NO_SUCH_VARIANT
    answer = Items(items, asks, remark, compare=inquiry.compares, add_up=adds_up, count=inquiry.count)
    return [with_statements(answer, inquiry.stated_figures), *withdrawals]


def _withdrawal(item: Record) -> Missing:
    return Missing(Gap.WITHDRAWN, item) if item.was_published else Missing(Gap.PRODUCT)


def _previous_asks(inquiry: Inquiry) -> tuple[str, ...]:
    """The attributes that the last reply gave, if this question asks for them again.

    "And the last one?" does, and so does the answer to "which one do you mean?".
    """
    question = inquiry.question
    latest = inquiry.memory.latest_answer()
    if not latest or question.tagged("about", "compare") or inquiry.stated_figures:
        return ()
    is_a_choice = not question.is_asked and bool(latest.pointers.offered or len(latest.pointers.items) > 1)
    if inquiry.is_follow_up or is_a_choice or inquiry.variant_words:
        return latest.pointers.asks
    return ()


def by_item_text(inquiry: Inquiry) -> Candidate | None:
    """Searches the subject's description, attributes and FAQs."""
    query = inquiry.query([token for token in inquiry.question.tokens if token.tag != "name"])
    if not query.text or not (inquiry.item or inquiry.subject.is_pointed_at):
        return None
    candidates = [_best_passage(item, query, inquiry) for item in inquiry.items[:ITEMS_SEARCHED] if item.is_available]
    if not candidates:
        return None
    score = max(candidate.score for candidate in candidates)
    if not inquiry.is_about_the_subject:
        score -= 0.05
    parts = [part for candidate in candidates if candidate.score >= FOUND for part in candidate.parts]
    return Candidate(score, parts, inquiry.subject.origin)


def by_asking_again(inquiry: Inquiry) -> Candidate | None:
    """Asks the previous question of another item, as "and the other one?" does after one item's FAQ."""
    item = inquiry.item
    only_points = inquiry.is_follow_up and inquiry.subject.is_pointed_at and not (inquiry.search_words or inquiry.asks)
    if not (only_points and item and item.is_available):
        return None
    latest = inquiry.memory.latest_answer()
    if not (latest and latest.pointers.texts and latest.pointers.items):
        return None
    earlier_questions = [
        message.text for message in inquiry.memory.messages if message.role == CUSTOMER and message.seq < latest.seq
    ]
    if not earlier_questions:
        return None
    candidate = _best_passage(item, Query(earlier_questions[-1]), inquiry)
    return Candidate(CERTAIN, candidate.parts, latest) if candidate.score >= SURE else None


def _best_passage(item: Record, query: Query, inquiry: Inquiry) -> Candidate:
    """The item's best FAQ or the best excerpt of its own text, whichever scores higher."""
    hint_words = [word for cue in inquiry.cues for word in ATTRIBUTES[cue].told_by]
    excerpt = search_item(inquiry.catalogue, query, item, frozenset(text_terms(" ".join(hint_words))))
    faqs = search_faqs_of(inquiry.catalogue, query, item)
    if faqs and faqs[0].score > excerpt.score:
        return Candidate(faqs[0].score, [replace(quote(faqs[0]), item=item)])
    remark = Remark.CLOSEST if excerpt.text and excerpt.score < SURE else Remark.NONE
    return Candidate(excerpt.score, [Items((item,), excerpt.asks, remark, excerpt.text)])
