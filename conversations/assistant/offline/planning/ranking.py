"""Puts items, policies and FAQs in one order for a question, by its words and by what the chat has been about."""

from catalog.records import ITEM, POLICY, Filter, Record
from catalog.text.words import name_words
from conversations.assistant.evidence.scoring import Query
from conversations.assistant.evidence.search import Match, search_faqs_of
from conversations.assistant.examples import CLEAR
from conversations.assistant.memory.buffer import CUSTOMER
from conversations.assistant.offline.planning import finding, texts
from conversations.assistant.offline.planning.inquiry import Inquiry
from conversations.assistant.offline.planning.scope import search_for
from conversations.assistant.protocols import read_refs

TEXTS_RANKED = 6
LONGEST_READ = 600  # characters of an entry, or of an earlier message
MESSAGES_RECALLED = 2
CONTEXT_WEIGHT = 0.5
LEAD = 0.08  # For an entry that something other than its text points to.
FAINTEST = 0.15  # An entry that scores less has nothing to do with the question.
FAR_BEHIND = 0.2


def ranked(inquiry: Inquiry, text_matches: list[Match]) -> list[Match]:
    """The entries that may answer, the likeliest first. Those that are far behind it are left out."""
    in_view = _in_view(inquiry)
    context = _context(inquiry, in_view)
    matches = _candidates(inquiry, in_view, context, text_matches)
    passages = [_passage(match) for match in matches]
    to_the_question = inquiry.catalogue.relevance(inquiry.question.text, passages)
    to_the_context = inquiry.catalogue.relevance(context, passages)
    # The more words of its own the question has, the less the context tells of it.
    context_weight = CONTEXT_WEIGHT / max(2, len(inquiry.question.topic)) ** 0.5
    scored = []
    for match, own, of_context in zip(matches, to_the_question, to_the_context, strict=True):
        score = own + context_weight * of_context + _lead(match, inquiry, in_view)
        scored.append((score, match))
    scored.sort(key=lambda each: -each[0])
    # The context is all about the subject, so its score is no measure for someone who looks for something else.
    looks_further = inquiry.is_seeking or inquiry.question.tagged("compare")
    left_behind = inquiry.item.id if inquiry.item and looks_further else None
    best = max((score for score, match in scored if match.record.id != left_behind), default=0)
    return [match for score, match in scored if score >= max(FAINTEST, best - FAR_BEHIND)]


def points_past_the_subject(inquiry: Inquiry, closest: list[Match]) -> bool:
    """Whether the question as a whole is about something unlike the subject, which has a word of it by chance."""
    if inquiry.is_sure_of_the_subject or not (inquiry.question.topic and closest):
        return False
    if any(inquiry.resembles(ask, CLEAR) for ask in inquiry.asks):
        return False  # All of it asks for an attribute: "when is the next batch?".
    likeliest = closest[0].record
    if any(item.id in (likeliest.id, likeliest.about) for item in inquiry.items):
        return False
    is_alike = likeliest.kind == ITEM and any(item.category == likeliest.category for item in inquiry.items)
    is_named = set(name_words(" ".join(inquiry.question.topic))) <= set(name_words(likeliest.title))
    return is_named or not is_alike


def points_past_the_text(text: Record, inquiry: Inquiry, closest: list[Match]) -> bool:
    """Whether the question as a whole is about something else, as "a course on data" is despite the privacy policy."""
    if inquiry.policy_topic or not (inquiry.question.topic and closest):
        return False
    likeliest = closest[0].record
    if likeliest.kind == POLICY:
        return text.kind == POLICY and likeliest.id != text.id
    is_of_the_subject = inquiry.is_picked or any(item.id == likeliest.id for item in inquiry.items)
    return likeliest.kind == ITEM and (inquiry.is_seeking or not is_of_the_subject)


def _in_view(inquiry: Inquiry) -> list[Record]:
    """The subject, then the other items of the latest reply that had any."""
    records = list(inquiry.items)
    for reply in inquiry.memory.showing_items():
        shown = read_refs(inquiry.catalogue, [*reply.pointers.items, *reply.pointers.offered])
        if items := [record for record in shown if record.kind == ITEM]:
            records += items
            break
    return [record for record in records if record.is_available]


def _candidates(inquiry: Inquiry, in_view: list[Record], context: str, text_matches: list[Match]) -> list[Match]:
    """Each entry once: the items found for the question or its context, and the texts unless it seeks by price."""
    matches = list(finding.nearest(search_for(inquiry), inquiry))
    if in_view:
        conditions = inquiry.conditions.narrowed_by(Filter(entries=tuple(item.id for item in in_view)))
        matches += finding.matching(Query(inquiry.question.text, conditions=conditions), inquiry)
        matches += finding.matching(Query(context, conditions=inquiry.conditions), inquiry)
    has_a_text = any(texts.is_an_answer(match, inquiry) for match in text_matches[:1])
    if has_a_text or not (matches and inquiry.conditions.highest):
        matches += text_matches[:TEXTS_RANKED]
        for item in in_view[:1]:
            matches += search_faqs_of(inquiry.catalogue, inquiry.query(), item)[:1]
    distinct: dict[int, Match] = {}
    for match in matches:
        distinct.setdefault(match.record.id, match)
    return list(distinct.values())


def _context(inquiry: Inquiry, in_view: list[Record]) -> str:
    said = [message.text[:LONGEST_READ] for message in inquiry.memory.messages if message.role == CUSTOMER]
    shown = [f"{item.title} {item.category}" for item in in_view[:1]]
    return " ".join([*said[-MESSAGES_RECALLED:], *shown])


def _passage(match: Match) -> str:
    record = match.record
    if record.kind == ITEM:
        details = [f"{detail.label}: {detail.shown}" for detail in record.details if detail.kind == "text"]
        lines = [record.category, *details, record.body, record.keywords]
    else:
        section = record.sections[match.sections[0]]
        lines = [section.heading.removeprefix(record.title), section.text, record.keywords]
    return "\n".join([record.title, *lines])[:LONGEST_READ]


def _lead(match: Match, inquiry: Inquiry, in_view: list[Record]) -> float:
    record = match.record
    if record.kind != ITEM:
        return LEAD if texts.has_topic(match, inquiry.intent) or texts.is_an_answer(match, inquiry) else 0
    lead = LEAD if inquiry.is_seeking else 0
    if inquiry.budget and inquiry.budget.is_exceeded_by(record):
        lead -= LEAD
    if not inquiry.is_seeking and any(record.id == item.id for item in in_view):
        # The fewer words of its own the question has, the likelier that it goes on about these.
        lead += LEAD / max(1, len(inquiry.question.topic))
    return lead
