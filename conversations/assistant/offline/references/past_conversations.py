"""Resolves "the course I asked about last week" to an entry of an earlier conversation. Its facts are read afresh."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from catalog.records import Ref
from conversations.assistant.language import PRODUCT_NOUNS, content_roots, roots
from conversations.assistant.memory.buffer import (
    ASSISTANT,
    EARLIER,
    BufferMessage,
    Memory,
    PastMention,
    Reference,
    Referents,
)
from conversations.assistant.offline.plan import Clarify, Plan
from conversations.assistant.offline.planning.message import understand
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


def looks_back(question: str, memory: Memory) -> re.Match[str] | None:
    """The phrase that refers to an earlier conversation, if any."""
    for pattern in _LOOKING_BACK:
        if phrase := pattern.search(question):
            # "Earlier" means this conversation, if it has been about any item.
            means_this_one = phrase["when"].lower() in ("before", "earlier") and memory.discussed()
            return None if means_this_one else phrase
    return None


def understand_with(
    past_mentions: Sequence[PastMention], phrase: re.Match[str], memory: Memory, catalogue: Catalogue, today: date
) -> Plan:
    """Builds the plan for a question whose `phrase` refers to an earlier conversation.

    `past_mentions` are the entries of earlier replies, newest first.
    """
    question = phrase.string
    records = read_refs(catalogue, _matching_refs(past_mentions, phrase, catalogue, today))
    if not records:
        return _understand_by_name(phrase, catalogue, today)
    memory = memory.including(BufferMessage(EARLIER, ASSISTANT, "", Referents(items=(records[0].ref,))))
    plan = understand(_reworded(phrase, "it"), memory, catalogue, today)
    if not any(reference.seq == EARLIER for reference in plan.references):
        plan = understand("tell me about it", memory, catalogue, today)
    if len(records) > 1:
        asks = tuple(ask for part in plan.item_parts for ask in part.asks)
        plan = replace(plan, parts=(Clarify(tuple(records), asks),))
    reference = Reference(phrase[0], tuple(record.id for record in records), EARLIER)
    return replace(plan, question=question, references=(reference,))


def _understand_by_name(phrase: re.Match[str], catalogue: Catalogue, today: date) -> Plan:
    """Answers with no memory if the phrase names one item, as "the Teak Bench I asked about last week" does.

    Otherwise it asks which item is meant.
    """
    name = phrase["what"] or "one"
    plan = understand(_reworded(phrase, f"the {name}"), Memory(), catalogue, today)
    if any(not part.remark for part in plan.item_parts) and len(plan.sources) == 1:
        return replace(plan, question=phrase.string)
    return Plan(phrase.string, (Clarify(),))


def _reworded(phrase: re.Match[str], replacement: str) -> str:
    """The question with the replacement in place of the phrase."""
    question = phrase.string
    return f"{question[: phrase.start()]}{replacement}{question[phrase.end() :]}"


def _matching_refs(
    past_mentions: Sequence[PastMention], phrase: re.Match[str], catalogue: Catalogue, today: date
) -> list[Ref]:
    """The items that fit the phrase's description. Prefers those of the time it names, then those shown alone."""
    description = content_roots(phrase["what"] or "") - roots(" ".join([*PRODUCT_NOUNS, "thing"]))
    names = catalogue.lexicon.names
    mentions = []
    for mention in past_mentions:
        name = names.get(mention.ref.entry)
        if name and description <= roots(" ".join([*name.words, name.category])):
            mentions.append(mention)

    when = phrase["when"].lower()
    if when in _DAYS_AGO:
        nearest, furthest = _DAYS_AGO[when]
        mentions = [mention for mention in mentions if nearest <= (today - mention.day).days <= furthest] or mentions
    mentions = [mention for mention in mentions if mention.was_alone] or mentions
    if when == "last time":
        mentions = [mention for mention in mentions if mention.day == mentions[0].day]
    # Each item once, in the place of its oldest mention and with the variants of its newest.
    oldest_first = {mention.ref.entry: mention.ref for mention in reversed(mentions)}
    return list(reversed(oldest_first.values()))[:CANDIDATES]
