"""Recognises a wish for a person, a complaint, small talk and off-topic questions, by the nearest example."""

from dataclasses import replace

from catalog.text.words import singular
from conversations.assistant.evidence.scoring import FOUND
from conversations.assistant.examples import CLEAR, FAINT, LIKELY, resemblances
from conversations.assistant.language import ATTRIBUTE_NAMES
from conversations.assistant.offline.plan import Chat, Gap, Missing
from conversations.assistant.offline.planning.inquiry import CERTAIN, Candidate, Inquiry
from conversations.assistant.offline.references.tokens import Token

SMALL_TALK = "greeting how_are_you thanks goodbye acknowledgement agreement identity own_name complaint".split()
PHRASES_READ = 6


def wants_a_person(inquiry: Inquiry) -> bool:
    tokens = inquiry.question.tokens
    person_places = [place for place, token in enumerate(tokens) if token.is_in("person") and token.tag != "name"]
    if not person_places or inquiry.resembles("identity", CLEAR):
        return inquiry.resembles("person", CLEAR - 0.05)
    place = person_places[-1]
    up_to_person = tokens[max(0, place - 6) : place + 1]
    if any(token.tag == "unwanted" and token.phrase == tokens[place].phrase for token in up_to_person):
        return False  # "I don't want to talk to an agent."
    # The words round the person are compared too, as "I don't know how I can reach an agent" is mostly padding.
    nearby_tokens = up_to_person[-4:] if len(up_to_person) > 1 else tokens[:4]
    nearby_likeness = resemblances(inquiry.question.text_of(nearby_tokens), inquiry.catalogue)
    return _is_nearest_to_person(inquiry.likeness) or _is_nearest_to_person(nearby_likeness)


def _is_nearest_to_person(likeness: dict[str, float]) -> bool:
    """Whether asking for a person is a likely intent and the nearest one, give or take a little."""
    return likeness["person"] >= max(LIKELY, *likeness.values()) - 0.05


def complaint_in(inquiry: Inquiry) -> str:
    """The words that report something gone wrong: the whole question, or one of its phrases. "" if none do."""
    question = inquiry.question
    leeway = 0 if question.is_asked else 0.08
    if inquiry.likeness["problem"] < FAINT - leeway or not question.topic:
        return ""
    texts = []
    for tokens in (question.tokens, *question.phrases()[:PHRASES_READ]):
        if not any(token.is_in("condition") for token in tokens):
            texts.append(_without_goods(tokens, inquiry))
    for text in dict.fromkeys(texts):
        likeness = resemblances(text, inquiry.catalogue)
        if likeness["problem"] >= max(LIKELY - leeway, *likeness.values()):
            return text
    return ""


def by_example(inquiry: Inquiry) -> Candidate | None:
    """Answers small talk, and declines an off-topic question."""
    question = inquiry.question
    if inquiry.intent == "off_topic" and not inquiry.is_about_the_subject:
        if inquiry.search_words and not inquiry.is_seeking:
            return Candidate(inquiry.resemblance + 0.2, [Missing(Gap.OFF_TOPIC)])
        return None
    intent = max(SMALL_TALK, key=lambda name: inquiry.likeness[name])
    similarity = inquiry.likeness[intent]
    if question.topic or question.is_asked or inquiry.cues or inquiry.stated_figures or inquiry.subject.is_pointed_at:
        if similarity >= CLEAR and not question.tagged("seek"):
            return Candidate(similarity + 0.25, [Chat(intent)])
        return None
    score = CERTAIN if similarity > 0.9 else max(FOUND, similarity + 0.2)
    return Candidate(score, [Chat(intent if similarity >= FAINT else "acknowledgement")])


def _without_goods(tokens: list[Token], inquiry: Inquiry) -> str:
    """The text of the tokens, with "it" in place of each product.

    The examples name no product, and "my spade arrived broken" would be mostly about spades.
    """
    result: list[Token] = []
    for token in tokens:
        has_article = bool(result) and result[-1].is_in("definite", "possessive")
        may_be_goods = has_article and token.is_topic and token.word not in ATTRIBUTE_NAMES
        is_goods = may_be_goods and inquiry.catalogue.lexicon.has_word(singular(token.word))
        if is_goods or (token.tag == "name" and token.opens):
            if has_article:
                result.pop()
            result.append(replace(token, word="it"))
        elif token.tag != "name":
            result.append(token)
    return inquiry.question.text_of(result)
