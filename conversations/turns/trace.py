"""Builds a turn's trace, which tells staff why a reply was given, and its log line and metrics."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any

from django.utils import timezone

from catalog.records import ITEM, Record
from conversations import metrics
from conversations.assistant import formatting
from conversations.assistant.drafting.writer import Attempt, Writer
from conversations.assistant.factcheck.plain import plain
from conversations.assistant.memory.buffer import Memory
from conversations.assistant.plan import Plan
from conversations.assistant.reply import Author, Reply
from conversations.llm.endpoint import Endpoint
from conversations.models import Turn
from desk.models import DeskSettings

logger = logging.getLogger("conversations.trace")  # Operators filter their logs by this name.

LONGEST_PASSAGE = 300
_NO_MODEL = {
    "model": "",
    "prompt": [],
    "draft": "",
    "model_error": "",
    "tokens": {"prompt": None, "reply": None, "estimate": 0},
    "charged": (0, 0),
}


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
    evidence: list[Record]  # The quoter's.
    today: date
    writer: Writer | None  # None if no model is to be called.
    endpoint: Endpoint | None
    stopwatch: Stopwatch
    files: int  # How many came with its messages.
    in_view: Memory  # The buffer, with the product on the customer's screen.

    @property
    def read(self) -> list[Record]:
        """Every entry that the reply may rest on."""
        shown = self.writer.evidence.records if self.writer else {}
        return list(({record.id: record for record in self.evidence} | shown).values())


def trace_of(work: Prepared, writer: Writer | None, reply: Reply, was_outdated: bool) -> dict[str, Any]:
    titles = {record.id: record.title for record in work.read}
    return {
        "budget": work.desk.memory_budget,
        "asked_at": work.asked_at,
        **({} if work.plan.question else {"is_for_files_alone": True}),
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
            for record in work.read
        ],
        "notes": len(work.plan.notes),
        "author": reply.author,
        "was_outdated": was_outdated,
        "violations": [asdict(violation) for violation in reply.violations],
        "milliseconds": work.stopwatch.milliseconds,
        **(_of_the_model(writer, work.endpoint.model) if writer and work.endpoint else _NO_MODEL),
    }


def _of_the_model(writer: Writer, model: str) -> dict[str, Any]:
    sent = [each for each in writer.completions if each.was_sent]
    charged = [sum(each.tokens[side] for each in sent) for side in (0, 1)]
    counted = charged if sent and all(each.is_counted for each in sent) else [None, None]
    records = writer.evidence.records
    return {
        "model": model if sent else "",
        "prompt": _without_the_buffer(writer) if sent else [],
        "omits_buffer": True,
        "draft": writer.attempts[0].draft.text if writer.attempts else "",
        "model_error": writer.error,
        "calls": len(sent),
        "searches": [
            {"asked": each.asked, "summary": each.summary, "titles": [records[id_].title for id_ in each.entries]}
            for each in writer.searches
        ],
        "tools": writer.tool_log,
        "drafts": [_of_a_draft(attempt, records) for attempt in writer.attempts],
        "tokens": {"prompt": counted[0], "reply": counted[1], "estimate": charged[0]},
        "charged": charged,
    }


def _without_the_buffer(writer: Writer) -> list[dict[str, str]]:
    """The transcript has the buffer's messages, and the trace has their seqs."""
    return [{"role": "system", "content": writer.prompt[0]["content"]}, {"role": "user", "content": writer.question}]


def _of_a_draft(attempt: Attempt, records: dict[int, Record]) -> dict[str, Any]:
    text, sentences = attempt.draft.text, []
    for start, end in attempt.verdict.sentences:
        findings = [
            {
                "level": each.level,
                "kind": each.kind,
                "words": plain(text[each.start : each.end]).text.strip(),
                "says": each.catalogue_says[:LONGEST_PASSAGE],
                "title": records[each.entry].title if each.entry in records else "",
            }
            for each in attempt.verdict.findings
            if start <= each.start < end
        ]
        sentences.append({"text": plain(text[start:end]).text.strip(), "findings": findings})
    opinion = attempt.opinion and asdict(attempt.opinion)
    violations = [asdict(each) for each in attempt.verdict.violations]
    return {
        "text": text,
        "sentences": sentences,
        "violations": violations,
        "opinion": opinion,
        "has_passed": attempt.has_passed,
    }


def statistics_of(turn: Turn, trace: dict[str, Any], reply: Reply) -> dict[str, Any]:
    """The turn's columns for reports."""
    items, (prompt_tokens, reply_tokens) = [r.id for r in reply.sources if r.kind == ITEM], trace.get("charged", (0, 0))
    return {
        "prompt_tokens": prompt_tokens,
        "reply_tokens": reply_tokens,
        "milliseconds": max(0, min(round(1000 * (timezone.now() - turn.created_at).total_seconds()), 2**31 - 1)),
        "rejected_for": reply.violations[0].kind[:24] if reply.violations else "",
        "subject": items[0] if len(items) == 1 else None,
        "model_calls": trace.get("calls", 0),
        "draft_was_sent": reply.author is not Author.QUOTER if trace.get("drafts") else None,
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
