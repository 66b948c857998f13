"""Answers a question from the shop's policies and FAQs."""

from dataclasses import replace

from catalog.evidence import FAQ, Record
from catalog.text.figures import Kind, find_figures
from conversations.assistant.attributes import DURATION, PRICE, can_answer
from conversations.assistant.language import TOPICS
from conversations.assistant.plan import Clarify, Quote
from conversations.assistant.planning.reading import CERTAIN, EXACT, Candidate, Reading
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


def by_search(reading: Reading) -> Candidate | None:
    question = reading.question
    if (
        question.says("policy")
        and not (question.topic or reading.cues)
        and not (reading.intent in TOPICS and reading.resemblance >= CLEAR)
    ):
        policies = [each for each in reading.catalogue.read(reading.catalogue.policy_ids(PAGE)) if each.active]
        if len(policies) > 1:
            return Candidate(SURE, [Clarify(tuple(policies))])
    found = search_texts(reading.catalogue, reading.query(question.tokens))
    # In a long message the point may be in one phrase.
    phrases = [each for each in question.phrases() if len(question.topic) > FEW_WORDS and not each[0].is_aside]
    for phrase in (each for each in phrases[-PHRASES_SEARCHED:] if each != question.tokens):
        found += (
            replace(each, score=each.score - 0.08) for each in search_texts(reading.catalogue, reading.query(phrase))
        )
    ranked = sorted(found, key=lambda match: -match.score)
    best = next((match for match in ranked if not _is_of_another_item(match.record, reading)), None)
    if best is None or (reading.prices_another_thing and not best.coverage and best.score < SURE):
        return None  # The price of a thing is in no text that does not mention it.
    return Candidate(best.score, [quote(best)])


def _is_of_another_item(text: Record, reading: Reading) -> bool:
    """A shop-wide FAQ can name its item: "How do I clean my Elm Jacket?"."""
    named = named_in(text.title, reading.catalogue) if text.kind == FAQ and reading.is_about_the_subject else []
    return bool(named) and {ref.entry for ref in named}.isdisjoint(item.id for item in reading.items)


def by_going_on(reading: Reading) -> Candidate | None:
    """More on the text that was just quoted: "and to France?", "how many days was that?"."""
    latest = reading.memory.latest_answer()
    if not (latest and latest.pointers.texts) or reading.subject.is_pointed_at or reading.names_products:
        return None
    entry, section = latest.pointers.texts[-1]
    if not reading.is_open:
        matches = (
            _with_the_figure(record, section, reading) for record in reading.catalogue.read([entry]) if record.active
        )
        return next((Candidate(CERTAIN, [quote(match)], latest) for match in matches if match), None)
    for match in (
        search_texts(reading.catalogue, reading.query(reading.question.tokens), [entry]) if reading.goes_on else ()
    ):
        # "Even for mowers?" is still about the policy, though it may not mention them.
        is_a_case = match.coverage > 0.5 or reading.question.says("concession")
        return Candidate(max(match.score + 0.1, (EXACT + 0.01) * is_a_case), [quote(match)], latest)
    return None


def _with_the_figure(text: Record, start: int, reading: Reading) -> Match | None:
    """The next section that has the kind of figure asked for, unless the subject is likelier to be meant."""
    is_answered = reading.item and reading.asks and all(can_answer(reading.item, ask) for ask in reading.asks)
    if (PRICE in reading.asks and (reading.items or not reading.has_pronoun)) or (
        is_answered and not reading.question.says("definite")
    ):
        return None
    kinds = {_FIGURE_ASKED_FOR.get(ask) for ask in reading.asks} | {figure.kind for figure in reading.stated}
    for number in (
        sorted(range(len(text.sections)), key=lambda number: (number < start, number))[:SECTIONS_READ] if kinds else ()
    ):
        if kinds & {figure.kind for figure in find_figures(text.sections[number].text)}:
            return Match(text, SURE, 1, (number,))
    return None


def policy_for(complaint: str, reading: Reading) -> list[Quote]:
    """The text that is nearest to the whole message, or to the words that complain."""
    queries = {reading.query(reading.question.tokens), Query(complaint)}
    found = (match for query in queries for match in search_texts(reading.catalogue, query))
    matches = [match for match in found if match.score >= SURE - 0.05]
    return [quote(max(matches, key=lambda match: match.score))] if matches else []
