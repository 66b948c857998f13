"""Plans the reply to a whole message, or to a burst of them: each question in turn, then one plan for all."""

from dataclasses import replace
from datetime import date

from catalog.text.words import words
from conversations.assistant.evidence.names import named_in
from conversations.assistant.memory.buffer import ASSISTANT, CUSTOMER, BufferMessage, Memory, Reference, Referents
from conversations.assistant.offline.forgetting import name_in_the_buffer
from conversations.assistant.offline.given_name import given_name
from conversations.assistant.offline.plan import (
    Chat,
    Clarify,
    Gap,
    Handoff,
    Items,
    Missing,
    OverBudget,
    Part,
    Plan,
    Quote,
)
from conversations.assistant.offline.planning import browsing
from conversations.assistant.offline.planning.answer import answer
from conversations.assistant.offline.planning.inquiry import CERTAIN, Candidate, Inquiry
from conversations.assistant.offline.references.questions import Question, read_question, split_questions
from conversations.assistant.protocols import Catalogue, read_refs

MAX_CHARACTERS = 6000
MAX_QUESTIONS = 12
MAX_NAMES = 12  # In one question.
QUOTED_START = 60


def understand(text: str, memory: Memory, catalogue: Catalogue, today: date) -> Plan:
    message = text[:MAX_CHARACTERS]
    memory = memory.with_staff_mentions(lambda text: named_in(text, catalogue.lexicon))
    if plan := _for_a_button(message, memory, catalogue):
        return plan
    name = given_name(message, catalogue)
    typed = split_questions(message)
    left_out = [*typed[MAX_QUESTIONS:], text[MAX_CHARACTERS:].strip()]
    parts: list[Part] = []
    references = []
    for each in typed[:MAX_QUESTIONS]:
        question = read_question(each, catalogue)
        if surplus := question.tagged("name")[MAX_NAMES:]:
            left_out.insert(0, each[surplus[0].start :])
            question.tokens = question.tokens[: question.tokens.index(surplus[0])]
        if not question.tokens:
            continue
        introduces = _tag_customer_name(question, name)
        inquiry = Inquiry(question, memory, catalogue, today)
        if introduces and not (question.topic or question.is_asked or inquiry.is_picked):
            candidate = Candidate(CERTAIN, [Chat("introduction")])
        else:
            candidate = answer(inquiry)
        parts += [*candidate.parts, *_over_budget(candidate, inquiry)]
        if reference := _reference(candidate, inquiry):
            references.append(reference)
        memory = _with_items_shown(memory.including(BufferMessage(0, CUSTOMER, each)), candidate)

    parts = _merged(_worth_saying(parts)) or [Chat("acknowledgement")]
    if name and isinstance(parts[0], Chat):
        parts = [Chat("introduction")]
    if left_out[0]:
        parts.append(Missing(Gap.LEFT_OUT, left_out=" ".join(left_out[0][:QUOTED_START].split())))
    name = name or name_in_the_buffer(memory, catalogue)
    return Plan(message, tuple(parts), tuple(references), name)


def _for_a_button(message: str, memory: Memory, catalogue: Catalogue) -> Plan | None:
    """The entry whose button in the last reply sends this message, whatever its title may seem to ask for."""
    if not memory.messages:
        return None
    reply = memory.messages[-1]
    record = browsing.pressed(message, read_refs(catalogue, reply.listed))
    if record is None:
        return None
    return Plan(message, (browsing.opened(record, reply),), is_a_choice=True)


def _tag_customer_name(question: Question, name: str) -> bool:
    """Tags the customer's own name, so that it is not searched for. Returns whether the question has it."""
    introduction = ("call", *words(name)) if name else ()
    for token in question.tokens:
        if set(words(question.typed[token.start : token.end])) <= set(introduction):
            token.tag = "own name"
    return bool(question.tagged("own name"))


def _over_budget(candidate: Candidate, inquiry: Inquiry) -> list[Part]:
    """Names the answer's items that are over the budget. A follow-up about the same items does not say it again."""
    plan = candidate.plan
    priced = [record for record in (*plan.sources, *plan.suggestions) if record.prices]
    budget = inquiry.budget if priced else None  # To find it, the earlier messages are read again.
    searches = [part.search for part in plan.item_parts if part.search]
    found_none = any(isinstance(part, Missing) and part.gap is Gap.NO_MATCH for part in plan.parts)
    if budget is None or found_none or any(search.is_over_budget for search in searches):
        return []
    last = inquiry.memory.latest_answer()
    is_a_follow_up = budget.origin and not (searches or inquiry.question.tagged("budget"))
    known = [ref.entry for ref in last.shown] if last and is_a_follow_up else []
    over = tuple(record for record in priced if record.id not in known and budget.is_exceeded_by(record))
    return [OverBudget(over, budget.typed)] if over else []


def _reference(candidate: Candidate, inquiry: Inquiry) -> Reference | None:
    """The entries that the question was taken to mean, if an earlier message was needed to tell."""
    if not (candidate.origin and candidate.origin.seq):
        return None
    plan = candidate.plan
    items = [record for part in plan.item_parts for record in part.records]
    records = items or plan.sources or inquiry.subject.records
    if not records:
        return None
    return Reference(inquiry.question.typed, tuple(record.id for record in records), candidate.origin.seq)


def _with_items_shown(memory: Memory, candidate: Candidate) -> Memory:
    """Adds an answer's items to the memory, so that the message's next question can refer to them."""
    item_parts = [part for part in candidate.parts if isinstance(part, Items)]
    refs = tuple(record.ref for part in item_parts for record in part.records)
    if not refs:
        return memory
    asks = tuple(ask for part in item_parts for ask in part.asks)
    return memory.including(BufferMessage(0, ASSISTANT, "", Referents(refs, asks=asks)))


def _worth_saying(parts: list[Part]) -> list[Part]:
    """Drops small talk beside a real question. A hand-over keeps only items and quotes."""
    handoffs = [part for part in parts if isinstance(part, Handoff)]
    if handoffs:
        answers = [part for part in parts if isinstance(part, Items | Quote)]
        return [*answers, handoffs[0]]
    return [part for part in parts if not isinstance(part, Chat)] or parts[-1:]


def _merged(parts: list[Part]) -> list[Part]:
    """Gives two questions about the same items one answer, and drops parts that repeat an earlier one."""
    merged: list[Part] = []
    for part in parts:
        last = merged[-1] if merged else None
        if isinstance(part, Items) and isinstance(last, Clarify) and last.asks:
            # The name came after the question.
            merged[-1] = replace(part, asks=tuple(dict.fromkeys(last.asks + part.asks)))
        elif isinstance(part, Items) and (twin := _with_same_items(merged, part)):
            merged[merged.index(twin)] = _combined(twin, part)
        elif not any(_repeats(earlier, part) for earlier in merged):
            merged.append(part)
    return merged


def _with_same_items(earlier_parts: list[Part], part: Items) -> Items | None:
    """The first of the earlier parts that shows the same items as this one."""
    refs = [record.ref for record in part.records]
    for earlier in earlier_parts:
        if isinstance(earlier, Items) and [record.ref for record in earlier.records] == refs:
            return earlier
    return None


def _combined(earlier: Items, later: Items) -> Items:
    excerpts = [excerpt for excerpt in (earlier.excerpt, later.excerpt) if excerpt]
    return replace(
        later,
        asks=tuple(dict.fromkeys(earlier.asks + later.asks)),
        excerpt=" ".join(dict.fromkeys(excerpts)),
        compare=earlier.compare or later.compare,
        search=later.search or earlier.search,
    )


def _repeats(earlier: Part, part: Part) -> bool:
    if isinstance(earlier, Quote) and isinstance(part, Quote):
        return earlier.excerpt == part.excerpt
    if isinstance(earlier, Missing) and isinstance(part, Missing):
        return (earlier.gap, earlier.item) == (part.gap, part.item)
    return earlier == part or (isinstance(earlier, Clarify) and isinstance(part, Clarify))
