"""What a turn leaves for the reports, the metrics and the log."""

import logging
from typing import Any

from django.utils import timezone

from catalog.records import ITEM
from conversations import metrics
from conversations.assistant.model.writer import Writer
from conversations.assistant.reply import Author, Reply
from conversations.models import Turn
from conversations.turns.context import TurnContext

LARGEST_INTEGER = 2**31 - 1

logger = logging.getLogger(__name__)


def usage_of(turn: Turn, writer: Writer | None) -> dict[str, int]:
    """The turn's model calls and tokens: those of this writer, and those stored by attempts that were interrupted."""
    usage = {"model_calls": turn.model_calls, "prompt_tokens": turn.prompt_tokens, "reply_tokens": turn.reply_tokens}
    if writer:
        usage["model_calls"] += len(writer.sent)
        usage["prompt_tokens"] += writer.prompt_tokens
        usage["reply_tokens"] += writer.reply_tokens
    return usage


def store_usage(context: TurnContext) -> None:
    """Keeps the cost of an attempt that gave no reply."""
    if context.writer:
        Turn.objects.filter(pk=context.turn.pk).update(**usage_of(context.turn, context.writer))


def milliseconds_of(turn: Turn) -> int:
    """The time since the turn's first message. The clock may have been changed meanwhile."""
    taken = round(1000 * (timezone.now() - turn.created_at).total_seconds())
    return max(0, min(taken, LARGEST_INTEGER))


def columns_for(context: TurnContext, reply: Reply) -> dict[str, Any]:
    """The fields of the turn that the reports read."""
    items = [record.id for record in reply.sources if record.kind == ITEM]
    draft_was_sent = None
    if context.writer and context.writer.attempts:
        draft_was_sent = reply.author is not Author.QUOTER
    return {
        **usage_of(context.turn, context.writer),
        "milliseconds": milliseconds_of(context.turn),
        "rejected_for": reply.violations[0].kind[:24] if reply.violations else "",
        "subject": items[0] if len(items) == 1 else None,
        "draft_was_sent": draft_was_sent,
    }


def report(turn: Turn, outcome: str, author: Author, columns: dict[str, Any]) -> None:
    """Counts a delivered turn in the metrics, and logs one line."""
    if turn.conversation.is_sample:
        return
    metrics.TURNS.labels(outcome, author).inc()
    metrics.TURN_SECONDS.observe(columns["milliseconds"] / 1000)
    metrics.TOKENS.labels("prompt").inc(columns["prompt_tokens"])
    metrics.TOKENS.labels("reply").inc(columns["reply_tokens"])
    if columns["rejected_for"]:
        metrics.REJECTED.labels(columns["rejected_for"]).inc()
    fields = {"conversation": turn.conversation_id, "turn": turn.pk, "outcome": outcome, "author": author}
    logger.info("turn", extra={"fields": fields | columns})
