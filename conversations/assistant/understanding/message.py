"""Understands a whole message, or a burst of them: each clause in turn, then one plan for all."""

from dataclasses import replace
from datetime import date

from catalog.text.words import words
from conversations.assistant.memory.buffer import ASSISTANT, CUSTOMER, STAFF, Memory, Pointers, Remembered
from conversations.assistant.plan import Chat, Clarify, Gap, Handoff, Items, Missing, Part, Plan, Quote
from conversations.assistant.protocols import Catalogue
from conversations.assistant.understanding.clause import Clause, take
from conversations.assistant.understanding.intents import given_name, read_intents, wants_a_person
from conversations.assistant.understanding.parsing import parse
from conversations.assistant.understanding.question import Question
from conversations.assistant.understanding.references import References
from conversations.assistant.understanding.routing import route

MAX_CLAUSES = 12
MAX_PARTS = 8


def understand(text: str, memory: Memory, catalogue: Catalogue, today: date) -> Plan:
    memory = _with_staff_mentions(memory, catalogue)
    name = given_name(text, catalogue)
    references = References(memory, catalogue)
    answers: list[tuple[Clause, Part]] = []
    for clause in _most_telling(parse(text, catalogue)):
        take(token for token in clause.tokens if name and token.typed.lower() in ("call", *words(name)))
        intents = read_intents(clause, catalogue)
        if wants_a_person(clause, intents):
            answers.append((clause, Handoff()))
            continue
        question = Question(clause, intents, references, today)
        only_introduces = (
            bool(name) and name in clause.typed and not (clause.is_question or clause.mentions or question.is_seeking)
        )
        parts = [Chat("introduction")] if only_introduces and not question.asks else route(question)
        answers += ((clause, part) for part in parts)
        if items := tuple(record.ref for part in parts if isinstance(part, Items) for record in part.records):
            asks = tuple(ask for part in parts if isinstance(part, Items) for ask in part.asks)
            references.memory = references.memory.including(Remembered(0, ASSISTANT, "", Pointers(items, asks=asks)))
    parts = _merged(_worth_saying(answers)) or [Chat("acknowledgement")]
    if name and isinstance(parts[0], Chat):
        parts = [Chat("introduction")]
    said = (given_name(message.text, catalogue) for message in reversed(memory.messages) if message.role == CUSTOMER)
    return Plan(text, tuple(parts[:MAX_PARTS]), tuple(references.used), name or next(filter(None, said), ""))


def _most_telling(clauses: list[Clause]) -> list[Clause]:
    """Of a very long message, the questions and the clauses that name an item."""
    ranked = sorted(clauses, key=lambda clause: bool(clause.is_question or clause.mentions))[-MAX_CLAUSES:]
    return [clause for clause in clauses if any(clause is kept for kept in ranked)]


def _with_staff_mentions(memory: Memory, catalogue: Catalogue) -> Memory:
    def with_mentions(message: Remembered) -> Remembered:
        mentions = [mention for clause in parse(message.text, catalogue) for mention in clause.mentions]
        refs = {ref.entry: ref for mention in mentions for ref in mention.refs}
        return replace(message, pointers=Pointers(items=tuple(refs.values())))

    return Memory(tuple(with_mentions(m) if m.role == STAFF else m for m in memory.messages))


def _worth_saying(answers: list[tuple[Clause, Part]]) -> list[Part]:
    """Beside a real question, small talk and asides need no reply of their own."""
    if any(isinstance(part, Handoff) for _, part in answers):
        return [
            *(part for clause, part in answers if isinstance(part, Items | Quote) and clause.is_question),
            Handoff(),
        ]
    real = [(clause, part) for clause, part in answers if not isinstance(part, Chat)]
    if not real:
        chats = [part for _, part in answers]
        return [next((chat for chat in reversed(chats) if chat != Chat("acknowledgement")), chats[-1])] if chats else []
    is_answered = any(isinstance(part, Items | Quote) for _, part in real)
    has_question = any(clause.is_question for clause, _ in real)

    def is_aside(clause: Clause, part: Part) -> bool:
        if clause.is_question or clause.mentions:
            return False
        if isinstance(part, Missing):
            return (is_answered or has_question) and part.gap not in (Gap.WITHDRAWN, Gap.PRODUCT)
        return isinstance(part, Clarify) and is_answered and not part.asks

    return [part for clause, part in real if not is_aside(clause, part)]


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
                needs_code=twin.needs_code or part.needs_code,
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
