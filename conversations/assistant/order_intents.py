"""Recognises a request ("refund my order"), as opposed to a question about policy. It reads no order data."""

import re

from rapidfuzz.distance import OSA

from catalog.text.words import code_of, sentences
from conversations.assistant import keywords
from conversations.assistant.language import STATEMENTS
from conversations.assistant.language import intent_pattern as _pattern
from conversations.assistant.plan import OrderIntent
from conversations.assistant.protocols import Catalogue
from conversations.assistant.retrieval.examples import likeness_among

STATUS, REFUND, CANCEL, WITHDRAW, DOCUMENT, OWN_NOTES = "status", "refund", "cancel", "withdraw", "document", "notes"
# What the customer may say to a task that is under way.
GO_ON, REVISE, STOP, RESEND = "go_on", "revise", "stop", "resend"
ABOUT_ORDERS = (STATUS, REFUND, CANCEL)
LONGEST_READ = 1000
RELATED = 0.45  # The similarity to an example.
_NUMBER = re.compile(r"(?<![\w$£€₹/-])(?=[\w/-]{0,30}\d)[a-z0-9][\w/-]{1,38}[a-z0-9]\b", re.I)
_BY_PRECEDENCE = (WITHDRAW, CANCEL, REFUND, DOCUMENT, OWN_NOTES, STATUS)


def read_order_intent(text: str, awaits: str, masked_code: str) -> tuple[OrderIntent | None, str]:
    """Returns the intent, and any other questions in the message. `awaits` is the step of the open task."""
    text = keywords.in_english(text) if awaits else text
    text = re.sub(r"(?i)(?<=order no)\.", " ", text[:LONGEST_READ].replace("’", "'"))  # That ends no sentence.
    goals, number = {sentence: _goal(sentence) for sentence in sentences(text)}, _number_in(text)
    goal = next((goal for goal in _BY_PRECEDENCE if goal in goals.values()), "")
    if awaits and (reply := _reply_to_a_task(text, awaits, masked_code, goal, number)):
        return reply, ""
    others = [each for each, own in goals.items() if not own and each.endswith("?") and not _says("filler", each)]
    return (OrderIntent(goal, number), " ".join(others)) if goal else (None, "")


def corrected_number(text: str, given: str, catalogue: Catalogue, is_proven: bool = False) -> str:
    """The number that the message puts in the place of the one given, or ""."""
    numbers = [each for each in _NUMBER.findall(text[:LONGEST_READ]) if code_of(each) != code_of(given)]
    if len(numbers) != 1:
        return ""
    is_a_slip = len(numbers[0]) >= len(given) > 3 and OSA.distance(numbers[0], given) == 1
    if is_a_slip and not is_proven and "?" not in text:
        return numbers[0]
    rest = " ".join(_NUMBER.sub("", text[:LONGEST_READ]).split())
    kind, similarity = next(iter(likeness_among(STATEMENTS["number"], rest, catalogue).items()))
    return numbers[0] if any(map(str.isalpha, rest)) and kind == "correction" and similarity >= RELATED else ""


def calls_off(text: str) -> bool:
    return _says("stop", keywords.in_english(text[:LONGEST_READ]))


def adds_to_a_request(text: str) -> bool:
    return _says("add", text)


def alters_a_request(text: str) -> bool:
    return (adds_to_a_request(text) or _says("revise", text)) and not _says("asks", text)


def means_the_whole_order(text: str) -> bool:
    return _says("whole", text)


def _says(name: str, text: str) -> bool:
    return bool(_pattern(name).search(text))


def _reply_to_a_task(text: str, awaits: str, masked_code: str, goal: str, number: str) -> OrderIntent | None:
    if goal == WITHDRAW or _says("stop", text):
        return OrderIntent(STOP)
    if awaits == "proof" and (masked_code in text or (not goal and _says("resend", text))):
        return OrderIntent(GO_ON if masked_code in text else RESEND)
    is_only_a_number = goal == STATUS and not _says(STATUS, text)
    if goal and not is_only_a_number:
        return None
    if awaits in ("address", "proof") and "@" in text:
        return OrderIntent(GO_ON)
    if awaits in ("order", "proof") and not number and (bare := _pattern("bare_number").search(text)):
        # Five or seven digits are likelier a slip in the code than another order.
        return OrderIntent(GO_ON, "" if awaits == "proof" and re.fullmatch(r"\d{5}|\d{7}", text) else bare[1])
    if awaits == "confirmation" and not number:
        return OrderIntent(REVISE) if _says("revise", text) else OrderIntent(GO_ON) if _says("yes", text) else None
    return OrderIntent(GO_ON, number) if number and awaits != "address" else None


def _goal(sentence: str) -> str:
    if goal := next((goal for goal in (OWN_NOTES, DOCUMENT, WITHDRAW) if _says(goal, sentence)), ""):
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
    for found in _pattern("number").finditer(text):
        number, is_marked = found[found.lastindex or 0], _says("number_mark", found[0])
        if is_marked or not (len(number) < 3 or _says("orders_goods", text[: found.end()])):
            return number
    return ""
