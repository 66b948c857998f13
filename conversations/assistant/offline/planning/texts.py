"""Answers a question from the shop's policies and FAQs."""

from dataclasses import replace

from catalog.figures import Kind, find_figures
from catalog.records import FAQ, Record
from conversations.assistant.attributes import DURATION, PRICE, can_answer
from conversations.assistant.evidence.listing import PAGE
from conversations.assistant.evidence.scoring import SURE, Query
from conversations.assistant.evidence.search import Match, search_texts
from conversations.assistant.examples import CLEAR
from conversations.assistant.language import TOPICS
from conversations.assistant.offline.excerpts import text_of
from conversations.assistant.offline.plan import Clarify, Quote
from conversations.assistant.offline.planning.inquiry import CERTAIN, EXACT, Candidate, Inquiry
from conversations.assistant.offline.references.questions import named_in

FEW_WORDS = 3
PHRASES_SEARCHED = 3
SECTIONS_READ = 40
_FIGURE_ASKED_FOR = {PRICE: Kind.MONEY, DURATION: Kind.DURATION, "schedule": Kind.TIME}


def quote(match: Match) -> Quote:
    text, is_partial = text_of(match)
    return Quote(match.record, match.sections[0], text, is_weak=not match.is_sure, is_partial=is_partial)


def by_search(inquiry: Inquiry) -> Candidate | None:
    """Quotes the policy or FAQ that matches best. If the customer asks for no policy in particular, lists them."""
    question = inquiry.question
    has_policy_topic = inquiry.intent in TOPICS and inquiry.resemblance >= CLEAR
    if question.says("policy") and not (question.topic or inquiry.cues or has_policy_topic):
        records = inquiry.catalogue.read(inquiry.catalogue.policy_ids(PAGE))
        policies = tuple(record for record in records if record.active)
        if len(policies) > 1:
            return Candidate(SURE, [Clarify(policies)])
    for match in _ranked_matches(inquiry):
        if _is_of_another_item(match.record, inquiry):
            continue
        if inquiry.prices_another_thing and not match.coverage and match.score < SURE:
            return None  # A text that does not mention a thing cannot give its price.
        return Candidate(match.score, [quote(match)])
    return None


def _ranked_matches(inquiry: Inquiry) -> list[Match]:
    question = inquiry.question
    matches = search_texts(inquiry.catalogue, inquiry.query(question.tokens))
    if len(question.topic) > FEW_WORDS:  # In a long message the point may be in one phrase.
        phrases = [phrase for phrase in question.phrases() if not phrase[0].is_aside]
        for phrase in phrases[-PHRASES_SEARCHED:]:
            if phrase != question.tokens:
                for match in search_texts(inquiry.catalogue, inquiry.query(phrase)):
                    matches.append(replace(match, score=match.score - 0.08))
    return sorted(matches, key=lambda match: -match.score)


def _is_of_another_item(text: Record, inquiry: Inquiry) -> bool:
    """Whether a shop-wide FAQ, such as "How do I clean my Elm Jacket?", names only items other than the subject."""
    if text.kind != FAQ or not inquiry.is_about_the_subject:
        return False
    named_ids = {ref.entry for ref in named_in(text.title, inquiry.catalogue)}
    return bool(named_ids) and named_ids.isdisjoint(item.id for item in inquiry.items)


def by_follow_up(inquiry: Inquiry) -> Candidate | None:
    """Quotes more of the text that was just quoted: "and to France?", "how many days was that?"."""
    latest = inquiry.memory.latest_answer()
    if not (latest and latest.pointers.texts) or inquiry.subject.is_pointed_at or inquiry.names_products:
        return None
    entry, section = latest.pointers.texts[-1]
    if not inquiry.needs_search:
        for record in inquiry.catalogue.read([entry]):
            if record.active and (match := _section_with_the_figure(record, section, inquiry)):
                return Candidate(CERTAIN, [quote(match)], latest)
        return None
    if not inquiry.is_follow_up:
        return None
    matches = search_texts(inquiry.catalogue, inquiry.query(inquiry.question.tokens), [entry])
    if not matches:
        return None
    best = matches[0]
    # "Even for mowers?" is still about the policy, though it may not mention them.
    is_about_the_text = best.coverage > 0.5 or inquiry.question.says("concession")
    least_score = EXACT + 0.01 if is_about_the_text else 0.0
    return Candidate(max(best.score + 0.1, least_score), [quote(best)], latest)


def _section_with_the_figure(text: Record, start: int, inquiry: Inquiry) -> Match | None:
    """The next section that has the kind of figure asked for, unless the subject is likelier to be meant."""
    if PRICE in inquiry.asks and (inquiry.items or not inquiry.has_pronoun):
        return None
    item_answers = inquiry.item and inquiry.asks and all(can_answer(inquiry.item, ask) for ask in inquiry.asks)
    if item_answers and not inquiry.question.says("definite"):
        return None
    kinds = {_FIGURE_ASKED_FOR.get(ask) for ask in inquiry.asks} | {figure.kind for figure in inquiry.stated_figures}
    if not kinds:
        return None
    # From `start` to the end, and then from the top.
    numbers = sorted(range(len(text.sections)), key=lambda number: (number < start, number))
    for number in numbers[:SECTIONS_READ]:
        if kinds & {figure.kind for figure in find_figures(text.sections[number].text)}:
            return Match(text, SURE, 1, (number,))
    return None


def policy_for(complaint: str, inquiry: Inquiry) -> list[Quote]:
    """Quotes the text that is nearest to the whole message, or to the words that complain, if one is near enough."""
    matches = []
    for query in dict.fromkeys([inquiry.query(inquiry.question.tokens), Query(complaint)]):
        matches += [match for match in search_texts(inquiry.catalogue, query) if match.score >= SURE - 0.05]
    if not matches:
        return []
    return [quote(max(matches, key=lambda match: match.score))]
