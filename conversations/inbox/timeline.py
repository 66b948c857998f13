"""Builds the staff view of a transcript: messages and private notes in order, with each reply's trace."""

from dataclasses import dataclass
from typing import Any

from django.db.models import prefetch_related_objects

from catalog.entries.queries import current_versions
from conversations.chat.source_cards import note_changes
from conversations.chat.stored_traces import traces_of
from conversations.models import Conversation, Message, PrivateNote

_STEPS = ("recall", "understand", "retrieve", "draft", "check")


@dataclass(frozen=True)
class Line:
    message: Message | None = None
    note: PrivateNote | None = None
    trace: dict[str, Any] | None = None


def timeline(conversation: Conversation, after: int, after_note: int | None) -> list[Line]:
    """The messages after seq `after`, with the private notes after id `after_note` (if None, after that seq)."""
    rows = conversation.messages.filter(seq__gt=after, seq__lte=conversation.last_seq)
    messages = list(rows.select_related("turn", "author"))
    prefetch_related_objects([message for message in messages if message.file_count], "attachments")
    note_changes([card for message in messages for card in message.sources])
    turns = {m.seq: m.turn for m in messages if m.turn and m.role == Message.Role.ASSISTANT}
    traces = dict(zip(turns, traces_of(list(turns.values())), strict=True))
    asked_at = {message.turn_id: message.seq for message in reversed(messages)}
    for message in messages:
        if trace := traces.get(message.seq):
            trace["asked_at"] = trace.get("asked_at") or asked_at[message.turn_id]
    explain([trace for trace in traces.values() if trace])
    later = {"after_seq__gte": after} if after_note is None else {"pk__gt": after_note}
    notes = conversation.private_notes.filter(**later).select_related("author")
    lines = [(message.seq, 0, Line(message, trace=traces.get(message.seq))) for message in messages]
    lines += [(note.after_seq, note.pk, Line(note=note)) for note in notes]
    return [line for _, _, line in sorted(lines, key=lambda each: each[:2])]


def explain(traces: list[dict[str, Any]]) -> None:
    """Adds to each what its template needs."""
    versions = current_versions({entry["entry"] for trace in traces for entry in trace.get("evidence", ())})
    for trace in traces:
        _explain(trace, versions)


def _explain(trace: dict[str, Any], versions: dict[int, int]) -> None:
    buffer = trace.get("buffer", [])
    trace["forgotten"] = (buffer[0] if buffer else trace["asked_at"]) - 1
    # With room left in the budget, whatever came before the buffer was a notice, not a message.
    if len(buffer) < trace.get("budget", 0):
        trace["forgotten"] = 0
    times = trace.get("milliseconds", {})  # PostgreSQL does not keep their order.
    trace["milliseconds"] = {step: times[step] for step in _STEPS if step in times}
    for entry in trace.get("evidence", ()):
        entry["version_now"] = versions.get(entry["entry"])
