"""Plans the reply to a whole message, or to a burst of them: each question in turn, then one plan for all."""

from dataclasses import replace
from datetime import date

from conversations.assistant.memory.buffer import ASSISTANT, BufferMessage, Memory, Reference, Referents
from conversations.assistant.offline.forgetting import name_in_the_buffer
from conversations.assistant.offline.given_name import given_name
from conversations.assistant.offline.plan import Chat, Clarify, Gap, Handoff, Items, Missing, Part, Plan, Quote
from conversations.assistant.offline.planning.answer import answer
from conversations.assistant.offline.planning.inquiry import Candidate, Inquiry
from conversations.assistant.offline.references.questions import ParsedMessage, named_in, read_questions
from conversations.assistant.offline.references.tokens import tag
from conversations.assistant.protocols import Catalogue

MAX_CHARACTERS = 6000
MAX_QUESTIONS = 12
QUOTED_START = 60


def understand(text: str, memory: Memory, catalogue: Catalogue, today: date) -> Plan:
    message = text[:MAX_CHARACTERS]
    memory = memory.with_staff_mentions(lambda text: named_in(text, catalogue))
    name = given_name(message, catalogue)
    questions, left_out = _questions_to_answer(message, catalogue)
    parts: list[Part] = []
    references = []
    for question in questions:
        _tag_customer_name(question, name)
        inquiry = Inquiry(question, memory, catalogue, today)
        candidate = Candidate(1, [Chat("introduction")]) if _only_introduces(inquiry) else answer(inquiry)
        parts += candidate.parts
        for record in catalogue.read(ref.entry for ref in inquiry.left_out[:1]):
            left_out.append(record.title if record.was_published else "…")
        if reference := _reference(candidate, inquiry):
            references.append(reference)
        memory = _with_items_shown(memory, candidate)

    parts = _merged(_worth_saying(parts)) or [Chat("acknowledgement")]
    if name and isinstance(parts[0], Chat):
        parts = [Chat("introduction")]
    first_left_out = left_out[0] if left_out else ""
    unanswered_text = first_left_out or text[MAX_CHARACTERS:].strip()
    if unanswered_text:
        parts.append(Missing(Gap.LEFT_OUT, left_out=" ".join(unanswered_text[:QUOTED_START].split())))
    name = name or name_in_the_buffer(memory, catalogue)
    return Plan(message, tuple(parts), tuple(references), name)


def _questions_to_answer(message: str, catalogue: Catalogue) -> tuple[list[ParsedMessage], list[str]]:
    """The message's distinct questions up to the limit, and the text of any others that deserve an answer."""
    by_text = {question.typed: question for question in read_questions(message, catalogue)}
    # Of too many, the questions go before the statements.
    within_limit = sorted(by_text.values(), key=lambda question: not question.is_asked)[:MAX_QUESTIONS]
    questions = []
    left_out = []
    for question in by_text.values():
        if question in within_limit:
            questions.append(question)
        elif question.is_asked or question.tagged("name"):
            left_out.append(question.typed)
    return questions, left_out


def _tag_customer_name(question: ParsedMessage, name: str) -> None:
    """Tags the customer's own name, so that it is not searched for."""
    if name:
        introduction = ("call", *name.lower().split())
        tag([token for token in question.tokens if token.typed.lower() in introduction], "own")


def _only_introduces(inquiry: Inquiry) -> bool:
    """Whether the customer gives their name and asks nothing."""
    question = inquiry.question
    has_name = any(token.tag == "own" for token in question.tokens)
    return has_name and not (question.topic or question.is_asked or inquiry.cues)


def _reference(candidate: Candidate, inquiry: Inquiry) -> Reference | None:
    """The entries that the question was taken to mean, if an earlier message was needed to tell."""
    if not (candidate.origin and candidate.origin.seq):
        return None
    plan = Plan("", tuple(candidate.parts))
    items = [record for part in plan.item_parts for record in part.records]
    records = items or plan.sources or inquiry.records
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
    """Drops small talk beside a real question, and puts weak quotes last. A handoff keeps only items and quotes."""
    handoffs = [part for part in parts if isinstance(part, Handoff)]
    if handoffs:
        answers = [part for part in parts if isinstance(part, Items | Quote)]
        return [*answers, handoffs[0]]
    sure_first = sorted(parts, key=lambda part: isinstance(part, Quote) and part.is_weak)
    return [part for part in sure_first if not isinstance(part, Chat)] or parts[-1:]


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
        remark=later.remark or earlier.remark,
        excerpt=" ".join(dict.fromkeys(excerpts)),
        compare=earlier.compare or later.compare,
        search=later.search or earlier.search,
        matches=later.matches or earlier.matches,
    )


def _repeats(earlier: Part, part: Part) -> bool:
    if isinstance(earlier, Quote) and isinstance(part, Quote):
        return earlier.excerpt == part.excerpt
    if isinstance(earlier, Missing) and isinstance(part, Missing):
        return (earlier.gap, earlier.item) == (part.gap, part.item)
    return isinstance(earlier, Clarify) and isinstance(part, Clarify)
