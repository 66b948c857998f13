"""Plans the reply to a whole message, or to a burst of them: each question in turn, then one plan for all."""

from dataclasses import replace
from datetime import date

from conversations.assistant.memory.buffer import ASSISTANT, STAFF, BufferMessage, Memory, Referents
from conversations.assistant.memory.forgetting import name_in_the_buffer
from conversations.assistant.memory.given_name import given_name
from conversations.assistant.plan import Chat, Clarify, Gap, Handoff, Items, Missing, Part, Plan, Quote, Reference
from conversations.assistant.planning.answer import answer
from conversations.assistant.planning.inquiry import EXACT, Candidate, Inquiry
from conversations.assistant.protocols import Catalogue
from conversations.assistant.references.questions import ParsedMessage, named_in, read_questions
from conversations.assistant.references.tokens import tag

MAX_CHARACTERS = 6000
MAX_QUESTIONS = 12
STAFF_MESSAGES_READ = 6
QUOTED_START = 60


def understand(text: str, memory: Memory, catalogue: Catalogue, today: date) -> Plan:
    memory, name = with_staff_mentions(memory, catalogue), given_name(text[:MAX_CHARACTERS], catalogue)
    questions = list(
        {question.typed: question for question in read_questions(text[:MAX_CHARACTERS], catalogue)}.values()
    )
    # Of too many, the questions go before the statements.
    kept = sorted(questions, key=lambda question: not question.is_asked)[:MAX_QUESTIONS]
    parts: list[Part] = []
    is_exact = bool(kept)
    references, left_out = (
        [],
        [
            question.typed
            for question in questions
            if question not in kept and (question.is_asked or question.tagged("name"))
        ],
    )
    for question in (question for question in questions if question in kept):
        inquiry = Inquiry(_without_name(question, name), memory, catalogue, today)
        introduces = any(token.tag == "own" for token in question.tokens) and not (
            question.topic or question.is_asked or inquiry.cues
        )
        found = Candidate(1, [Chat("introduction")]) if introduces else answer(inquiry)
        parts += found.parts
        is_exact &= _is_exact(found, inquiry)
        left_out += (
            record.title if record.was_published else "…"
            for record in catalogue.read(ref.entry for ref in inquiry.left_out[:1])
        )
        shown = [record for part in found.parts if isinstance(part, Items) for record in part.records]
        if (
            found.origin
            and found.origin.seq
            and (meant := shown or Plan("", tuple(found.parts)).sources or inquiry.records)
        ):
            references.append(Reference(question.typed, tuple(record.id for record in meant), found.origin.seq))
        if shown:
            asks = tuple(ask for part in found.parts if isinstance(part, Items) for ask in part.asks)
            memory = memory.including(
                BufferMessage(0, ASSISTANT, "", Referents(tuple(r.ref for r in shown), asks=asks))
            )
    parts = _merged(_worth_saying(parts)) or [Chat("acknowledgement")]
    if name and isinstance(parts[0], Chat):
        parts = [Chat("introduction")]
    if start := next(iter(left_out), "") or text[MAX_CHARACTERS:].strip():
        parts.append(Missing(Gap.LEFT_OUT, left_out=" ".join(start[:QUOTED_START].split())))
    name = name or name_in_the_buffer(memory, catalogue)
    return Plan(text[:MAX_CHARACTERS], tuple(parts), tuple(references), name, is_exact=is_exact and not start)


def _is_exact(found: Candidate, inquiry: Inquiry) -> bool:
    return found.score >= EXACT and all(
        isinstance(part, Items) and (part.search is not None or not inquiry.rest) for part in found.parts
    )


def _without_name(question: ParsedMessage, name: str) -> ParsedMessage:
    """The customer's own name is nothing to search for."""
    tag([token for token in question.tokens if name and token.typed.lower() in ("call", *name.lower().split())], "own")
    return question


def with_staff_mentions(memory: Memory, catalogue: Catalogue) -> Memory:
    latest = [message for message in memory.messages if message.role == STAFF][-STAFF_MESSAGES_READ:]
    named = {m.seq: replace(m, pointers=Referents(items=tuple(named_in(m.text, catalogue)))) for m in latest}
    return Memory(tuple(named.get(message.seq, message) for message in memory.messages))


def _worth_saying(parts: list[Part]) -> list[Part]:
    """Beside a real question, small talk needs no reply of its own."""
    if handoff := next((part for part in parts if isinstance(part, Handoff)), None):
        return [*(part for part in parts if isinstance(part, Items | Quote)), handoff]
    sure_first = sorted(parts, key=lambda part: isinstance(part, Quote) and part.is_weak)
    return [part for part in sure_first if not isinstance(part, Chat)] or parts[-1:]


def _merged(parts: list[Part]) -> list[Part]:
    """Two questions about the same items get one answer."""
    merged: list[Part] = []
    for part in parts:
        last = merged[-1] if merged else None
        if isinstance(part, Items) and isinstance(last, Clarify) and last.asks:
            merged[-1] = replace(
                part, asks=tuple(dict.fromkeys(last.asks + part.asks))
            )  # The name came after the question.
        elif isinstance(part, Items) and (twin := next((p for p in merged if _same_items(p, part)), None)):
            assert isinstance(twin, Items)
            merged[merged.index(twin)] = replace(
                part,
                asks=tuple(dict.fromkeys(twin.asks + part.asks)),
                remark=part.remark or twin.remark,
                excerpt=" ".join(dict.fromkeys(filter(None, [twin.excerpt, part.excerpt]))),
                compare=twin.compare or part.compare,
                search=part.search or twin.search,
                matches=part.matches or twin.matches,
            )
        elif not any(_repeats(earlier, part) for earlier in merged):
            merged.append(part)
    return merged


def _same_items(earlier: Part, part: Items) -> bool:
    return isinstance(earlier, Items) and [r.ref for r in earlier.records] == [r.ref for r in part.records]


def _repeats(earlier: Part, part: Part) -> bool:
    if isinstance(earlier, Quote) and isinstance(part, Quote):
        return earlier.excerpt == part.excerpt
    if isinstance(earlier, Missing) and isinstance(part, Missing):
        return (earlier.gap, earlier.item) == (part.gap, part.item)
    return isinstance(earlier, Clarify) and isinstance(part, Clarify)
