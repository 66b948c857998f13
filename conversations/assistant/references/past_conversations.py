"""Resolves "the course I asked about last week" to an entry of an earlier conversation. Its facts are read afresh."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from catalog.records import Ref
from conversations.assistant.language import PRODUCT_NOUNS, content_roots, roots
from conversations.assistant.memory.buffer import ASSISTANT, EARLIER, BufferMessage, Memory, Referents
from conversations.assistant.plan import Clarify, Plan, Reference
from conversations.assistant.planning.message import understand
from conversations.assistant.protocols import Catalogue, read_refs

CANDIDATES = 5
_ASKED = (
    r"(?:i|we|you)(?:'d| had| was| were| did)? (?:ask|talk|chat|spok|speak|look|discuss|mention|[ei]nquir|show"
    r"|recommend|saw|view|told|want)\w*(?: (?:you|me|about|at|for|of|to))*"
)
_WHEN = (
    r"(?P<when>last (?:time|week|month|night|\w+day)|yesterday|the other (?:day|week)|(?:\w+ ){1,3}ago|on \w+day"
    r"|in (?:my|our|an?|the) (?:last|previous|earlier) (?:chat|conversation|visit)|previously|before|earlier)\b"
)
_WHAT = r"(?P<what>[\w-]+(?: [\w-]+){0,3}?)"
_LOOKING_BACK = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"\b(?:the|that|those) {_WHAT} (?:(?:that |which )?{_ASKED}|from) {_WHEN}",
        rf"\b(?:what|which)(?: {_WHAT})?? (?:(?:did|was|were) )?{_ASKED} {_WHEN}",
        rf"\b{_WHEN},? {_ASKED} (?:an?|the|some|one of your) {_WHAT}(?=[,.?!]|$| and\b)",
        rf"\b{_ASKED} (?:an?|the|some|one of your) {_WHAT} {_WHEN}",
    )
]
_DAYS_AGO = {"yesterday": (1, 1), "last night": (0, 1), "last week": (3, 14), "last month": (14, 62)}


@dataclass(frozen=True)
class PastMention:
    ref: Ref
    day: date
    was_alone: bool


def looks_back(question: str, memory: Memory) -> re.Match[str] | None:
    """The phrase that refers to an earlier conversation, if any. "Earlier" means this one if it has named items."""
    found = next(filter(None, (pattern.search(question) for pattern in _LOOKING_BACK)), None)
    return None if found and found["when"].lower() in ("before", "earlier") and memory.discussed() else found


def understand_with(
    past_mentions: Sequence[PastMention], phrase: re.Match[str], memory: Memory, catalogue: Catalogue, today: date
) -> Plan:
    """Builds the plan for such a phrase. `sightings` are the entries of earlier replies, newest first."""
    question = phrase.string
    records = read_refs(catalogue, _meant(past_mentions, phrase, catalogue, today))
    if not records:
        # "The Teak Bench I asked about last week" needs no memory at all.
        without = f"{question[: phrase.start()]}the {phrase['what'] or 'one'}{question[phrase.end() :]}"
        named = understand(without, Memory(), catalogue, today)
        return (
            replace(named, question=question)
            if any(not part.remark for part in named.item_parts) and len(named.sources) == 1
            else Plan(question, (Clarify(),))
        )
    subject = BufferMessage(EARLIER, ASSISTANT, "", Referents(items=(records[0].ref,)))
    rest = f"{question[: phrase.start()]}it{question[phrase.end() :]}"
    plan = understand(rest, memory.including(subject), catalogue, today)
    if not any(reference.seq == EARLIER for reference in plan.references):
        plan = understand("tell me about it", memory.including(subject), catalogue, today)
    if len(records) > 1:
        plan = replace(
            plan, parts=(Clarify(tuple(records), tuple(ask for part in plan.item_parts for ask in part.asks)),)
        )
    return replace(plan, question=question, references=(Reference(phrase[0], tuple(r.id for r in records), EARLIER),))


def _meant(past_mentions: Sequence[PastMention], phrase: re.Match[str], catalogue: Catalogue, today: date) -> list[Ref]:
    wanted = content_roots(phrase["what"] or "") - roots(" ".join([*PRODUCT_NOUNS, "thing"]))
    names = catalogue.lexicon.names
    described = {
        each.ref.entry: roots(" ".join([*name.words, name.category]))
        for each in past_mentions
        if (name := names.get(each.ref.entry))
    }
    fitting = [each for each in past_mentions if each.ref.entry in described and wanted <= described[each.ref.entry]]
    nearest, furthest = _DAYS_AGO.get(phrase["when"].lower(), (0, -1))
    fitting = [each for each in fitting if nearest <= (today - each.day).days <= furthest] or fitting
    fitting = [each for each in fitting if each.was_alone] or fitting
    if phrase["when"].lower() == "last time":
        fitting = [each for each in fitting if each.day == fitting[0].day]
    return list({each.ref.entry: each.ref for each in reversed(fitting)}.values())[::-1][:CANDIDATES]
