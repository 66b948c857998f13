"""Recognises a request ("refund my order"), as opposed to a question about policy. It reads no order data."""

import re

from rapidfuzz.distance import OSA

from catalog.text.words import code_of, sentences
from conversations.assistant.examples import likeness_among
from conversations.assistant.language import STATEMENTS
from conversations.assistant.language import intent_pattern as _pattern
from conversations.assistant.offline import keywords
from conversations.assistant.protocols import Catalogue
from conversations.assistant.task_intent import (
    CANCEL,
    DOCUMENT,
    GO_ON,
    OWN_NOTES,
    REFUND,
    RESEND,
    REVISE,
    STATUS,
    STOP,
    WITHDRAW,
    OrderIntent,
)

LONGEST_READ = 1000
RELATED = 0.45  # The similarity to an example.
_NUMBER = re.compile(r"(?<![\w$£€₹/-])(?=[\w/-]{0,30}\d)[a-z0-9][\w/-]{1,38}[a-z0-9]\b", re.I)
_BY_PRECEDENCE = (WITHDRAW, CANCEL, REFUND, DOCUMENT, OWN_NOTES, STATUS)


def read_order_intent(text: str, awaits: str, masked_code: str) -> tuple[OrderIntent | None, str]:
    """Returns the intent, and any other questions in the message. `awaits` is the step of the open task."""
    if awaits:
        text = keywords.in_english(text)
    text = text[:LONGEST_READ].replace("’", "'")
    text = re.sub(r"(?i)(?<=order no)\.", " ", text)  # The full stop of "order no." ends no sentence.
    goals = {sentence: _goal(sentence) for sentence in sentences(text)}
    number = _number_in(text)
    goal = next((goal for goal in _BY_PRECEDENCE if goal in goals.values()), "")
    if awaits and (reply := _reply_to_a_task(text, awaits, masked_code, goal, number)):
        return reply, ""
    if not goal:
        return None, ""
    other_sentences = [sentence for sentence in goals if not goals[sentence]]
    questions = [sentence for sentence in other_sentences if sentence.endswith("?") and not _says("filler", sentence)]
    return OrderIntent(goal, number), " ".join(questions)


def corrected_number(text: str, given: str, catalogue: Catalogue, is_proven: bool = False) -> str:
    """Returns the order number that the message puts in the place of the one given, or ""."""
    numbers = [number for number in _NUMBER.findall(text[:LONGEST_READ]) if code_of(number) != code_of(given)]
    if len(numbers) != 1:
        return ""
    number = numbers[0]
    is_a_slip = len(number) >= len(given) > 3 and OSA.distance(number, given) == 1
    if is_a_slip and not is_proven and "?" not in text:
        return number
    rest = " ".join(_NUMBER.sub("", text[:LONGEST_READ]).split())
    nearest_first = likeness_among(STATEMENTS["number"], rest, catalogue)
    kind, similarity = next(iter(nearest_first.items()))
    if any(map(str.isalpha, rest)) and kind == "correction" and similarity >= RELATED:
        return number
    return ""


def calls_off(text: str) -> bool:
    return _says("stop", keywords.in_english(text[:LONGEST_READ]))


def adds_to_a_request(text: str) -> bool:
    return _says("add", text)


def alters_a_request(text: str) -> bool:
    return (adds_to_a_request(text) or _says("revise", text)) and not _says("asks", text)


def means_the_whole_order(text: str) -> bool:
    return _says("whole", text)


def _says(name: str, text: str) -> bool:
    """Whether the text matches the pattern of this name in the language files."""
    return bool(_pattern(name).search(text))


def _reply_to_a_task(text: str, awaits: str, masked_code: str, goal: str, number: str) -> OrderIntent | None:
    """Reads the message as an answer to the step that the open task awaits. Returns None if it is not one."""
    if goal == WITHDRAW or _says("stop", text):
        return OrderIntent(STOP)
    if awaits == "proof":
        if masked_code in text:
            return OrderIntent(GO_ON)
        if not goal and _says("resend", text):
            return OrderIntent(RESEND)
    is_only_a_number = goal == STATUS and not _says(STATUS, text)
    if goal and not is_only_a_number:
        return None
    if awaits in ("address", "proof") and "@" in text:
        return OrderIntent(GO_ON)
    if number:
        return None if awaits == "address" else OrderIntent(GO_ON, number)
    if awaits in ("order", "proof") and (bare_number := _pattern("bare_number").search(text)):
        if awaits == "proof" and re.fullmatch(r"\d{5}|\d{7}", text):
            return OrderIntent(GO_ON)  # Five or seven digits are likelier a slip in the code than another order.
        return OrderIntent(GO_ON, bare_number[1])
    if awaits == "confirmation":
        if _says("revise", text):
            return OrderIntent(REVISE)
        if _says("yes", text):
            return OrderIntent(GO_ON)
    return None


def _goal(sentence: str) -> str:
    """Returns what the sentence asks the desk to do, such as REFUND, or ""."""
    for goal in (OWN_NOTES, DOCUMENT, WITHDRAW):
        if _says(goal, sentence):
            return goal
    has_number = bool(_number_in(sentence))
    if _says("policy", sentence) or (_says("only_asks", sentence) and not has_number):
        return ""
    wishes = _pattern("unwanted").sub(" ", sentence)
    for goal in (CANCEL, REFUND):
        if _says(goal, wishes) or (has_number and _says(f"{goal}_word", wishes) and not _says("past", wishes)):
            return goal
    return STATUS if has_number or _says(STATUS, sentence) else ""


def _number_in(text: str) -> str:
    """The order number in the text, or "". A quantity, as in "I want to order 200 chairs", is not one."""
    for match in _pattern("number").finditer(text):
        number = match[match.lastindex or 0]
        if _says("number_mark", match[0]):
            return number
        if len(number) >= 3 and not _says("orders_goods", text[: match.end()]):
            return number
    return ""
