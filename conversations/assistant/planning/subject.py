"""Answers a question from the items under discussion: their attributes, their own sentences and their FAQs."""

from dataclasses import replace

from catalog.evidence import Record
from catalog.text.terms import text_terms
from conversations.assistant.attributes import ABOUT, PRICE, can_answer
from conversations.assistant.language import ATTRIBUTES
from conversations.assistant.memory.buffer import CUSTOMER
from conversations.assistant.plan import Clarify, Gap, Items, Missing, Part, Remark
from conversations.assistant.planning.reading import CERTAIN, EXACT, Candidate, Reading
from conversations.assistant.planning.statements import with_statements
from conversations.assistant.planning.texts import quote
from conversations.assistant.protocols import read_refs
from conversations.assistant.retrieval.examples import LIKELY
from conversations.assistant.retrieval.excerpts import search_item
from conversations.assistant.retrieval.scoring import FOUND, SURE, Query
from conversations.assistant.retrieval.search import Match, search_faqs_of

ITEMS_SEARCHED = 3


def by_choice(reading: Reading) -> Candidate | None:
    """Asks which one is meant, or takes the answer to that: "yes", or a policy by its place in a list."""
    subject, last = reading.subject, reading.memory.messages[-1] if reading.memory.messages else None
    if subject.is_pointed_at and not subject.is_sure:
        return Candidate(CERTAIN, [reading.which_one()], subject.origin)
    if last and len(last.pointers.offered) == 1 and reading.resembles("agreement", LIKELY) and not reading.rest:
        records, asks = read_refs(reading.catalogue, last.pointers.offered), last.pointers.asks
    else:
        records, asks = reading.records if subject.is_pointed_at and not reading.items else [], ()
    offered = (record for record in records if record.is_available)
    parts = [quote(Match(each, SURE)) if each.sections else Items((each,), asks) for each in offered]
    return Candidate(CERTAIN, parts or [Missing(Gap.WITHDRAWN)], subject.origin or last) if records else None


def by_attribute(reading: Reading) -> Candidate | None:
    question, subject = reading.question, reading.subject
    if not (subject.is_sure or reading.rest) and reading.asks and reading.catalogue.lexicon.names:
        # "What is your address?" may be about the shop, but a price is an item's.
        return Candidate(
            EXACT if PRICE in reading.asks else SURE * (reading.intent in reading.asks),
            [reading.which_one()],
            subject.origin,
        )
    if subject.is_sure and reading.is_deleted and reading.asks and not reading.is_open:
        return Candidate(CERTAIN, [Missing(Gap.WITHDRAWN)], subject.origin)
    compares = question.tagged("compare", "total") and len(reading.items) > 1
    wants_an_overview = reading.is_about_the_subject and (question.tagged("about") or reading.intent == ABOUT)
    is_named = subject.is_pointed_at and (reading.goes_on or not question.is_asked)
    is_plain = reading.asks or reading.variant_words or reading.stated or compares or wants_an_overview or is_named
    if not reading.items or reading.is_open or not (is_plain or subject.is_pointed_at):
        return None
    parts = _facts(reading, reading.asks)
    # An attribute that the item lacks may be in its description or in a policy, so the search gets its turn.
    score = FOUND if not is_plain or _is_lacking(parts[0]) else SURE if reading.rest else CERTAIN
    return Candidate(min(score, SURE) if isinstance(parts[0], Clarify) else score, parts, subject.origin)


def known_facts(reading: Reading, asks: tuple[str, ...]) -> list[Part]:
    return [part for part in _facts(reading, asks) if not _is_lacking(part)]


def _is_lacking(part: Part) -> bool:
    return isinstance(part, Missing) and part.gap is Gap.DETAIL


def _facts(reading: Reading, asks: tuple[str, ...]) -> list[Part]:
    """What is asked of the subject by an attribute's name, or else an overview."""
    question, items = reading.question, tuple(item for item in reading.items if item.is_available)
    if items[1:] and not reading.subject.is_pointed_at and question.tagged("it") and not question.tagged("them"):
        return [Clarify(items, asks)]
    withdrawn = (item for item in reading.items if not item.is_available)
    gone: list[Part] = [
        Missing(Gap.WITHDRAWN, each) if each.was_published else Missing(Gap.PRODUCT) for each in withdrawn
    ]
    if not items:
        return gone
    # A count may belong to any one of the items, so then no total is given.
    adds_up = (
        len(items) > 1
        and reading.count == 1
        and bool(question.tagged("total") or (question.tagged("both") and question.says("purpose")))
    )
    asks = asks or ((PRICE,) if adds_up or question.tagged("total") else _asked_before(reading))
    if asks and PRICE not in asks and not any(can_answer(item, ask) for item in items for ask in asks):
        return [Missing(Gap.DETAIL, reading.item, asks=asks), *gone]
    remark = Remark.NONE if reading.has_variant else Remark.NO_SUCH_VARIANT
    answer = Items(items, asks, remark, compare=reading.compares, add_up=adds_up, count=reading.count)
    return [with_statements(answer, reading.stated), *gone]


def _asked_before(reading: Reading) -> tuple[str, ...]:
    """What was just asked is asked again by "and the last one?", and by the answer to "which one do you mean?"."""
    latest, question = reading.memory.latest_answer(), reading.question
    if not latest or question.tagged("about", "compare") or reading.stated:
        return ()
    is_a_choice = not question.is_asked and bool(latest.pointers.offered or len(latest.pointers.items) > 1)
    return latest.pointers.asks if reading.goes_on or is_a_choice or reading.variant_words else ()


def by_own_text(reading: Reading) -> Candidate | None:
    query = reading.query([token for token in reading.question.tokens if token.tag != "name"])
    items = reading.items if reading.item or reading.subject.is_pointed_at else ()
    found = [_best_of(item, query, reading) for item in items[:ITEMS_SEARCHED] if item.is_available and query.text]
    score = max((each.score for each in found), default=0) - 0.05 * (not reading.is_about_the_subject)
    parts = [part for each in found if each.score >= FOUND for part in each.parts]
    return Candidate(score, parts, reading.subject.origin) if found else None


def by_asking_again(reading: Reading) -> Candidate | None:
    """After one item's FAQ, "and the other one?" asks the same of another item."""
    latest, item = reading.memory.latest_answer(), reading.item
    is_bare = reading.goes_on and reading.subject.is_pointed_at and not (reading.rest or reading.asks)
    if not (is_bare and item and item.is_available and latest and latest.pointers.texts and latest.pointers.items):
        return None
    asked = [each.text for each in reading.memory.messages if each.role == CUSTOMER and each.seq < latest.seq]
    found = _best_of(item, Query(asked[-1]), reading) if asked else None
    return Candidate(CERTAIN, found.parts, latest) if found and found.score >= SURE else None


def _best_of(item: Record, query: Query, reading: Reading) -> Candidate:
    hints = frozenset(text_terms(" ".join(word for cue in reading.cues for word in ATTRIBUTES[cue].told_by)))
    excerpt = search_item(reading.catalogue, query, item, hints)
    for faq in search_faqs_of(reading.catalogue, query, item)[:1]:
        if faq.score > excerpt.score:
            return Candidate(faq.score, [replace(quote(faq), item=item)])
    remark = Remark.CLOSEST if excerpt.text and excerpt.score < SURE else Remark.NONE
    return Candidate(excerpt.score, [Items((item,), excerpt.asks, remark, excerpt.text)])
