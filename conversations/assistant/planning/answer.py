"""Answers one question. Each source offers its best candidate, and the highest score wins if it is high enough."""

from collections.abc import Callable
from contextlib import suppress

from catalog.figures import Kind
from conversations.assistant.plan import Gap, Handoff, Items, Missing, Part, Quote
from conversations.assistant.planning import filtering, intents, items, subject, texts
from conversations.assistant.planning.inquiry import CERTAIN, EXACT, Candidate, Inquiry
from conversations.assistant.references.asks import read_asks
from conversations.assistant.retrieval.examples import FAINT
from conversations.assistant.retrieval.listing import CannotCompare
from conversations.assistant.retrieval.scoring import FOUND, NEAR

# The cheap sources come first, so that a certain answer saves the searches.
_SOURCES: list[Callable[[Inquiry], Candidate | None]] = [
    subject.by_choice,
    intents.by_example,
    texts.by_going_on,
    filtering.by_last_list,
    filtering.by_filters,
    subject.by_asking_again,
    subject.by_attribute,
    subject.by_own_text,
    texts.by_search,
    items.by_narrowing,
    items.by_search,
]


def answer(inquiry: Inquiry) -> Candidate:
    if intents.wants_a_person(inquiry):
        return Candidate(CERTAIN, [Handoff()])
    if complaint := intents.complaint_in(inquiry):
        return Candidate(CERTAIN, [*texts.policy_for(complaint, inquiry), Handoff(is_complaint=True)])
    candidates = [Candidate(0, ())]
    for source in _SOURCES:
        if source is items.by_search and max(each.score for each in candidates) >= EXACT:
            break  # The costliest search, and it never scores that much.
        with suppress(CannotCompare):
            candidates += filter(None, [source(inquiry)])
        if candidates[-1].score >= CERTAIN:
            break
    best = max(candidates, key=lambda each: each.score)
    if best.score < FOUND:
        return _unanswered(inquiry, [part for each in candidates if each.score >= NEAR for part in each.parts])
    is_a_passage = any(isinstance(part, Quote) or (isinstance(part, Items) and part.excerpt) for part in best.parts)
    if is_a_passage and inquiry.rest and inquiry.asks:  # "The price, and the parking?"
        return Candidate(best.score, [*subject.known_facts(inquiry, inquiry.asks), *best.parts], inquiry.subject.origin)
    return best


def _unanswered(inquiry: Inquiry, near: list[Part]) -> Candidate:
    """Nothing scored enough. What was asked of the subject is still answered, and so is a mere mention of an item."""
    question, gap = inquiry.question, _gap(inquiry, near)
    asks = read_asks(question, inquiry.rest, is_strict=False)
    is_understood = any(not token.is_topic and token.tag != "name" for token in question.tokens)
    only_mentions = inquiry.subject.is_pointed_at and not ((question.is_asked or inquiry.cues) and is_understood)
    states_a_price = any(figure.kind is Kind.MONEY for figure in inquiry.stated)
    has_facts = inquiry.rest and (asks or only_mentions or inquiry.compares or states_a_price or inquiry.variant_words)
    facts = subject.known_facts(inquiry, asks) if has_facts else []
    return Candidate(
        0,
        facts if facts and (only_mentions or gap in facts or not inquiry.is_open) else [*facts, gap],
        inquiry.subject.origin,
    )


def _gap(inquiry: Inquiry, near: list[Part]) -> Part:
    is_brief = inquiry.has_pronoun and len(inquiry.rest) < 3 and inquiry.question.is_asked
    if not inquiry.subject.is_sure and (is_brief or (inquiry.asks and not inquiry.is_open)):
        return inquiry.which_one()
    available = tuple(item for item in inquiry.items if item.is_available)
    if inquiry.prices_another_thing or (inquiry.is_seeking and inquiry.rest and not inquiry.is_about_the_subject):
        found = tuple(each for part in near if isinstance(part, Items) and not part.excerpt for each in part.records)
        others = available if inquiry.subject.is_pointed_at else found
        return Missing(Gap.PRODUCT, alternatives=others[: filtering.ALTERNATIVES], asks=inquiry.cues)
    if inquiry.is_about_the_subject and not available:
        return subject.known_facts(inquiry, ())[0]
    if inquiry.is_about_the_subject:
        return Missing(Gap.DETAIL, inquiry.item, searched=available[: subject.ITEMS_SEARCHED])
    if inquiry.resembles("off_topic", FAINT):
        return Missing(Gap.OFF_TOPIC)
    return Missing(
        Gap.QUESTION, alternatives=tuple({p.record.id: p.record for p in near if isinstance(p, Quote)}.values())
    )
