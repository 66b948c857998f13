"""A turn's trace, which tells staff why a reply was given."""

import time
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from catalog.records import Record
from conversations.assistant import formatting
from conversations.assistant.check.plain import plain
from conversations.assistant.model.writer import Attempt, Writer
from conversations.models import Turn
from conversations.turns.context import TurnContext, TurnResult

LONGEST_PASSAGE = 300
PROMPTS_KEPT_FOR = timedelta(days=7)
BATCH = 200
SECONDS_BETWEEN_BATCHES = 0.1  # So that turns can take SQLite's write lock.
_NO_MODEL = {
    "model": "",
    "prompt": [],
    "model_error": "",
    "tokens": {"prompt": None, "reply": None, "estimate": 0},
    "charged": (0, 0),
}


def trace_of(context: TurnContext, result: TurnResult) -> dict[str, Any]:
    reply = result.reply
    titles = {source.record.id: source.record.title for source in result.read}
    trace = {
        "budget": context.desk.memory_budget,
        "asked_at": context.first_seq,
        "buffer": [message.seq for message in context.memory.messages],
        "references": [
            {**asdict(reference), "titles": [titles.get(entry, f"entry {entry}") for entry in reference.entries]}
            for reference in reply.references
        ],
        "evidence": [_of_a_source(source.record) for source in result.read],
        "notes": len(context.writer.situation.notes) if context.writer else 0,
        "author": reply.author,
        "was_outdated": context.was_outdated,
        "violations": [asdict(violation) for violation in reply.violations],
        "milliseconds": context.stopwatch.milliseconds,
    }
    if not context.question:
        trace["is_for_files_alone"] = True
    if context.writer and context.toolbox and context.endpoint:
        return trace | _of_the_model(context.writer, context.endpoint.model) | {"tools": context.toolbox.log}
    return trace | _NO_MODEL


def prompt_expiry(trace: dict[str, Any]) -> datetime | None:
    """The prompt is the bulk of a trace, so it is kept for less long."""
    return timezone.now() + PROMPTS_KEPT_FOR if trace["prompt"] else None


def delete_old_prompts() -> None:
    expired: Any = Turn.objects.filter(prompt_expires_at__lt=timezone.now())
    while traces := dict(expired.values_list("pk", "trace")[:BATCH]):
        with transaction.atomic():
            for turn_id, trace in traces.items():
                Turn.objects.filter(pk=turn_id).update(trace=trace | {"prompt": []}, prompt_expires_at=None)
        time.sleep(SECONDS_BETWEEN_BATCHES)


def _of_a_source(record: Record) -> dict[str, Any]:
    return {
        "entry": record.id,
        "kind": record.kind,
        "key": record.source_key,
        "title": record.title,
        "version": record.version,
        "price": formatting.price_text(record) if record.is_available else "withdrawn",
    }


def _of_the_model(writer: Writer, model: str) -> dict[str, Any]:
    sent = writer.sent
    prompt_tokens = writer.prompt_tokens
    reply_tokens = writer.reply_tokens
    tokens = {"prompt": None, "reply": None, "estimate": prompt_tokens}
    if sent and all(completion.is_counted for completion in sent):
        tokens |= {"prompt": prompt_tokens, "reply": reply_tokens}
    records = writer.evidence.records
    return {
        "model": model if sent else "",
        "prompt": _prompt_without_the_buffer(writer) if sent else [],
        "model_error": writer.error,
        "calls": len(sent),
        "searches": [
            {"asked": each.asked, "summary": each.summary, "titles": [records[id_].title for id_ in each.entries]}
            for each in writer.evidence.searches
        ],
        "drafts": [_of_a_draft(attempt, records) for attempt in writer.attempts],
        "tokens": tokens,
        "charged": [prompt_tokens, reply_tokens],
    }


def _prompt_without_the_buffer(writer: Writer) -> list[dict[str, str]]:
    """The buffer is left out, as the transcript has its messages and the trace has their seqs."""
    return [{"role": "system", "content": writer.prompt[0]["content"]}, {"role": "user", "content": writer.question}]


def _of_a_draft(attempt: Attempt, records: dict[int, Record]) -> dict[str, Any]:
    text = attempt.draft.text
    sentences = []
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
    return {
        "text": text,
        "sentences": sentences,
        "violations": [asdict(each) for each in attempt.verdict.violations],
        "opinion": asdict(attempt.opinion) if attempt.opinion else None,
        "has_passed": attempt.has_passed,
    }
