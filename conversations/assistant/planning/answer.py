"""Answers one question. Each source offers its best candidate, and the highest score wins if it is high enough."""

from collections.abc import Callable
from contextlib import suppress

from catalog.text.figures import Kind
from conversations.assistant.plan import Gap, Handoff, Items, Missing, Part, Quote
from conversations.assistant.planning import filtering, intents, items, subject, texts
from conversations.assistant.planning.reading import CERTAIN, EXACT, Candidate, Reading
from conversations.assistant.references.asks import read_asks
from conversations.assistant.retrieval.examples import FAINT
from conversations.assistant.retrieval.listing import CannotCompare
from conversations.assistant.retrieval.scoring import FOUND, NEAR

# The cheap sources come first, so that a certain answer saves the searches.
_SOURCES: list[Callable[[Reading], Candidate | None]] = [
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


def answer(reading: Reading) -> Candidate:
    if intents.wants_a_person(reading):
        return Candidate(CERTAIN, [Handoff()])
    if complaint := intents.complaint_in(reading):
        return Candidate(CERTAIN, [*texts.policy_for(complaint, reading), Handoff(is_complaint=True)])
    candidates = [Candidate(0, ())]
    for source in _SOURCES:
        if source is items.by_search and max(each.score for each in candidates) >= EXACT:
            break  # The costliest search, and it never scores that much.
        with suppress(CannotCompare):
            candidates += filter(None, [source(reading)])
        if candidates[-1].score >= CERTAIN:
            break
    best = max(candidates, key=lambda each: each.score)
    if best.score < FOUND:
        return _unanswered(reading, [part for each in candidates if each.score >= NEAR for part in each.parts])
    is_a_passage = any(isinstance(part, Quote) or (isinstance(part, Items) and part.excerpt) for part in best.parts)
    if is_a_passage and reading.rest and reading.asks:  # "The price, and the parking?"
        return Candidate(best.score, [*subject.known_facts(reading, reading.asks), *best.parts], reading.subject.origin)
    return best


def _unanswered(reading: Reading, near: list[Part]) -> Candidate:
    """Nothing scored enough. What was asked of the subject is still answered, and so is a mere mention of an item."""
    question, gap = reading.question, _gap(reading, near)
    asks = read_asks(question, reading.rest, is_strict=False)
    is_understood = any(not token.is_topic and token.tag != "name" for token in question.tokens)
    only_mentions = reading.subject.is_pointed_at and not ((question.is_asked or reading.cues) and is_understood)
    states_a_price = any(figure.kind is Kind.MONEY for figure in reading.stated)
    has_facts = reading.rest and (asks or only_mentions or reading.compares or states_a_price or reading.variant_words)
    facts = subject.known_facts(reading, asks) if has_facts else []
    return Candidate(
        0,
        facts if facts and (only_mentions or gap in facts or not reading.is_open) else [*facts, gap],
        reading.subject.origin,
    )


def _gap(reading: Reading, near: list[Part]) -> Part:
    is_brief = reading.has_pronoun and len(reading.rest) < 3 and reading.question.is_asked
    if not reading.subject.is_sure and (is_brief or (reading.asks and not reading.is_open)):
        return reading.which_one()
    available = tuple(item for item in reading.items if item.is_available)
    if reading.prices_another_thing or (reading.is_seeking and reading.rest and not reading.is_about_the_subject):
        found = tuple(each for part in near if isinstance(part, Items) and not part.excerpt for each in part.records)
        others = available if reading.subject.is_pointed_at else found
        return Missing(Gap.PRODUCT, alternatives=others[: filtering.ALTERNATIVES], asks=reading.cues)
    if reading.is_about_the_subject and not available:
        return subject.known_facts(reading, ())[0]
    if reading.is_about_the_subject:
        return Missing(Gap.DETAIL, reading.item, searched=available[: subject.ITEMS_SEARCHED])
    if reading.resembles("off_topic", FAINT):
        return Missing(Gap.OFF_TOPIC)
    return Missing(
        Gap.QUESTION, alternatives=tuple({p.record.id: p.record for p in near if isinstance(p, Quote)}.values())
    )
