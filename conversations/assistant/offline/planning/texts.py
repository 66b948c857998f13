"""Answers a question from the shop's policies and FAQs."""

from dataclasses import replace

from catalog.records import FAQ, SHOP_TEXTS, Record
from catalog.text.terms import text_terms
from conversations.assistant.evidence.names import named_in
from conversations.assistant.evidence.scoring import FOUND, SURE
from conversations.assistant.evidence.search import Match, search_texts
from conversations.assistant.language import TOPICS
from conversations.assistant.offline.excerpts import text_of
from conversations.assistant.offline.plan import Quote
from conversations.assistant.offline.planning.inquiry import CERTAIN, Candidate, Inquiry

NEAR_IN_MEANING = 0.5
MOST_WORDS = 0.5  # A text that has this share of the question's words speaks of it.


def quote(match: Match, item: Record | None = None) -> Quote:
    section, text, is_partial = text_of(match)
    return Quote(match.record, section, text, item, is_partial)


def quote_from(text: Record, section: int) -> Quote:
    """The text from this section on, or from its start if an edit has shortened it."""
    numbers = tuple(range(len(text.sections)))
    return quote(Match(text, SURE, sections=numbers[section:] or numbers))


def is_an_answer(match: Match, inquiry: Inquiry) -> bool:
    """Whether the match is good enough to quote.

    Short of sure, it must be near in meaning. Among few FAQs, which leave most questions out, it needs most words too.
    """
    words_needed = MOST_WORDS * inquiry.catalogue.frequencies(SHOP_TEXTS).sparseness
    is_near = match.score >= FOUND and match.similarity >= NEAR_IN_MEANING and match.coverage >= words_needed
    is_sure = match.is_sure if match.record.kind == FAQ else match.score >= SURE
    return is_sure or is_near


def matches_for(inquiry: Inquiry) -> list[Match]:
    """The best first. An FAQ that names only other items than the subject is left out."""
    matches = []
    as_typed = [] if inquiry.question.tagged("place") else [inquiry.question.text, inquiry.question.main_clause]
    for text in dict.fromkeys([inquiry.text, *as_typed]):
        matches += search_texts(inquiry.catalogue, inquiry.query(text))
    # "Send it back" is about returns, though the page on shipping has more of its words.
    matches.sort(
        key=lambda match: (not (has_topic(match, inquiry.policy_topic) and match.score >= FOUND), -match.score)
    )
    return [match for match in matches if not _is_of_another_item(match.record, inquiry)]


def on_its_topic(matches: list[Match], inquiry: Inquiry) -> Match | None:
    """The text whose title is of the question's topic. "Sign me up" has no word of "How do I enrol?"."""
    return next((replace(match, score=SURE) for match in matches if has_topic(match, inquiry.policy_topic)), None)


def has_topic(match: Match, topic: str) -> bool:
    return not TOPICS.get(topic, frozenset()).isdisjoint(text_terms(match.record.title))


def _is_of_another_item(text: Record, inquiry: Inquiry) -> bool:
    if text.kind != FAQ or not inquiry.is_about_the_subject:
        return False
    named_ids = {ref.entry for ref in named_in(text.title, inquiry.catalogue.lexicon)}
    return bool(named_ids) and named_ids.isdisjoint(item.id for item in inquiry.items)


def follow_up(inquiry: Inquiry) -> Candidate | None:
    """Quotes more of the text that was just quoted: "and to France?", "how many days was that?"."""
    question = inquiry.question
    latest = inquiry.memory.latest_answer()
    goes_on = question.tagged("follow_up", "concession", "it") or question.tokens[0].text == "and"
    if (
        not (latest and latest.pointers.texts and (goes_on or (question.is_asked and question.topic)))
        or inquiry.is_picked
        or inquiry.is_seeking
    ):
        return None
    entry, section = latest.pointers.texts[-1]
    if not question.topic:
        if inquiry.items or any(token.is_product_noun for token in question.tokens):
            return None
        records = [record for record in inquiry.catalogue.read([entry]) if record.active]
        again = [Match(text, SURE, sections=(section,)) for text in records if section < len(text.sections)]
        return Candidate(CERTAIN, [quote(again[0])], latest) if again else None
    matches = search_texts(inquiry.catalogue, inquiry.query(), [entry])
    is_a_concession = question.tagged("concession")  # "Even for mowers?" needs no mention of them.
    if not matches or not (matches[0].coverage > MOST_WORDS or is_a_concession):
        return None
    score = CERTAIN if question.tagged("follow_up", "concession") else max(matches[0].score, FOUND)
    return Candidate(score, [quote(matches[0])], latest)
