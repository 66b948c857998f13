"""Stores a turn's reply, with its trace and its effects, in one transaction."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from catalog.entries.queries import current_versions
from conversations.assistant.evidence.sources import Source
from conversations.assistant.outcome import Outcome
from conversations.assistant.reply import Reply
from conversations.chat import transcript
from conversations.chat.language import speaking
from conversations.chat.source_cards import cards_for
from conversations.chat.transcript import Role
from conversations.models import Turn
from conversations.turns import statistics
from conversations.turns.context import TurnContext, TurnResult
from conversations.turns.effects import apply_effects
from conversations.turns.trace import prompt_expiry, trace_of
from desk.models import DeskSettings


class EvidenceChanged(Exception):
    """A source that the reply uses changed after it was read, so the reply must be made again."""


def deliver(context: TurnContext, result: TurnResult) -> bool:
    """Returns whether the turn is over. It is not if the customer has written again."""
    turn = context.turn
    with speaking(context.conversation, context.desk):
        trace = trace_of(context, result)
        columns = statistics.columns_for(context, result.reply)
        cards = cards_for(result.reply.sources, result.reply.excerpts)

        with transcript.editing(turn.conversation_id) as conversation:
            if transcript.has_written_since(conversation, turn, context.last_seq):
                statistics.store_usage(context)
                return False
            if not _still_hold(result.used):
                raise EvidenceChanged
            if not transcript.finish_turn(turn, trace=trace, prompt_expires_at=prompt_expiry(trace), **columns):
                statistics.store_usage(context)
                return True
            reply = apply_effects(context, conversation, result)
            transcript.append(conversation, Role.ASSISTANT, turn=turn, **transcript.columns_of(reply, cards))

    statistics.report(turn, reply.outcome, reply.author, columns)
    return True


def apologise(turn_id: int) -> None:
    """Ends a turn that failed, so that its customer does not wait for ever."""
    turn = Turn.objects.get(pk=turn_id)
    with transcript.editing(turn.conversation_id) as conversation, speaking(conversation):
        reply = Reply(
            _("Sorry, something went wrong on our side. Please ask again, or ask for a person."), Outcome.UNKNOWN
        )
        if transcript.finish_turn(turn, trace={"has_failed": True}, milliseconds=statistics.milliseconds_of(turn)):
            transcript.append(conversation, Role.ASSISTANT, turn=turn, **transcript.columns_of(reply, []))


def _still_hold(sources: Sequence[Source]) -> bool:
    """False if an entry has been edited, a sale or a policy has begun or ended, or another source has changed."""
    entries = [source.record for source in sources if source.is_an_entry]
    moments = [entry.holds_until for entry in entries if entry.holds_until]
    if moments and DeskSettings.load().wall_clock() >= min(moments):
        return False
    versions = {entry.id: entry.version for entry in entries}
    return current_versions(versions) == versions and all(source.still_holds() for source in sources)
