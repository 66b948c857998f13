"""Answers one question. Each source offers its best candidate, and the highest score wins if it is high enough."""

from collections.abc import Callable
from contextlib import suppress

from catalog.figures import Kind
from conversations.assistant.evidence.listing import CannotCompare
from conversations.assistant.evidence.scoring import FOUND, NEAR
from conversations.assistant.examples import FAINT
from conversations.assistant.offline.plan import Gap, Handoff, Items, Missing, Part, Quote
from conversations.assistant.offline.planning import filtering, intents, items, subject, texts
from conversations.assistant.offline.planning.inquiry import CERTAIN, EXACT, Candidate, Inquiry
from conversations.assistant.offline.references.asks import read_asks

# The cheap sources come first, so that a certain answer saves the searches.
_SOURCES: list[Callable[[Inquiry], Candidate | None]] = [
    subject.by_choice,
    intents.by_example,
    texts.by_follow_up,
    filtering.by_last_list,
    filtering.by_filters,
    subject.by_asking_again,
    subject.by_attribute,
    subject.by_item_text,
    texts.by_search,
    items.by_narrowing,
    items.by_search,
]


def answer(inquiry: Inquiry) -> Candidate:
    if intents.wants_a_person(inquiry):
        return Candidate(CERTAIN, [Handoff()])
    if complaint := intents.complaint_in(inquiry):
        return Candidate(CERTAIN, [*texts.policy_for(complaint, inquiry), Handoff(is_complaint=True)])
    candidates = _candidates(inquiry)
    best = max(candidates, key=lambda candidate: candidate.score)
    if best.score < FOUND:
        near_misses = [part for candidate in candidates if candidate.score >= NEAR for part in candidate.parts]
        return _unanswered(inquiry, near_misses)
    if any(_is_a_passage(part) for part in best.parts) and inquiry.search_words and inquiry.asks:
        # In "the price, and the parking?" the passage answers only the second half.
        facts = subject.known_facts(inquiry, inquiry.asks)
        return Candidate(best.score, [*facts, *best.parts], inquiry.subject.origin)
    return best


def _candidates(inquiry: Inquiry) -> list[Candidate]:
    """Tries the sources in order, until one is certain. The list starts with an empty candidate that scores 0."""
    candidates = [Candidate(0, ())]
    for source in _SOURCES:
        if source is items.by_search and max(candidate.score for candidate in candidates) >= EXACT:
            break  # The costliest search, and it never scores that much.
        with suppress(CannotCompare):
            if candidate := source(inquiry):
                candidates.append(candidate)
        if candidates[-1].score >= CERTAIN:
            break
    return candidates


def _is_a_passage(part: Part) -> bool:
    return isinstance(part, Quote) or (isinstance(part, Items) and bool(part.excerpt))


def _unanswered(inquiry: Inquiry, near_misses: list[Part]) -> Candidate:
    """Builds the reply for when nothing scored enough: any facts about the subject, then what was not found.

    What was asked of the subject is still answered, and so is a mere mention of an item.
    """
    question = inquiry.question
    gap = _gap(inquiry, near_misses)
    asks = read_asks(question, inquiry.search_words, is_strict=False)
    is_understood = any(not token.is_topic and token.tag != "name" for token in question.tokens)
    is_a_question = (question.is_asked or inquiry.cues) and is_understood
    only_mentions = inquiry.subject.is_pointed_at and not is_a_question
    states_a_price = any(figure.kind is Kind.MONEY for figure in inquiry.stated_figures)
    wants_facts = asks or only_mentions or inquiry.compares or states_a_price or inquiry.variant_words
    facts = subject.known_facts(inquiry, asks) if inquiry.search_words and wants_facts else []
    if facts and (only_mentions or gap in facts or not inquiry.needs_search):
        return Candidate(0, facts, inquiry.subject.origin)
    return Candidate(0, [*facts, gap], inquiry.subject.origin)


def _gap(inquiry: Inquiry, near_misses: list[Part]) -> Part:
    """The part of the reply that says what was not found, or that asks which item is meant."""
    is_brief = inquiry.has_pronoun and len(inquiry.search_words) < 3 and inquiry.question.is_asked
    if not inquiry.subject.is_sure and (is_brief or (inquiry.asks and not inquiry.needs_search)):
        return inquiry.which_one()
    available_items = tuple(item for item in inquiry.items if item.is_available)
    seeks_another_thing = inquiry.is_seeking and inquiry.search_words and not inquiry.is_about_the_subject
    if inquiry.prices_another_thing or seeks_another_thing:
        if inquiry.subject.is_pointed_at:
            alternatives = available_items
        else:
            item_lists = [part for part in near_misses if isinstance(part, Items) and not part.excerpt]
            alternatives = tuple(record for part in item_lists for record in part.records)
        return Missing(Gap.PRODUCT, alternatives=alternatives[: filtering.ALTERNATIVES], asks=inquiry.cues)
    if inquiry.is_about_the_subject and not available_items:
        return subject.known_facts(inquiry, ())[0]
    if inquiry.is_about_the_subject:
        return Missing(Gap.DETAIL, inquiry.item, searched=available_items[: subject.ITEMS_SEARCHED])
    if inquiry.resembles("off_topic", FAINT):
        return Missing(Gap.OFF_TOPIC)
    texts_by_id = {part.record.id: part.record for part in near_misses if isinstance(part, Quote)}
    return Missing(Gap.QUESTION, alternatives=tuple(texts_by_id.values()))
