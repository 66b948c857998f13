"""Stores a turn's reply, with its trace and its effects, in one transaction."""

from dataclasses import replace

from django.utils.translation import gettext as _

from catalog.entries.queries import current_versions
from catalog.records import Record
from conversations.assistant.model.outcome import reply_of
from conversations.assistant.offline.plan import Outcome, Plan
from conversations.assistant.reply import Reply, quoted_reply
from conversations.chat import transcript
from conversations.chat.language import speaking
from conversations.chat.source_cards import cards_for
from conversations.chat.transcript import Role
from conversations.models import Turn
from conversations.turns import statistics
from conversations.turns.context import TurnContext, build
from conversations.turns.effects import apply_effects
from conversations.turns.trace import prompt_expiry, trace_of
from desk.models import DeskSettings

MAX_READS = 5


class EvidenceChanged(Exception):
    """An entry changed after it was read, so the reply must be made again."""


def deliver(context: TurnContext) -> bool:
    """Returns whether the turn is over. It is not if the customer has written again, or the entries keep changing.

    If an entry changed while the model wrote, the entries are read again and quoted in place of its draft.
    """
    with speaking(context.turn.conversation, context.desk):
        for _read in range(MAX_READS):
            try:
                return _store_reply(context)
            except EvidenceChanged:
                context = _with_fresh_evidence(context)
    statistics.store_usage(context)
    return False


def choose_reply(context: TurnContext) -> tuple[Plan, Reply]:
    """The model's reply or else the quoter's, with the plan that it carries out. Call it inside `speaking`."""
    with context.stopwatch.timing("check"):
        if context.writer and not context.was_outdated:
            return reply_of(context.writer)
        return context.plan, quoted_reply(context.plan, context.today)


def apologise(turn_id: int) -> None:
    """Ends a turn that failed, so that its customer does not wait for ever."""
    turn = Turn.objects.get(pk=turn_id)
    with transcript.editing(turn.conversation_id) as conversation, speaking(conversation):
        reply = Reply(
            _("Sorry, something went wrong on our side. Please ask again, or ask for a person."), Outcome.UNKNOWN
        )
        if transcript.finish_turn(turn, trace={"has_failed": True}, milliseconds=statistics.milliseconds_of(turn)):
            transcript.append(conversation, Role.ASSISTANT, turn=turn, **transcript.columns_of(reply, []))


def _store_reply(context: TurnContext) -> bool:
    turn = context.turn
    plan, reply = choose_reply(context)
    trace = trace_of(context, reply)
    columns = statistics.columns_for(context, reply)
    cards = cards_for(reply.sources, reply.quotes)

    with transcript.editing(turn.conversation_id) as conversation:
        if transcript.has_written_since(conversation, turn, context.last_seq):
            statistics.store_usage(context)
            return False
        if not _still_holds(context.evidence):
            raise EvidenceChanged
        if not transcript.finish_turn(turn, trace=trace, prompt_expires_at=prompt_expiry(trace), **columns):
            statistics.store_usage(context)
            return True
        reworded = apply_effects(replace(context, plan=plan), conversation, reply)
        transcript.append(conversation, Role.ASSISTANT, turn=turn, **transcript.columns_of(reworded, cards))

    statistics.report(turn, reworded.outcome, reply.author, columns)
    return True


def _still_holds(evidence: list[Record]) -> bool:
    """False if an entry has been edited, or a sale or a policy has begun or ended."""
    moments = [record.holds_until for record in evidence if record.holds_until]
    if moments and DeskSettings.load().wall_clock() >= min(moments):
        return False
    versions = {record.id: record.version for record in evidence}
    return current_versions(versions) == versions


def _with_fresh_evidence(context: TurnContext) -> TurnContext:
    fresh = build(context.turn, context.messages, context.memory, DeskSettings.load(), None, context.stopwatch)
    plan = fresh.plan
    if context.writer and context.writer.action:  # A hand-over or an order task rests on no entry.
        plan = replace(plan, parts=(context.writer.action,))
    return replace(context, plan=plan, plan_entries=fresh.plan_entries, today=fresh.today, was_outdated=True)
