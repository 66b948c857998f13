"""Runs each pending turn once, in an asyncio task that outlives the request that started it."""

import asyncio
import contextvars
import logging
from dataclasses import dataclass

from django.db import DatabaseError, InterfaceError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from conversations.assistant.memory.buffer import Referents
from conversations.assistant.plan import Outcome
from conversations.assistant.reply import Reply
from conversations.chat import transcript
from conversations.chat.language import speaking
from conversations.chat.stored_traces import columns_for
from conversations.exceptions import Refused
from conversations.models import Message, Turn
from conversations.realtime import broadcast
from conversations.turns.trace import statistics_of
from conversations.turns.turn import take_turn
from desk.claims import claim, is_mine
from desk.db import step_queue
from desk.db.threads import in_thread

SWEEP_SECONDS = 2
APOLOGY = gettext_noop("Sorry, something went wrong on our side. Please ask again, or ask for a person.")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Running:
    task: asyncio.Task[Message | None]
    interruption: asyncio.Event


_running: dict[int, _Running] = {}


def answer(turn: Turn, visitor: str, *, has_new_input: bool, pause: float = 0) -> asyncio.Task[Message | None] | None:
    """Starts or joins the turn's task; None if another process has it. `pause` is the wait for a further message."""
    if not is_mine(turn.worker):
        if has_new_input:
            broadcast.announce(broadcast.RUNNERS, broadcast.INTERRUPT, turn=turn.pk)
        return None
    if has_new_input:
        _interrupt(turn.pk)
    return _start(turn.pk, pause, visitor)


async def finish_abandoned_turns() -> None:
    """Keeps starting the turns that a crash or a busy database left pending."""
    while True:
        try:
            for turn_id in await in_thread(_claim_pending):
                _start(turn_id, 0)
        except (DatabaseError, InterfaceError):
            logger.exception("Pending turns could not be read.")
        await asyncio.sleep(SWEEP_SECONDS)


async def listen_for_events() -> None:
    """A new message or a take-over, in any process, cancels the model call that it outdates. A hand-back starts one."""

    def handle(event: broadcast.Event) -> None:
        if event["type"] != broadcast.START:
            _interrupt(event.get("turn"))
        elif is_mine(event["worker"]):
            _start(event["turn"], 0)

    await broadcast.listen(broadcast.RUNNERS, handle)


def tasks() -> list[asyncio.Task[Message | None]]:
    return [running.task for running in _running.values()]


async def drain(seconds: float) -> None:
    if _running:
        await asyncio.wait(tasks(), timeout=seconds)


def _claim_pending() -> list[int]:
    return [turn.pk for turn in claim(Turn.objects.filter(state=Turn.State.PENDING).only("worker"))]


def _interrupt(turn_id: int | None) -> None:
    if turn_id and (running := _running.get(turn_id)):
        running.interruption.set()


def _start(turn_id: int, pause: float, visitor: str = "") -> asyncio.Task[Message | None]:
    if turn_id not in _running:
        interruption = asyncio.Event()
        # An empty context: the request's own ends when the customer hangs up.
        task = asyncio.create_task(_run(turn_id, interruption, pause, visitor), context=contextvars.Context())
        _running[turn_id] = _Running(task, interruption)
    return _running[turn_id].task


async def _run(turn_id: int, interruption: asyncio.Event, pause: float, visitor: str) -> Message | None:
    step_queue.visitor.set(visitor)
    try:
        while True:
            if result := await take_turn(turn_id, interruption, pause, visitor):
                return result if isinstance(result, Message) else None
    except Refused:
        pass  # The conversation was erased meanwhile.
    except (DatabaseError, InterfaceError):
        logger.exception("Turn %s could not be stored. It stays pending and will be tried again.", turn_id)
    except Exception:  # A fault in one turn must not leave its customer waiting for ever.
        logger.exception("Turn %s failed.", turn_id)
        await in_thread(_apologise, turn_id)
    finally:
        del _running[turn_id]
    return None


def _apologise(turn_id: int) -> None:
    turn = Turn.objects.get(pk=turn_id)
    last = turn.messages.filter(role=Message.Role.CUSTOMER).latest("seq")
    with speaking(turn.conversation):
        reply = Reply(_(APOLOGY), Outcome.UNKNOWN, (), (), Referents(), ())
    trace = {"has_failed": True}
    transcript.deliver(turn, last.seq, reply, [], {**columns_for(trace), **statistics_of(turn, trace, reply)}, [])
