"""Answers a question from the shop's policies and FAQs."""

from dataclasses import replace

from catalog.figures import Kind, find_figures
from catalog.records import FAQ, Record
from conversations.assistant.attributes import DURATION, PRICE, can_answer
from conversations.assistant.language import TOPICS
from conversations.assistant.plan import Clarify, Quote
from conversations.assistant.planning.inquiry import CERTAIN, EXACT, Candidate, Inquiry
from conversations.assistant.references.questions import named_in
from conversations.assistant.retrieval.examples import CLEAR
from conversations.assistant.retrieval.excerpts import text_of
from conversations.assistant.retrieval.listing import PAGE
from conversations.assistant.retrieval.scoring import SURE, Query
from conversations.assistant.retrieval.search import Match, search_texts

FEW_WORDS, PHRASES_SEARCHED, SECTIONS_READ = 3, 3, 40
_FIGURE_ASKED_FOR = {PRICE: Kind.MONEY, DURATION: Kind.DURATION, "schedule": Kind.TIME}


def quote(match: Match) -> Quote:
    text, is_partial = text_of(match)
    return Quote(match.record, match.sections[0], text, None, not match.is_sure, is_partial)


def by_search(inquiry: Inquiry) -> Candidate | None:
    question = inquiry.question
    if (
        question.says("policy")
        and not (question.topic or inquiry.cues)
        and not (inquiry.intent in TOPICS and inquiry.resemblance >= CLEAR)
    ):
        policies = [each for each in inquiry.catalogue.read(inquiry.catalogue.policy_ids(PAGE)) if each.active]
        if len(policies) > 1:
            return Candidate(SURE, [Clarify(tuple(policies))])
    found = search_texts(inquiry.catalogue, inquiry.query(question.tokens))
    # In a long message the point may be in one phrase.
    phrases = [each for each in question.phrases() if len(question.topic) > FEW_WORDS and not each[0].is_aside]
    for phrase in (each for each in phrases[-PHRASES_SEARCHED:] if each != question.tokens):
        found += (
            replace(each, score=each.score - 0.08) for each in search_texts(inquiry.catalogue, inquiry.query(phrase))
        )
    ranked = sorted(found, key=lambda match: -match.score)
    best = next((match for match in ranked if not _is_of_another_item(match.record, inquiry)), None)
    if best is None or (inquiry.prices_another_thing and not best.coverage and best.score < SURE):
        return None  # The price of a thing is in no text that does not mention it.
    return Candidate(best.score, [quote(best)])


def _is_of_another_item(text: Record, inquiry: Inquiry) -> bool:
    """A shop-wide FAQ can name its item: "How do I clean my Elm Jacket?"."""
    named = named_in(text.title, inquiry.catalogue) if text.kind == FAQ and inquiry.is_about_the_subject else []
    return bool(named) and {ref.entry for ref in named}.isdisjoint(item.id for item in inquiry.items)


def by_going_on(inquiry: Inquiry) -> Candidate | None:
    """More on the text that was just quoted: "and to France?", "how many days was that?"."""
    latest = inquiry.memory.latest_answer()
    if not (latest and latest.pointers.texts) or inquiry.subject.is_pointed_at or inquiry.names_products:
        return None
    entry, section = latest.pointers.texts[-1]
    if not inquiry.is_open:
        matches = (
            _with_the_figure(record, section, inquiry) for record in inquiry.catalogue.read([entry]) if record.active
        )
        return next((Candidate(CERTAIN, [quote(match)], latest) for match in matches if match), None)
    for match in (
        search_texts(inquiry.catalogue, inquiry.query(inquiry.question.tokens), [entry]) if inquiry.goes_on else ()
    ):
        # "Even for mowers?" is still about the policy, though it may not mention them.
        is_a_case = match.coverage > 0.5 or inquiry.question.says("concession")
        return Candidate(max(match.score + 0.1, (EXACT + 0.01) * is_a_case), [quote(match)], latest)
    return None


def _with_the_figure(text: Record, start: int, inquiry: Inquiry) -> Match | None:
    """The next section that has the kind of figure asked for, unless the subject is likelier to be meant."""
    is_answered = inquiry.item and inquiry.asks and all(can_answer(inquiry.item, ask) for ask in inquiry.asks)
    if (PRICE in inquiry.asks and (inquiry.items or not inquiry.has_pronoun)) or (
        is_answered and not inquiry.question.says("definite")
    ):
        return None
    kinds = {_FIGURE_ASKED_FOR.get(ask) for ask in inquiry.asks} | {figure.kind for figure in inquiry.stated}
    for number in (
        sorted(range(len(text.sections)), key=lambda number: (number < start, number))[:SECTIONS_READ] if kinds else ()
    ):
        if kinds & {figure.kind for figure in find_figures(text.sections[number].text)}:
            return Match(text, SURE, 1, (number,))
    return None


def policy_for(complaint: str, inquiry: Inquiry) -> list[Quote]:
    """The text that is nearest to the whole message, or to the words that complain."""
    queries = {inquiry.query(inquiry.question.tokens), Query(complaint)}
    found = (match for query in queries for match in search_texts(inquiry.catalogue, query))
    matches = [match for match in found if match.score >= SURE - 0.05]
    return [quote(max(matches, key=lambda match: match.score))] if matches else []
