"""Decides what one clause is about, by trying each reading in turn. The first that fits answers."""

from collections.abc import Callable

from conversations.assistant.attributes import PRICE
from conversations.assistant.plan import Chat, Clarify, Gap, Missing, Part
from conversations.assistant.protocols import read_refs
from conversations.assistant.understanding import browsing, policy_questions, searching
from conversations.assistant.understanding.answering import about_items, concerns_only
from conversations.assistant.understanding.intents import CLEAR, FAINT, SMALL_TALK
from conversations.assistant.understanding.question import Question
from conversations.assistant.understanding.references import Resolved
from conversations.assistant.understanding.subjects import explicit_subjects

Reading = Callable[[Question], list[Part] | None]


def route(question: Question) -> list[Part]:
    readings: list[Reading] = [
        searching.accessory,  # "a case for the Nova 13"
        _named_or_pointed_at,  # "the Trail Helmet", "TH-2", "the second one"
        _small_talk,  # "thanks"
        browsing.show_more,  # "any others?"
        browsing.by_conditions_alone,  # "what's under $50?", "which is cheaper?"
        policy_questions.apply_side_effects,  # "how many days was that?"
        browsing.whole_shop,  # "what do you sell?"
        _only_about_the_subject,  # "price?", "in large?"
        policy_questions.certain_text,  # "can I get a refund?"
        searching.by_name,  # "helmets", "the Atmos"
        _about_it,  # "is it waterproof?"
        policy_questions.likely_text,  # "can I bring my dog?"
        searching.by_meaning,  # "something for the rain"
    ]
    return next(filter(None, (reading(question) for reading in readings)), None) or _nothing_found(question)


def _answer(question: Question, subjects: Resolved) -> list[Part]:
    subjects = question.not_rejected(subjects)
    if not subjects.is_sure:
        return [Clarify(tuple(record for record in subjects.records if record.is_available), question.asks)]
    return question.remembering(subjects, about_items(question, subjects.records))


def _named_or_pointed_at(question: Question) -> list[Part] | None:
    subjects = explicit_subjects(question)
    return _answer(question, subjects) if subjects else None


def _small_talk(question: Question) -> list[Part] | None:
    clause = question.clause
    if question.stated or question.selects or question.pointing.more or question.rejected:
        return None
    has_content = bool(clause.topic or question.asks)
    is_a_request = clause.is_question or question.is_seeking or clause.has_product_noun or bool(question.topics)
    is_a_request |= clause.has("tell compare policy policies remind repeat explain")
    if (has_content or is_a_request) and question.intents.leading(CLEAR + 0.06 * has_content) not in SMALL_TALK:
        return None
    intent, latest = question.intents.small_talk, question.memory.latest_answer()
    if intent == "agreement" and latest and latest is question.memory.messages[-1]:
        offered = latest.pointers.offered  # "Do you mean X?" "Yes."
        if len(offered) == 1:
            return _answer(question, Resolved(tuple(read_refs(question.catalogue, offered)), True, latest))
    return [Chat(intent)]


def _only_about_the_subject(question: Question) -> list[Part] | None:
    """No word of the clause leads anywhere else."""
    pointing = question.pointing
    if question.clause.topic:
        is_of_subject = question.subject.is_sure and concerns_only(question, question.subject.records)
        return _about_the_subject(question) if is_of_subject else None
    is_vague = not (question.asks or pointing.is_pronoun or question.stated or question.compares or question.rejected)
    if is_vague and question.clause.is_question and (parts := policy_questions.likely_text(question)):
        return parts  # "What if we don't see any?" may be one of the subject's FAQs.
    if question.subject.is_sure:
        return _about_the_subject(question)
    if question.topics or (question.clause.has("you your") and not pointing.is_pronoun and PRICE not in question.asks):
        return None  # "What is your address?" is about the shop.
    if is_vague:
        return None
    return policy_questions.certain_text(question) or _about_the_subject(question)


def _about_it(question: Question) -> list[Part] | None:
    """A pronoun, or a price with nothing else to belong to, ties the other words to the subject."""
    clause, pointing = question.clause, question.pointing
    if question.asking.object_words(PRICE) or (question.has_conditions and not pointing.one):
        return None
    has_pronoun = pointing.is_pronoun and (clause.is_question or not question.is_a_need)
    if question.subject.is_sure:
        has_price = (PRICE in question.asks or bool(question.stated)) and not question.topics
        is_tied = has_price or (has_pronoun and bool(question.focus or not question.text_for(None)))
    else:
        is_brief = len(clause.topic) <= 2 and question.intents.leading(FAINT) != "off_topic"
        is_tied = has_pronoun and is_brief and not question.text_for(None)
    return _about_the_subject(question) if is_tied else None


def _about_the_subject(question: Question) -> list[Part]:
    subject = question.references.subject(question.pointing)
    if question.compares and len(subject.records) == 1:
        subject = question.references.both()
    return _answer(question, subject)


def _nothing_found(question: Question) -> list[Part]:
    clause, intents = question.clause, question.intents
    if question.topics or clause.has("policy policies"):
        return [Missing(Gap.QUESTION)]
    is_off_topic = intents.leading(FAINT) == "off_topic"
    if question.wants_a_product and clause.topic and (clause.has("you") or not is_off_topic):
        return [Missing(Gap.PRODUCT, alternatives=searching.alternatives(question), asks=question.asks)]
    if question.focus and clause.is_question and not is_off_topic:
        return _about_the_subject(question)
    return [Missing(Gap.OFF_TOPIC if is_off_topic else Gap.QUESTION)]
