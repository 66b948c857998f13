"""Recognises a request to do something, as against a question about the policy on it. It knows nothing of any order."""

import re

from catalog.words import sentences
from conversations.assistant.plan import Errand

STATUS, REFUND, CANCEL, DOCUMENT, OWN_NOTES = "status", "refund", "cancel", "document", "notes"
# What the customer may say to a task that is under way.
GO_ON, STOP, RESEND = "go on", "stop", "resend"
ABOUT_ORDERS = (STATUS, REFUND, CANCEL)

_NUMBER = r"((?=[\w/-]{0,30}\d)[a-z0-9][\w/-]{0,38}[a-z0-9])\b"
_NAMED_NUMBER = re.compile(
    r"\b(?:order|booking|purchase|invoice"
    rf"|ref(?:erence)?)(?:\s(?:number|num|no|nr|id|ref(?:erence)?)\b\.?)?(?: is| was)?[\s:#]{{1,4}}{_NUMBER}"
    r"|(?<![\w&])#(\d{3,20})\b",
    re.I,
)
_ORDER_AS_A_VERB = re.compile(r"\b(?:to|i|we|can|pre|bulk|please|minimum)[ -]$", re.I)
_THING = r"(?:order|purchase|booking|parcel|package|delivery|shipment|enroll?ment)s?"
_MINE = rf"\b(?:my|our) (?:\w+ )?{_THING}\b"
_WISH = (
    r"\b(?:i|we)(?:'d| would)? (?:\w+ )?(?:want|need|like|wish|demand|request|expect)"
    r"|\b(?:please|give me|help me|can you|could you|requesting)\b"
)
_ONLY_ASKS = re.compile(
    r"\b(?:polic(?:y|ies)|what if|if (?:i|we|it|my)|how (?:do|can|would|long|much|many)|fees?|know|explain"
    r"|tell me about)\b"
)
_DECLINES = re.compile(r"\b(?:don'?t|do not|not|never|no longer) (?:\w+ ){0,3}(?:refund|cancel|return)")
_PROGRESS = re.compile(
    r"\b(?:where(?:'s| is)|status of|news|update on|happen\w+|when will|still waiting|has"
    r"|did)\b.*\bmy (?:refund|cancellation|money)\b"
)
_STATUS = re.compile(
    rf"\b(?:where(?:'?s| is| are)?|status|track\w*|when|has|have|check\w*|update|news|happened|eta)\b.*{_MINE}"
    rf"|{_MINE}.*\b(?:late|delayed|missing|lost|status|shipped|dispatched"
    r"|(?:\w*n'?t|not|never) (?:\w+ )?(?:arrived?|come|here))"
    rf"|\border status\b|\btrack (?:an? |the )?{_THING}|\bmy tracking\b|n'?t received {_MINE}"
)
_DOCUMENT = re.compile(
    r"\b(?:send|e-?mail|mail)(?: me| us)? (?:all )?(?:of )?(?:this|that"
    r"|these)(?: (?:details|info\w*|prices|chat|conversation))?"
    r"(?: to me| to \S+@\S+| to my e-?mail| by e-?mail| over| as an? (?:\w+ )?(?:doc\w*|file)"
    r"| in writing)*(?:,? please)?\W*$"
    r"|\b(?:send|e-?mail|mail|download|get|have|like|want)\b.{0,20}\b(?:summary|recap|transcript|copy)(?:\W*$"
    r"| of (?:this|our|the (?:chat|conv)|what)| by| to| please)"
    r"|\b(?:this|that|it) (?:as|in) an? (?:word )?(?:doc|docx|document|word file)\b"
    r"|\bdownload (?:this|our) (?:chat|conversation)"
)
_OWN_NOTES = re.compile(
    r"\b(?:know|remember|stored?|saved|noted|forget)\b.{0,20}\babout me\b|\bforget me\b"
    r"|\b(?:show|see|erase|delete) (?:me )?my notes\b"
)
_STOP = re.compile(
    r"\W*(?:no|nope|stop|never ?mind|forget (?:it|that)|cancel(?: (?:that|this|the request))?|leave it"
    r"|keep (?:it|my order)|i(?:'ve| have)? changed my mind)(?:,? thanks?(?: you)?)?\W*"
)
_RESEND = re.compile(
    r"\b(?:resend|re-send|(?:new|another|no) (?:code|e-?mail)|send (?:it|the code) again"
    r"|n'?t (?:get|got|receive\w*|arrive\w*))\b"
)
NARROWS = re.compile(r"\W*(?:no\W+)?(?:only|just)\b[^?]*$")
_YES = re.compile(r"\W*(?:yes|yeah|yep|ok|okay|sure|confirm\w*|go ahead|do it|please do|proceed)\b[^?]{0,30}")


def read_errand(text: str, awaits: str, masked_code: str) -> tuple[Errand | None, str]:
    """The errand, and any other questions in the message. `awaits` is the step of the task under way."""
    said = text.lower().replace("’", "'")
    asking = {sentence: _goal(sentence) for sentence in sentences(text[:1000])}
    number, goals = _number_in(text), [goal for goal in asking.values() if goal]
    goal = next((goal for goal in (CANCEL, REFUND, DOCUMENT, OWN_NOTES, STATUS) if goal in goals), "")
    if number and goal in ("", STATUS):  # "It is order 1042. Refund it."
        goal = _goal(" ".join(asking)) or goal
    if awaits and (step := _reply_to_a_task(said, awaits, masked_code, goal, number)):
        bare = re.search(rf"(?<![\w@.]){_NUMBER}", text, re.I) if awaits == "order" else None
        return Errand(step, number or (bare[1] if bare else "")), ""
    others = [
        sentence
        for sentence, own in asking.items()
        if not own and sentence.endswith("?") and not re.search(r"\b(?:help|it)\b", sentence)
    ]
    return (Errand(goal, number), " ".join(others)) if goal else (None, "")


def _reply_to_a_task(said: str, awaits: str, masked_code: str, goal: str, number: str) -> str:
    if _STOP.fullmatch(said):
        return STOP
    if awaits == "proof" and masked_code not in said and _RESEND.search(said):
        return RESEND
    is_new_request = goal in (REFUND, CANCEL, DOCUMENT, OWN_NOTES) or (goal and _STATUS.search(said))
    answers = {
        "order": len(said.split()) <= 6 and "?" not in said and re.search(r"(?<![$£€₹\d,.])\d\d", said),
        "address": "@" in said,
        "proof": masked_code in said or re.fullmatch(r"[\d -]{3,12}", said),
        "confirmation": _YES.fullmatch(said) or NARROWS.match(said),
    }
    return GO_ON if (answers[awaits] or number) and not is_new_request else ""


def _goal(sentence: str) -> str:
    said = sentence.lower().replace("’", "'")
    if _OWN_NOTES.search(said):
        return OWN_NOTES
    if _DOCUMENT.search(said):
        return DOCUMENT
    has_number = bool(_number_in(sentence))
    if _PROGRESS.search(said) or _DECLINES.search(said):
        return STATUS if has_number or _PROGRESS.search(said) else ""
    if _ONLY_ASKS.search(said) and not has_number:
        return STATUS if _STATUS.search(said) and not re.search(r"\b(?:if|refund|cancel\w*|return)\b", said) else ""
    is_of_an_order = has_number or bool(re.search(_MINE, said))
    if re.search(r"\bcancel\b", said) and (
        is_of_an_order or re.search(rf"\bcancel (?:an|the|this|that) {_THING}", said)
    ):
        return CANCEL
    wants_money = re.search(r"\b(?:refund(?:ed)?|reimburse\w*|money back|return|send (?:\w+ ){0,2}back)\b", said)
    if wants_money and (is_of_an_order or re.search(rf"{_WISH}|^\W*refund (?:me|my|it|the)\b", said)):
        return REFUND
    return STATUS if has_number or _STATUS.search(said) else ""


def _number_in(text: str) -> str:
    """ "I want to order 20 chairs" names none."""
    for found in _NAMED_NUMBER.finditer(text):
        number, is_marked = found[1] or found[2], bool(re.search(r"#|\b(?:number|no|id)\b", found[0], re.I))
        is_a_count = (
            len(number) < 3
            or _ORDER_AS_A_VERB.search(text[: found.start()])
            or re.match(r"\d+(?:st|nd|rd|th)$", number)
        )
        if is_marked or not is_a_count:
            return number
    return ""
