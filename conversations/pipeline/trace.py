"""Builds a turn's trace, which tells staff why a reply was given, and its log line and metrics."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any

from django.conf import settings
from django.utils import timezone

from catalog.evidence import ITEM, Record
from conversations import metrics
from conversations.assistant import formatting
from conversations.assistant.memory.buffer import Memory
from conversations.assistant.plan import Plan
from conversations.assistant.prompt import CHARACTERS_PER_TOKEN, Voice, estimate_tokens
from conversations.assistant.reply import Reply
from conversations.llm.client import Draft
from conversations.models import Turn
from desk.models import DeskSettings

logger = logging.getLogger("conversations.trace")  # Operators filter their logs by this name.


@dataclass
class Stopwatch:
    milliseconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.milliseconds[name] = round(self.milliseconds.get(name, 0) + 1000 * (time.perf_counter() - start), 1)


@dataclass
class Prepared:
    """A turn that has been understood and has its evidence."""

    turn: Turn
    asked_at: int  # The seq of the first message that it answers,
    covers: int  # and of the last.
    desk: DeskSettings
    memory: Memory
    plan: Plan
    evidence: list[Record]
    voice: Voice
    today: date
    prompt: list[dict[str, str]]  # Empty if no model is to be called.
    stopwatch: Stopwatch


def trace_of(
    work: Prepared, prompt: list[dict[str, str]], draft: Draft, reply: Reply, was_outdated: bool
) -> dict[str, Any]:
    titles = {record.id: record.title for record in work.evidence}
    return {
        "budget": work.desk.memory_budget,
        "asked_at": work.asked_at,
        "buffer": [message.seq for message in work.memory.messages],
        "references": [
            {**asdict(reference), "titles": [titles.get(entry, f"entry {entry}") for entry in reference.entries]}
            for reference in work.plan.references
        ],
        "evidence": [
            {
                "entry": record.id,
                "kind": record.kind,
                "key": record.source_key,
                "title": record.title,
                "version": record.version,
                "price": formatting.price_text(record) if record.is_available else "withdrawn",
            }
            for record in work.evidence
        ],
        "notes": len(work.plan.notes),
        "author": reply.author,
        "model": settings.MODEL_NAME if prompt else "",
        "prompt": prompt,
        "draft": draft.text,
        "model_error": draft.error,
        "was_outdated": was_outdated,
        "violations": [asdict(violation) for violation in reply.violations],
        "tokens": {"prompt": draft.prompt_tokens, "reply": draft.reply_tokens, "estimate": estimate_tokens(prompt)},
        "charged": tokens_of(prompt, draft),
        "milliseconds": work.stopwatch.milliseconds,
    }


def tokens_of(prompt: list[dict[str, str]], draft: Draft) -> tuple[int, int]:
    """The prompt and reply tokens. They are estimated if the model's server gave no count."""
    return (
        draft.prompt_tokens or (estimate_tokens(prompt) if draft.text else 0),
        draft.reply_tokens or len(draft.text) // CHARACTERS_PER_TOKEN,
    )


def figures_of(turn: Turn, trace: dict[str, Any], reply: Reply) -> dict[str, Any]:
    """The turn's columns for reports."""
    items, (prompt_tokens, reply_tokens) = [r.id for r in reply.sources if r.kind == ITEM], trace.get("charged", (0, 0))
    return {
        "prompt_tokens": prompt_tokens,
        "reply_tokens": reply_tokens,
        "milliseconds": max(0, min(round(1000 * (timezone.now() - turn.created_at).total_seconds()), 2**31 - 1)),
        "rejected_for": reply.violations[0].kind[:24] if reply.violations else "",
        "subject": items[0] if len(items) == 1 else None,
    }


def report(turn: Turn, figures: dict[str, Any], reply: Reply) -> None:
    """One log line and the metrics, if this turn was delivered."""
    if turn.reply is None or turn.conversation.is_sample:
        return
    metrics.TURNS.labels(turn.reply.outcome, reply.author).inc()
    metrics.TURN_SECONDS.observe(figures["milliseconds"] / 1000)
    metrics.TOKENS.labels("prompt").inc(figures["prompt_tokens"])
    metrics.TOKENS.labels("reply").inc(figures["reply_tokens"])
    if figures["rejected_for"]:
        metrics.REJECTED.labels(figures["rejected_for"]).inc()
    ids = {"conversation": turn.conversation_id, "turn": turn.pk, "outcome": turn.reply.outcome, "author": reply.author}
    logger.info("turn", extra={"fields": ids | figures})
