"""Saved conversations with their expected entries, replayed in memory as regression checks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from catalog.search.engine import SearchEngine, search_engine
from conversations.assistant.memory.buffer import ASSISTANT, CUSTOMER, BufferMessage, Memory
from conversations.assistant.plan import Outcome
from conversations.assistant.planning.message import understand
from conversations.assistant.references.page_context import with_page_context
from conversations.assistant.reply import Reply, quoted_reply
from conversations.models import Conversation, Message, Scenario, ScenarioTurn, Turn
from desk.models import DeskSettings


@dataclass(frozen=True)
class Result:
    turn: ScenarioTurn
    reply: Reply

    @property
    def expected(self) -> tuple[str, list[str]]:
        return self.turn.outcome, sorted(key.strip() for key in self.turn.entries.splitlines() if key.strip())

    @property
    def got(self) -> tuple[str, list[str]]:
        return self.reply.outcome.value, sorted(record.source_key for record in self.reply.sources)

    @property
    def is_right(self) -> bool:
        return (self.got == self.expected) != self.turn.is_wrong

    def __str__(self) -> str:
        expected, got = (f"{outcome} {', '.join(keys)}".strip() for outcome, keys in (self.expected, self.got))
        expected = f"anything but {expected}" if self.turn.is_wrong else expected
        return f"{self.turn.scenario.name}: “{self.turn.message}”\n  expected {expected}\n  got      {got}"


@transaction.atomic
def save_as_scenario(conversation: Conversation) -> Scenario:
    steps = []
    for turn in conversation.turns.filter(state=Turn.State.DONE).order_by("id").prefetch_related("messages"):
        *asked, reply = turn.messages.all()
        message = "\n".join(m.text for m in asked if m.text)
        if message:  # Else only files were sent.
            steps.append(_expecting(reply.outcome, reply.sources, message=message, viewing=asked[-1].viewing))
    opening = conversation.messages.filter(role=Message.Role.CUSTOMER).exclude(text="").first()
    scenario = Scenario.objects.create(
        name=opening.text[:80] if opening else str(conversation), owner=conversation.owner
    )
    scenario.turns.add(*steps, bulk=False)
    return scenario


def save_reply(
    messages: Sequence[str], reply: dict[str, Any], viewing: str = "", owner: str = "", is_wrong: bool = False
) -> Scenario:
    """Expects this reply to the last message, or any other if it is wrong. One that a replay cannot give is skipped."""
    scenario = save_expected(
        messages, _expecting(reply["outcome"], reply["sources"], is_wrong=is_wrong), viewing, owner
    )
    for result in replay(scenario, search_engine(), DeskSettings.load()):
        scenario.turns.filter(pk=result.turn.pk).update(is_skipped=result.got != result.expected)
    return scenario


@transaction.atomic
def save_expected(messages: Sequence[str], last: ScenarioTurn, viewing: str = "", owner: str = "") -> Scenario:
    """Replaces the scenario that was saved so for the same messages, unless someone has edited it."""
    forget_expected(messages, owner)
    scenario = Scenario.objects.create(name=messages[-1][:80], owner=owner, origin=Scenario.origin_of(messages, owner))
    last.message, last.viewing = messages[-1], viewing
    scenario.turns.add(*(ScenarioTurn(message=text) for text in messages[:-1]), last, bulk=False)
    return scenario


def _expecting(outcome: str, cards: list[dict[str, Any]], **fields: Any) -> ScenarioTurn:
    scored = "" if outcome == Outcome.ACTION else outcome  # A replay has no orders.
    return ScenarioTurn(outcome=scored, entries="\n".join(card["key"] for card in cards), **fields)


def forget_expected(messages: Sequence[str], owner: str = "") -> None:
    Scenario.objects.filter(origin=Scenario.origin_of(messages, owner)).delete()


def replay(scenario: Scenario, engine: SearchEngine, desk: DeskSettings) -> Iterator[Result]:
    """Replays the scenario and returns its scored turns. Nothing is stored, and no model is called."""
    history = Memory()
    for turn in scenario.turns.all():
        catalogue, memory = engine.open(desk.wall_clock()), history.last(desk.memory_budget)
        memory = with_page_context(memory, turn.message, turn.viewing, catalogue.known_as(turn.viewing))
        plan = understand(turn.message, memory, catalogue, desk.today())
        reply = quoted_reply(plan, desk.today())
        seq = len(history.messages)
        history = history.including(BufferMessage(seq + 1, CUSTOMER, turn.message, viewing=turn.viewing))
        history = history.including(BufferMessage(seq + 2, ASSISTANT, reply.text, reply.pointers))
        if turn.is_scored:
            yield Result(turn, reply)
