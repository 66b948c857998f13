"""Recognises a wish for a person, a complaint and small talk, by the nearest example."""

from catalog.text.words import singular
from conversations.assistant.examples import CLEAR, FAINT, LIKELY, resemblances
from conversations.assistant.offline.plan import Chat
from conversations.assistant.offline.planning.inquiry import Inquiry
from conversations.assistant.offline.references.questions import Token

REMARKS = ("greeting", "thanks", "goodbye", "acknowledgement", "agreement", "complaint")
QUESTIONS = ("how_are_you", "identity", "own_name")
CLAUSES_READ = 6
WINDOW = 4  # tokens


def wants_a_person(inquiry: Inquiry) -> bool:
    """Whether the question, or the words that lead up to a word for a person, are nearest to asking for one.

    The whole may be mostly padding: "I don't know how I can reach an agent".
    """
    question = inquiry.question
    people = question.tagged("person")
    if not people or inquiry.resembles("identity", CLEAR):
        return inquiry.resembles("person", CLEAR)
    before = question.before(people[-1])
    # With one word for every kind of person, "does it need an operator?" is not drawn to "get me an operator".
    plain = " ".join("person" if token in people else token.text for token in question.tokens)
    intent, similarity = _nearest(plain, inquiry)
    if (intent == "question" and similarity >= LIKELY) or any(token.tag == "unwanted" for token in before):
        return False
    if inquiry.resembles("person", LIKELY):
        return True
    is_the_point = bool(before) and not any(token.is_topic for token in question.after(people[-1]))
    intent, similarity = _nearest(" ".join(token.text for token in [*reversed(before[:WINDOW]), people[-1]]), inquiry)
    # A clear request holds whatever topic follows it.
    return intent == "person" and similarity >= (LIKELY if is_the_point else CLEAR)


def complaint_in(inquiry: Inquiry) -> str:
    """The words that report something gone wrong: the whole question, or one of its clauses. "" if none do."""
    question = inquiry.question
    if not question.topic or inquiry.likeness["problem"] < FAINT / 2:
        return ""
    for tokens in (question.tokens, *question.clauses[:CLAUSES_READ]):
        if any("if" in token.text.split() for token in tokens):
            continue
        text = _without_goods(tokens, inquiry)
        intent, similarity = _nearest(text, inquiry)
        if intent == "problem" and similarity >= (CLEAR if question.is_asked else LIKELY):
            return text
    return ""


def small_talk(inquiry: Inquiry) -> Chat | None:
    question = inquiry.question
    if inquiry.is_picked or question.tagged("cue", "weak_cue", "seek", "more", "condition", "any_price", "budget"):
        return None
    if inquiry.order or question.tagged("in_stock", "sold_out", "on_sale", "compare", "both", "option", "person"):
        return Chat("identity") if inquiry.resembles("identity", CLEAR) else None
    intent = max((*REMARKS, *QUESTIONS), key=lambda name: inquiry.likeness[name])
    if question.topic or question.is_asked:
        is_possible = intent in (*QUESTIONS, "greeting") or not (question.is_asked and question.topic)
        return Chat(intent) if is_possible and inquiry.resembles(intent, CLEAR) else None
    if inquiry.intent not in (*REMARKS, *QUESTIONS) and inquiry.likeness[inquiry.intent] >= LIKELY:
        return None
    return Chat(intent if inquiry.likeness[intent] >= FAINT else "acknowledgement")


def _nearest(text: str, inquiry: Inquiry) -> tuple[str, float]:
    return next(iter(resemblances(text, inquiry.catalogue).items()))


def _without_goods(tokens: list[Token], inquiry: Inquiry) -> str:
    """The text with "it" in place of each product. The examples name none, and a name would outweigh the rest."""
    words: list[str] = []
    for token in tokens:
        has_article = words[-1:] in (["the"], ["my"])
        is_goods = has_article and token.is_topic and inquiry.catalogue.lexicon.has_word(singular(token.text))
        if not (is_goods or token.tag == "name"):
            words.append(token.text)
        elif has_article:
            words[-1] = "it"
        elif words[-1:] != ["it"]:
            words.append("it")
    return " ".join(words)
