"""Loads what a turn needs: its messages, the buffer, the plan and the evidence."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import partial

from django.utils import translation

from catalog.records import Record
from catalog.search.engine import search_engine
from conversations.assistant.memory.buffer import Memory
from conversations.assistant.model.outcome import needs_the_model
from conversations.assistant.model.prompt import Voice
from conversations.assistant.model.writer import Situation, Writer
from conversations.assistant.offline.plan import Chat, OrderIntent, Plan
from conversations.assistant.offline.plan_entries import gather_evidence
from conversations.assistant.offline.references.page_context import with_page_context
from conversations.chat import transcript
from conversations.chat.language import speaking
from conversations.customers import notes
from conversations.llm.endpoint import Endpoint
from conversations.models import Conversation, Message, Turn
from conversations.orders import shop_orders
from conversations.turns.understand import plan_for
from desk.languages import ENGLISH
from desk.models import DeskSettings

PLAN_FOR_FILES_ALONE = Plan("", (Chat("acknowledgement"),))


@dataclass
class Stopwatch:
    milliseconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        taken = 1000 * (time.perf_counter() - start)
        self.milliseconds[name] = round(self.milliseconds.get(name, 0) + taken, 1)


@dataclass
class TurnContext:
    """All that a turn knows, from loading to delivery."""

    turn: Turn
    messages: Sequence[Message]  # The customer's, which the reply answers.
    desk: DeskSettings
    today: date
    memory: Memory  # The buffer.
    memory_with_page: Memory  # The buffer, then the product on the customer's screen.
    plan: Plan
    plan_entries: list[Record]  # What the quoter may quote.
    endpoint: Endpoint | None
    writer: Writer | None  # None if no model is to be called.
    stopwatch: Stopwatch
    was_outdated: bool = False  # An entry changed before delivery, so the model's draft is not used.
    refreshed_orders: frozenset[str] = frozenset()  # See `conversations.orders.refreshing`.

    @property
    def first_seq(self) -> int:
        return self.messages[0].seq

    @property
    def last_seq(self) -> int:
        return self.messages[-1].seq

    @property
    def file_count(self) -> int:
        return _file_count(self.messages)

    @property
    def order_intent(self) -> OrderIntent | None:
        """What the customer wants done about an order, as the model or else code understood it."""
        if self.writer and isinstance(self.writer.action, OrderIntent):
            return self.writer.action
        return self.plan.order_intent

    @property
    def evidence(self) -> list[Record]:
        """Every entry that the reply may rest on."""
        records = {record.id: record for record in self.plan_entries}
        if self.writer and not self.was_outdated:
            records |= self.writer.evidence.records
        return list(records.values())


def load(turn_id: int, endpoint: Endpoint | None) -> TurnContext | None:
    """The context of a stored turn. None if the turn is no longer pending."""
    stopwatch = Stopwatch()
    with stopwatch.timing("recall"):
        pending = Turn.objects.filter(pk=turn_id, state=Turn.State.PENDING)
        turn = pending.select_related("conversation").first()
        messages = list(turn.messages.all()) if turn else []
        if not (turn and messages):
            return None
        if turn.deferred_at:
            pending.update(deferred_at=None)
        desk = DeskSettings.load()
        memory = transcript.recall(turn.conversation, messages[0].seq, desk.memory_budget)
    return build(turn, messages, memory, desk, endpoint, stopwatch)


def build(
    turn: Turn,
    messages: Sequence[Message],
    memory: Memory,
    desk: DeskSettings,
    endpoint: Endpoint | None,
    stopwatch: Stopwatch | None = None,
) -> TurnContext:
    """Understands the messages and reads the evidence. It writes nothing, so the turn need not be a stored one."""
    stopwatch = stopwatch or Stopwatch()
    conversation = turn.conversation
    today = desk.today()
    question = "\n".join(message.text for message in messages if message.text)
    viewing = messages[-1].viewing

    with stopwatch.timing("understand"), speaking(conversation, desk):
        catalogue = search_engine().open(desk.wall_clock())
        memory_with_page = with_page_context(memory, question, viewing, catalogue.known_as(viewing))
        plan = PLAN_FOR_FILES_ALONE
        if question:
            plan = plan_for(question, conversation, memory_with_page, catalogue, desk, today)

    with stopwatch.timing("retrieve"), translation.override(ENGLISH):
        plan_entries = gather_evidence(plan, memory, catalogue)
        voice = voice_of(desk)
        writer = None
        if endpoint and question and needs_the_model(plan, voice):
            situation = Situation(
                has_orders=shop_orders.desk_has_orders(),
                keeps_notes=desk.keeps_notes,
                is_waiting=conversation.state == Conversation.State.WAITING,
                interests=partial(notes.interests_of, conversation.owner),
                files=_file_count(messages),
            )
            writer = Writer(plan, memory_with_page, catalogue, voice, today, situation)

    return TurnContext(
        turn=turn,
        messages=messages,
        desk=desk,
        today=today,
        memory=memory,
        memory_with_page=memory_with_page,
        plan=plan,
        plan_entries=plan_entries,
        endpoint=endpoint,
        writer=writer,
        stopwatch=stopwatch,
    )


def voice_of(desk: DeskSettings) -> Voice:
    quotes_policies = desk.policy_wording == DeskSettings.PolicyWording.QUOTED
    return Voice(desk.name, desk.tone, desk.extra_instructions, desk.time_zone, quotes_policies)


def _file_count(messages: Sequence[Message]) -> int:
    return sum(message.file_count or 0 for message in messages)
