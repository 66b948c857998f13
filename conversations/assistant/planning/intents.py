"""Recognises a wish for a person, a complaint, small talk and off-topic questions, by the nearest example."""

from dataclasses import replace

from catalog.text.words import singular
from conversations.assistant.language import ATTRIBUTE_NAMES
from conversations.assistant.plan import Chat, Gap, Missing
from conversations.assistant.planning.inquiry import CERTAIN, Candidate, Inquiry
from conversations.assistant.references.tokens import Token
from conversations.assistant.retrieval.examples import CLEAR, FAINT, LIKELY, resemblances
from conversations.assistant.retrieval.scoring import FOUND

SMALL_TALK = "greeting how_are_you thanks goodbye acknowledgement agreement identity own_name complaint".split()
PHRASES_READ = 6


def wants_a_person(inquiry: Inquiry) -> bool:
    tokens = inquiry.question.tokens
    people = [place for place, token in enumerate(tokens) if token.is_in("person") and token.tag != "name"]
    if not people or inquiry.resembles("identity", CLEAR):
        return inquiry.resembles("person", CLEAR - 0.05)
    lead = tokens[max(0, people[-1] - 6) : people[-1] + 1]
    if any(token.tag == "unwanted" and token.phrase == lead[-1].phrase for token in lead):
        return False  # "I don't want to talk to an agent."
    # The words round the person are compared too, as "I don't know how I can reach an agent" is mostly padding.
    around = resemblances(inquiry.question.text_of(lead[-4:] if lead[1:] else tokens[:4]), inquiry.catalogue)
    return any(each["person"] >= max(LIKELY, *each.values()) - 0.05 for each in (inquiry.likeness, around))


def complaint_in(inquiry: Inquiry) -> str:
    """The words that report something gone wrong: the whole question, or one of its phrases."""
    question = inquiry.question
    leeway = 0 if question.is_asked else 0.08
    if inquiry.likeness["problem"] < FAINT - leeway or not question.topic:
        return ""
    ways = (question.tokens, *question.phrases()[:PHRASES_READ])
    texts = (_without_goods(each, inquiry) for each in ways if not any(token.is_in("condition") for token in each))
    for text in dict.fromkeys(texts):
        likeness = resemblances(text, inquiry.catalogue)
        if likeness["problem"] >= max(LIKELY - leeway, *likeness.values()):
            return text
    return ""


def by_example(inquiry: Inquiry) -> Candidate | None:
    question = inquiry.question
    if inquiry.intent == "off_topic" and not inquiry.is_about_the_subject:
        is_off_topic = inquiry.rest and not inquiry.is_seeking
        return Candidate(inquiry.resemblance + 0.2, [Missing(Gap.OFF_TOPIC)]) if is_off_topic else None
    intent = max(SMALL_TALK, key=inquiry.likeness.__getitem__)
    similarity = inquiry.likeness[intent]
    if question.topic or question.is_asked or inquiry.cues or inquiry.stated or inquiry.subject.is_pointed_at:
        return (
            Candidate(similarity + 0.25, [Chat(intent)])
            if similarity >= CLEAR and not question.tagged("seek")
            else None
        )
    score = CERTAIN if similarity > 0.9 else max(FOUND, similarity + 0.2)
    return Candidate(score, [Chat(intent if similarity >= FAINT else "acknowledgement")])


def _without_goods(tokens: list[Token], inquiry: Inquiry) -> str:
    """The examples name no product, and "my spade arrived broken" would be mostly about spades."""
    kept: list[Token] = []
    for token in tokens:
        has_article = bool(kept) and kept[-1].is_in("definite", "possessive")
        may_be_goods = has_article and token.is_topic and token.word not in ATTRIBUTE_NAMES
        is_a_kind = may_be_goods and inquiry.catalogue.lexicon.has_word(singular(token.word))
        if is_a_kind or (token.tag == "name" and token.opens):
            kept[len(kept) - has_article :] = [replace(token, word="it")]
        elif token.tag != "name":
            kept.append(token)
    return inquiry.question.text_of(kept)
