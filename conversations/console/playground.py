"""Each member of staff has one chat in which to play the customer."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.utils import timezone

from conversations.assistant.memory.buffer import Memory
from conversations.console import dry_run
from conversations.customers.redaction import mask_secrets
from conversations.exceptions import Refused
from conversations.llm.endpoint import current_endpoint
from conversations.models import PlaygroundTurn
from conversations.validators import checked_text
from desk.models import DeskSettings

MAX_TURNS = 200


def turns_of(user: User) -> list[PlaygroundTurn]:
    return list(PlaygroundTurn.objects.filter(user=user))


def history_of(turns: Sequence[PlaygroundTurn]) -> Memory:
    return Memory(tuple(message.for_the_buffer() for turn in turns for message in (turn.asked, turn.message)))


def budget_for(turns: Sequence[PlaygroundTurn], desk: DeskSettings) -> int:
    """Returns the memory budget that was tried last, or the desk's own if that has been changed since."""
    if turns and turns[-1].trace.get("desk_budget") == desk.memory_budget:
        return int(turns[-1].trace["budget"])
    return desk.memory_budget


def say(user: User, text: str, budget: int) -> None:
    turns = turns_of(user)
    if len(turns) >= MAX_TURNS:
        raise Refused(f"This chat has reached its limit of {MAX_TURNS} questions. Start again.")
    _answer(PlaygroundTurn(user=user, question=mask_secrets(checked_text(text))), turns, budget)


def ask_again(user: User, budget: int) -> None:
    """Replaces the last reply."""
    if turns := turns_of(user):
        _answer(turns[-1], turns[:-1], budget)


def _answer(turn: PlaygroundTurn, earlier: Sequence[PlaygroundTurn], budget: int) -> None:
    question = dry_run.Question(turn.question, history_of(earlier))
    desk = DeskSettings.load()
    desk_budget = desk.memory_budget
    desk.memory_budget = budget  # For this answer only: the settings are not saved.
    (answer,) = dry_run.ask([question], desk, current_endpoint())
    turn.reply = answer.reply
    turn.trace = answer.trace | {"desk_budget": desk_budget}
    turn.answered_at = timezone.now()
    turn.save()
