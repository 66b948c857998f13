"""Clauses that a policy or an FAQ answers."""

import re

from catalog.evidence import Record
from catalog.text.figures import Kind, find_figures
from conversations.assistant.attributes import ABOUT, DURATION, PRICE, can_answer
from conversations.assistant.language import roots
from conversations.assistant.plan import Clarify, Items, Part
from conversations.assistant.understanding import listing, searching
from conversations.assistant.understanding.question import Question
from conversations.assistant.understanding.references import Resolved
from conversations.assistant.understanding.texts import Text

_FIGURE_ASKED_FOR = {PRICE: Kind.MONEY, DURATION: Kind.DURATION, "schedule": Kind.TIME}
_NEAR_COPY = 1.0  # The score of a question that all but repeats an FAQ or a policy's title.


def apply_side_effects(question: Question) -> list[Part] | None:
    """A clause that goes on about the policy just quoted."""
    clause, latest = question.clause, question.memory.latest_answer()
    if not clause.topic and not question.topics and clause.has("policies rules"):
        return _which_policy(question)
    leaves_it = question.pointing.at_product or (question.pointing.back and bool(question.asks)) or question.selects
    if latest and latest.pointers.texts and not leaves_it:
        entry, section = latest.pointers.texts[-1]
        for record in question.catalogue.read([entry]):
            if record.active and (number := _section_meant(question, record, section)) is not None:
                return question.remembering(Resolved((record,), origin=latest), [question.quote(record, number)])
    return _which_policy(question) if not clause.topic and not question.topics and clause.has("policy") else None


def _which_policy(question: Question) -> list[Part] | None:
    policies = [each for each in question.catalogue.read(question.catalogue.policy_ids(listing.PAGE)) if each.active]
    return [Clarify(tuple(policies))] if policies else None


def _section_meant(question: Question, record: Record, last: int) -> int | None:
    clause, sections = question.clause, record.sections
    order = sorted(range(len(sections)), key=lambda number: (number < last, number))
    if clause.topic:  # "What about sale items?"
        if question.topics or clause.has_product_noun or (question.asks and question.subject.is_sure):
            return None
        opening = " ".join(word for word in clause.words[:4] if word not in ("and", "but", "what", "how", "about"))
        adds_a_case = bool(re.match(r"(?:even|if|to|in)\b", opening))
        is_open = adds_a_case or question.is_elliptical or (question.pointing.one and not question.subject.is_sure)
        having = (n for n in order if is_open and clause.topic_roots <= roots(sections[n].text))
        # "Even for laptops?" is still about the policy, though it may not mention them.
        return next(having, order[0] if adds_a_case and order and not question.text_for(question.focus) else None)
    if kinds := {_FIGURE_ASKED_FOR.get(ask) for ask in question.asks if ask != ABOUT} | {
        f.kind for f in question.stated
    }:
        having = (n for n in order if kinds & {figure.kind for figure in find_figures(sections[n].text)})
        fits_subject = question.focus and all(can_answer(question.focus, ask) for ask in question.asks)
        # With no such figure in the policy, "how much is it?" goes back to the item.
        return next(having, order[0] if order and None not in kinds and not fits_subject else None)
    if (question.is_seeking and not clause.has("if")) or question.topics or not order:
        return None
    text = question.text_for(None)
    if text and text.is_certain:
        return None
    return order[1 % len(order)] if clause.has("more else") else order[0]


def certain_text(question: Question) -> list[Part] | None:
    text = question.text_for(question.focus)
    if not (text and text.is_certain) or _prices_something_else(question, text):
        return None
    if question.focus and question.pointing.one and not (text.record.about or question.topics):
        return None  # "Is it self-paced?" is first a question for the item's own facts.
    # A shop may sell a "Gift Card" or a "Tax Course".
    clause = question.clause
    reads_as_product = len(clause.topic) > 1 or clause.has_product_noun or not question.topics
    may_yield = not text.record.about and (text.score < _NEAR_COPY or question.selects)
    return None if reads_as_product and may_yield and searching.named_scopes(question) else _quoted(question, text)


def _prices_something_else(question: Question, text: Text) -> bool:
    """The price of a thing that is not sold is in no FAQ, however many of its words one has."""
    return (
        bool(question.asking.object_words(PRICE)) and text.coverage < 1 and not (question.topics or text.record.about)
    )


def likely_text(question: Question) -> list[Part] | None:
    text = question.text_for(question.focus)
    if text is None or _prices_something_else(question, text):
        return None
    if not text.record.about:
        off_topic = question.intents.scores["off_topic"] if question.intents.best == "off_topic" else -1
        if text.coverage < 1 and text.score < off_topic + 0.25:
            return None
        if question.is_a_need and text.coverage < 0.5:
            return None
    return _quoted(question, text) if text.shares_words or text.record.about or not question.wants_a_product else None


def _quoted(question: Question, text: Text) -> list[Part]:
    """With the subject's own facts too, if another phrase asks for them: "the price, and is there parking?"."""
    item = question.focus if question.focus and question.focus.is_available else None
    apart = question.asking.apart_from_topic() if question.clause.topic else ()
    facts: list[Part] = [Items((item,), apart)] if item and apart else []
    quote = question.quote(text.record, text.section, item if text.record.about else None)
    return question.remembering(question.subject, [*facts, quote]) if facts or text.record.about else [quote]
