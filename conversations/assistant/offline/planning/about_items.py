"""Answers a question about the subject: from its attributes, its own sentences or its own FAQs."""

from dataclasses import replace

from catalog.records import Record
from catalog.text.words import singular
from conversations.assistant.attributes import OF_VARIANTS, PRICE, can_answer
from conversations.assistant.evidence.listing import PAGE
from conversations.assistant.evidence.scoring import FOUND, SURE
from conversations.assistant.evidence.search import search_faqs_of
from conversations.assistant.examples import CLEAR
from conversations.assistant.language import ATTRIBUTES
from conversations.assistant.offline.excerpts import search_item
from conversations.assistant.offline.plan import Gap, Items, Missing, Part
from conversations.assistant.offline.planning import finding, texts
from conversations.assistant.offline.planning.inquiry import Candidate, Inquiry
from conversations.assistant.offline.references.names import belongs_with, mentions
from conversations.assistant.offline.references.questions import Token
from conversations.assistant.offline.references.subjects import Link


def facts(inquiry: Inquiry, exists: bool = True) -> list[Part]:
    """The attributes that were asked for, or an overview if none were. Empty if the items have none of them."""
    question = inquiry.question
    items = tuple(item for item in inquiry.items if item.is_available)
    withdrawn = [item for item in inquiry.items if not item.is_available]
    parts: list[Part] = [Missing(Gap.WITHDRAWN, item) for item in withdrawn[:PAGE]]
    asks = inquiry.asks or finding.asked_last(inquiry)
    known = tuple(ask for ask in asks if ask == PRICE or any(can_answer(item, ask) for item in items))
    if items and (known or inquiry.asks in ((), ("link",))):
        compare = bool(question.tagged("compare")) or (inquiry.subject.link is Link.PRICED and not inquiry.is_seeking)
        add_up = bool(question.tagged("both")) and PRICE in known and len(items) == 2
        if set(known) & set(OF_VARIANTS) and not question.tagged("option"):  # "What other colours are there?"
            items = tuple(item.narrowed(()) for item in items)
        parts.insert(0, Items(items, known, compare=compare, add_up=add_up, lacks_the_variant=not exists))
    return parts


def other_thing(inquiry: Inquiry) -> str:
    """The word for what an attribute is asked of, if that is not the subject: "parking" in "how much is parking?"."""
    question = inquiry.question
    for cue in inquiry.cues[:1]:
        thing = _thing_asked_of(cue, inquiry)
        if thing is None or thing.text in ATTRIBUTES[cue.value].columns:
            return ""
        is_a_name = question.typed[thing.start].isupper() and thing.start > 0
        if is_a_name or question.next(thing).is_product_noun:  # "The French one".
            return thing.text
        is_own = any(belongs_with(thing.text, item, inquiry.catalogue) for item in inquiry.items[:1])
        return "" if is_own or inquiry.resembles(cue.value, CLEAR) else thing.text
    return ""


def _thing_asked_of(cue: Token, inquiry: Inquiry) -> Token | None:
    """The word that stands for the thing in "how much is a shed?" or "the parking fee". None if it is the subject."""
    question = inquiry.question
    previous = question.previous(cue)
    if previous.is_topic and previous.amount is None and cue.tag == "cue" and not inquiry.is_about_the_subject:
        return previous
    for token in question.after(cue):
        is_a_noun = question.next(token).text not in ("the", "a", "an")
        if token.is_topic and token.amount is None and is_a_noun:
            return token
        if token.tag or token.text in ("per", "and", "to"):
            break
    return None


def names_other_goods(inquiry: Inquiry) -> bool:
    """Whether a word is part of some item's name, and says nothing of the subject as "room" does of a hotel."""
    columns = {word for ask in inquiry.asks for word in ATTRIBUTES[ask].columns}
    for word in inquiry.question.topic:
        is_in_a_name = word.isalpha() and word not in columns and inquiry.catalogue.lexicon.has_word(singular(word))
        if is_in_a_name and not any(belongs_with(word, item, inquiry.catalogue) for item in inquiry.items[:1]):
            return True
    return False


def own_answer(inquiry: Inquiry) -> Candidate | None:
    """The best of the subject's attributes, sentences and FAQs, if one is good enough.

    Of a list, an attribute is given for each item, and a sentence only for the item that has it.
    """
    items = tuple(item for item in inquiry.items if item.is_available)
    thing = other_thing(inquiry)
    asked = [item for item in items[: finding.FEW] if not thing or mentions(item, thing, inquiry.catalogue)]
    answers = [answer for item in asked if (answer := _answer_of(item, inquiry))]
    best = max(answers, key=lambda answer: answer.score, default=None)
    if best is None:
        return None
    (part,) = best.parts
    if isinstance(part, Items) and part.asks:
        # "Show weekend courses" asks for some that have the value, and not for the values of these.
        seeks_others = inquiry.is_seeking and len(items) > 1 and not inquiry.is_about_the_subject
        return None if seeks_others else replace(best, parts=[replace(part, records=items)])
    if len(items) == 1:
        return best
    as_good = [answer for answer in answers if answer.score >= max(SURE, best.score - finding.AS_GOOD)]
    return replace(best, parts=[part for answer in as_good for part in answer.parts]) if as_good else None


def _answer_of(item: Record, inquiry: Inquiry) -> Candidate | None:
    origin = inquiry.subject.origin
    keywords = " ".join(token.text for token in inquiry.question.tokens if token.is_topic or token.tag == "cue")
    query = replace(inquiry.query(inquiry.text), keywords=keywords)
    excerpt = search_item(inquiry.catalogue, query, item)
    faqs = search_faqs_of(inquiry.catalogue, query, item)
    if faqs and faqs[0].score >= max(excerpt.score, FOUND):
        return Candidate(faqs[0].score, [texts.quote(faqs[0], item)], origin)
    if excerpt.score >= FOUND:
        return Candidate(excerpt.score, [Items((item,), excerpt.asks, excerpt.text)], origin)
    return None
