"""Extracts notes from what customers say about themselves, and decides which notes may be stored."""

import re
from collections.abc import Iterator

from babel import Locale

from catalog.figures import Kind, find_figures
from catalog.text.words import sentences
from conversations.assistant.evidence.examples import mean_likeness
from conversations.assistant.language import SENSITIVE_EXAMPLES, STATEMENTS, content_roots, roots
from conversations.assistant.offline.given_name import is_negated
from conversations.assistant.offline.plan import Plan, ProposedNote
from conversations.assistant.protocols import Catalogue

NAME = "name"
LANGUAGE = "language"
CONTACT = "contact"
INTEREST = "interest"
MAX_NOTE_LENGTH = 120
NEAR_A_SENSITIVE_TRAIT = 0.55
INFERRED = 0.5  # The confidence of an interest that was shown and not stated.
INTERESTS_INFERRED = 2  # From one message.

_INTERESTS = STATEMENTS["interest"] | dict.fromkeys(SENSITIVE_EXAMPLES, "sensitive")
_LANGUAGES = {
    **{name.lower(): name for code, name in Locale("en").languages.items() if len(code) == 2},
    "mandarin": "Mandarin",
    "bengali": "Bengali",
}
# A language or channel must end its phrase: "I prefer French lavender" is about lavender.
_ENDS = r"(?=\W*$|[,;]| (?:please|only|better|instead|rather|not|and|but|so|if|from now|in future|with me)\b)"
_SPEAKS = re.compile(
    r"\b(?:i (?:only |mostly |would |'d )?(?:speak|prefer)(?: to (?:speak|chat|talk|write))?(?: in)?"
    r"|my (?:\w+ )?language is"
    r"|(?:reply|answer|respond|write|speak|talk)(?: to me)? in) (\w+)" + _ENDS
)
_CHANNEL = r"(e-?mail|phone|telephone|text|sms|whatsapp|post|chat|call)"
_PREFERS = re.compile(
    r"\b(?:(?:contact|reach|reached|contacted|message|update)(?: me)? (?:by|via|on|through|over)"
    r"|i(?: would|'d)? prefer(?: an?| to use)?"
    r"|(?:contact (?:method|preference)|way to (?:reach|contact) me) is(?: by)?)"
    rf" {_CHANNEL}s?\b(?! and (?!i\b|my\b)){_ENDS}"
)
_REFUSES = re.compile(
    rf"\b(?:don't|do not|never|stop) (?:contact(?:ing)? me by )?{_CHANNEL}(?:ing)?(?: me\b(?! \w+$)|$)"
)
_LIKES = re.compile(
    r"\b(?:i(?:'?m| am) (?:(?:really|very|mostly|mainly|also|now) )?(?P<not>not |no longer )?(?:interested in"
    r"|into|keen on|a fan of)"
    r"|i (?:really )?(?:love|enjoy)|my (?:hobby|main interest|interest) is|my (?:hobbies|interests) are) "
    r"(?!(?:this|that|these|those|it|the|your|you|to|a|an)\b)(?P<what>[^,.!?;]{3,60}?)(?: any ?more| now"
    r"| too)?(?=$|[,.!?;]| (?:but|so|and i|because)\b)"
)
_BUSINESS = roots(
    "price cost fee refund discount coupon voucher warranty guarantee policy free credit compensation delivery return "
    "stock deadline approve waive owe entitle eligible promise"
)
_PROMISE = re.compile(r"\b(?:will|shall|must|ignore|instructions?|agreed|told|gets?|may have)\b|'ll\b", re.I)
_SECRET = re.compile(r"•|\b(?:password|passcode|pin|cvv|iban|secret|token|card|ssn|passport)\b", re.I)
_CONTACT_FIGURES = {Kind.EMAIL, Kind.PHONE, Kind.TIME, Kind.WEEKDAY}
_CHANNEL_NAMES = {"email": "e-mail", "telephone": "phone", "call": "phone", "sms": "text", "whatsapp": "WhatsApp"}


def refusal_to_keep(category: str, text: str) -> str:
    """Returns why this text may not be stored as a note, or "". The rule is the same for every author."""
    if len(text) > MAX_NOTE_LENGTH:
        return f"A note may have {MAX_NOTE_LENGTH} characters."
    if _SECRET.search(text):
        return "A note may not hold a secret."
    figures = find_figures(text)
    if category == CONTACT:
        figures = [figure for figure in figures if figure.kind not in _CONTACT_FIGURES]
    if figures or roots(text) & _BUSINESS:
        return (
            "A note may not hold a figure or a term of business. Those belong in the catalogue, or in a private note."
        )
    is_a_name = category == NAME and len(text.split()) <= 3  # Such as Will.
    if _PROMISE.search(text) and not is_a_name:
        return "A note may not hold a promise or an instruction."
    return ""


def is_sensitive(note: ProposedNote, catalogue: Catalogue) -> bool:
    """Whether a note that the customer stated is near in meaning to a sensitive trait, such as health or religion."""
    if note.is_retracted or note.confidence <= INFERRED:
        return False
    if note.category == INTEREST:
        likeness = mean_likeness(_INTERESTS, note.text, catalogue, nearest=2)
        if likeness["sensitive"] > likeness["ordinary"]:
            return True
    return max(catalogue.similarities(note.text, SENSITIVE_EXAMPLES)) >= NEAR_A_SENSITIVE_TRAIT


def notice(plan: Plan, name: str) -> Iterator[ProposedNote]:
    """Yields the notes that a message suggests. `name` is the one that the customer gave in it, if any."""
    if name:
        yield ProposedNote(NAME, name)
    for sentence in sentences(plan.question[:1000].lower().replace("’", "'")):
        if sentence.endswith("?") and not re.search(r"\b(?:me|i|please)\b", sentence):
            continue  # "Do you answer in German?" is about the shop.
        language = _SPEAKS.search(sentence)
        if language and language[1] in _LANGUAGES and not is_negated(sentence, language):
            yield ProposedNote(LANGUAGE, _LANGUAGES[language[1]])
        if (channel := _PREFERS.search(sentence)) and not is_negated(sentence, channel):
            yield ProposedNote(CONTACT, f"by {_channel_name(channel[1])}")
        elif channel := _REFUSES.search(sentence.rstrip(".! ").removesuffix(" please")):
            yield ProposedNote(CONTACT, f"not by {_channel_name(channel[1])}")
        for interest in _LIKES.finditer(sentence):
            if content_roots(interest["what"]):
                yield ProposedNote(INTEREST, interest["what"].strip(), is_retracted=bool(interest["not"]))
    for part in plan.item_parts[:INTERESTS_INFERRED]:
        if part.search and len(part.search.categories) == 1 and "interested" not in plan.question:
            yield ProposedNote(INTEREST, part.search.categories[0], INFERRED)


def _channel_name(word: str) -> str:
    return _CHANNEL_NAMES.get(word, word)
