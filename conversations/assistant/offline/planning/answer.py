"""Answers one question. The subject, the shop's texts and its items each offer an answer, and the best one wins."""

from dataclasses import replace

from catalog.records import Filter
from catalog.text.words import singular
from conversations.assistant.attributes import PRICE
from conversations.assistant.evidence.scoring import Query
from conversations.assistant.evidence.search import Match, search_texts
from conversations.assistant.examples import LIKELY
from conversations.assistant.language import AUXILIARIES
from conversations.assistant.offline.plan import Clarify, Gap, Handoff, Items, Missing, Part, Quote
from conversations.assistant.offline.planning import about_items, browsing, finding, intents, ranking, texts, unsure
from conversations.assistant.offline.planning.inquiry import CERTAIN, FEW_WORDS, Candidate, Inquiry
from conversations.assistant.offline.planning.narrowing import narrow_the_subject
from conversations.assistant.offline.references.questions import read_question
from conversations.assistant.offline.references.subjects import Link

HEAD_START = 0.15  # For the source that the wording points to: "it" for the subject, "do you have" for the items.
EXAMPLE_TO_SCORE = 0.4  # A match scores about this much more than its similarity.


def answer(inquiry: Inquiry) -> Candidate:
    origin = inquiry.subject.origin
    if browsed := browsing.browse(inquiry):
        return replace(browsed, origin=origin) if inquiry.is_picked else browsed
    if intents.wants_a_person(inquiry):
        return Candidate(CERTAIN, [*_answers_besides(inquiry), Handoff()])
    if complaint := intents.complaint_in(inquiry):
        matches = search_texts(inquiry.catalogue, Query(complaint))[:1]
        quotes = [texts.quote(match) for match in matches if match.is_sure]
        return Candidate(CERTAIN, [*quotes, Handoff(is_complaint=True)])
    if inquiry.subject.link is Link.LOST and not inquiry.question.topic:
        available = tuple(record for record in inquiry.subject.records if record.is_available)
        return Candidate(CERTAIN, [Clarify(available, inquiry.asks)], origin)

    has_the_variant = narrow_the_subject(inquiry)
    if chat := intents.small_talk(inquiry):
        return Candidate(CERTAIN, [chat])
    wants_a_list = _wants_a_list(inquiry)
    if not wants_a_list and _asks_only_for_facts(inquiry) and (facts := about_items.facts(inquiry, has_the_variant)):
        return Candidate(CERTAIN, facts, origin)

    matches = texts.matches_for(inquiry)
    closest = ranking.ranked(inquiry, matches)
    candidates = _candidates(inquiry, matches, closest, wants_a_list)
    best = max(candidates, key=lambda each: _ahead(each, _ranks_first(each, closest)).score, default=None)
    if best is None or best.score < _off_topic_score(inquiry):
        parts = _unanswered(inquiry, closest, wants_a_list)
        return Candidate(0, parts, origin if inquiry.is_about_the_subject else None)
    return _with_facts(best, inquiry)


def _answers_besides(inquiry: Inquiry) -> list[Part]:
    """What the shop's texts say to the questions that stand beside a wish for a person, who may be long in coming."""
    clauses = inquiry.question.clauses[: intents.CLAUSES_READ]
    parts: list[Part] = []
    for tokens in clauses if len(clauses) > 1 else ():
        question = read_question(inquiry.question.typed[tokens[0].start : tokens[-1].end], inquiry.catalogue)
        if question.is_asked:
            parts += answer(Inquiry(question, inquiry.memory, inquiry.catalogue, inquiry.today)).parts
    return [part for part in parts if isinstance(part, Quote) and not part.record.about]


def _wants_a_list(inquiry: Inquiry) -> bool:
    """Whether it asks which items meet some condition, and not whether the one under discussion does."""
    question = inquiry.question
    if question.tagged("more", "any_price") or inquiry.seeks_another:
        return True
    if inquiry.is_picked and question.tagged("compare"):
        return False
    if question.tagged("option") or not (inquiry.order or inquiry.conditions != Filter() or question.tagged("budget")):
        return False
    if inquiry.item is None or inquiry.is_seeking or (question.tagged("comparative") and not question.is_asked):
        return True
    asks_of_stock = inquiry.conditions in (Filter(in_stock=True), Filter(sold_out=True)) and not inquiry.order
    return not (inquiry.is_picked or question.tagged("it") or (asks_of_stock and not question.topic))


def _asks_only_for_facts(inquiry: Inquiry) -> bool:
    """Whether there is nothing to search for. "Can I send it back?" has no topic word, but is near to an example."""
    if inquiry.question.topic:
        return False
    if inquiry.asks or inquiry.is_picked or inquiry.question.tagged("option", "compare", "both"):
        return True
    return inquiry.is_about_the_subject and not (inquiry.is_seeking or inquiry.resembles(inquiry.intent, LIKELY))


def _candidates(inquiry: Inquiry, matches: list[Match], closest: list[Match], wants_a_list: bool) -> list[Candidate]:
    candidates = [texts.follow_up(inquiry)]
    asks_for_goods = wants_a_list or inquiry.is_seeking
    looks_elsewhere = asks_for_goods or bool(about_items.other_thing(inquiry))
    is_of_the_subject = inquiry.items and not (wants_a_list or ranking.points_past_the_subject(inquiry, closest))
    own = about_items.own_answer(inquiry) if is_of_the_subject else None

    text = next((match for match in matches[:1] if texts.is_an_answer(match, inquiry)), None)
    if text is None and not (own and inquiry.is_about_the_subject):
        text = texts.on_its_topic(matches, inquiry)
    if text and not ranking.points_past_the_text(text.record, inquiry, closest):
        subject = inquiry.item if inquiry.is_about_the_subject else None
        candidates.append(Candidate(text.score, [texts.quote(text, subject)]))

    if own:
        candidates.append(_ahead(own, inquiry.is_about_the_subject and not looks_elsewhere))

    if _may_search_items(inquiry, wants_a_list, looks_elsewhere) and (found := finding.find(inquiry)):
        # A thing that is only like the one that was asked for must not lend it its price.
        is_only_alike = any(isinstance(part, Items) and part.search and part.search.sought for part in found.parts)
        is_doubtful = is_only_alike and (PRICE in inquiry.asks or not _ranks_first(found, closest))
        if asks_for_goods or not is_doubtful:
            candidates.append(_ahead(found, asks_for_goods))
    return [candidate for candidate in candidates if candidate]


def _may_search_items(inquiry: Inquiry, wants_a_list: bool, looks_elsewhere: bool) -> bool:
    has_a_topic = bool(inquiry.question.topic)
    if inquiry.subject.link is Link.POINTED and not inquiry.items:
        return has_a_topic and looks_elsewhere  # "The cheapest one" of nothing is not the cheapest of the shop.
    return (wants_a_list or has_a_topic) and (looks_elsewhere or not _stays_with_the_subject(inquiry))


def _stays_with_the_subject(inquiry: Inquiry) -> bool:
    """Whether other items are beside the point, though a name may share a word: "is breakfast included?"."""
    question = inquiry.question
    if inquiry.is_about_the_subject or not inquiry.items:
        return inquiry.is_about_the_subject
    if inquiry.asks:
        return not about_items.names_other_goods(inquiry)
    names_goods = any(inquiry.catalogue.lexicon.names_goods(singular(word)) for word in question.topic)
    return question.tokens[0].text in AUXILIARIES and not names_goods


def _ahead(candidate: Candidate, is_pointed_to: bool) -> Candidate:
    return replace(candidate, score=candidate.score + HEAD_START) if is_pointed_to else candidate


def _ranks_first(candidate: Candidate, closest: list[Match]) -> bool:
    return bool(closest) and any(record.id == closest[0].record.id for record in candidate.plan.sources)


def _off_topic_score(inquiry: Inquiry) -> float:
    """What an answer has to beat, if the question is nearest to one that has nothing to do with a shop."""
    is_off_topic = inquiry.intent == "off_topic" and not (inquiry.is_about_the_subject or inquiry.is_seeking)
    return inquiry.likeness["off_topic"] + EXAMPLE_TO_SCORE if is_off_topic else 0


def _with_facts(best: Candidate, inquiry: Inquiry) -> Candidate:
    """Adds what else was asked of the subject, as a passage answers only half of "the price with delivery?"."""
    is_a_passage = any(isinstance(part, Quote) or (isinstance(part, Items) and not part.search) for part in best.parts)
    is_clear = inquiry.question.tagged("cue") or PRICE in inquiry.asks
    is_of_the_subject = inquiry.items and not about_items.other_thing(inquiry)
    is_only_a_guess = inquiry.is_about_the_subject and not inquiry.is_sure_of_the_subject
    if is_only_a_guess or not (is_a_passage and is_clear and is_of_the_subject):
        return best
    if not inquiry.is_about_the_subject and any(isinstance(part, Quote) and not part.item for part in best.parts):
        return best  # "What is the delivery fee?"
    return Candidate(best.score, [*about_items.facts(inquiry), *best.parts], inquiry.subject.origin)


def _unanswered(inquiry: Inquiry, closest: list[Match], wants_a_list: bool) -> list[Part]:
    """What can be said of the subject. Otherwise that it is not sure."""
    question = inquiry.question
    is_another_thing = wants_a_list or bool(about_items.other_thing(inquiry))
    is_another_thing = is_another_thing or (inquiry.is_seeking and not inquiry.is_picked)
    is_of_the_subject = inquiry.items and not (is_another_thing or ranking.points_past_the_subject(inquiry, closest))
    if is_of_the_subject and _is_met_by_facts(inquiry) and (facts := about_items.facts(inquiry)):
        return facts
    points_at_nothing = not inquiry.items and (inquiry.subject.link is Link.POINTED or inquiry.asks == (PRICE,))
    if points_at_nothing and not question.topic and inquiry.catalogue.lexicon.names:
        return [Missing(Gap.WITHDRAWN) if inquiry.subject.is_deleted else Clarify(asks=inquiry.asks)]
    return [unsure.not_sure(inquiry, closest, is_another_thing)]


def _is_met_by_facts(inquiry: Inquiry) -> bool:
    """Whether the subject's facts are a fair reply, though some words of the question found nothing."""
    question = inquiry.question
    if question.tagged("compare") and question.topic and inquiry.item:
        return False  # The other half of the comparison was not found.
    if question.tagged("cue", "compare", "option") or PRICE in inquiry.asks:
        return True
    if inquiry.asks and (inquiry.is_about_the_subject or not question.topic or inquiry.intent in inquiry.asks):
        return True
    is_brief = len(question.topic) <= FEW_WORDS
    only_mentions = inquiry.is_picked and is_brief and not (question.is_asked or unsure.may_be_foreign(inquiry))
    is_gone = inquiry.is_about_the_subject and not any(item.is_available for item in inquiry.items)
    return only_mentions or is_gone
