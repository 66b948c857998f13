"""Summarises a conversation for the staff who take it over. Code builds it from the transcript."""

from dataclasses import dataclass
from typing import Any

from django.template.defaultfilters import pluralize

from conversations.assistant.plan import Outcome
from conversations.models import Conversation, Message

MESSAGES_READ = 30
SHOWN = 3
LENGTH = 200


@dataclass(frozen=True)
class Brief:
    wants: list[str]
    entries: list[dict[str, Any]]  # Source cards, newest first.
    failures: list[str]
    model_note: str  # What the model wrote for staff as it handed over. Nothing has checked it.

    def as_text(self) -> str:
        sections = {
            "The customer wrote": self.wants or ["Nothing yet."],
            "Entries in play": [f"{card['title']} ({card['key']})" for card in self.entries],
            "What failed": self.failures,
            "The model's note, which is not checked": [" ".join(self.model_note.split())] * bool(self.model_note),
        }
        return "\n\n".join(
            "\n".join([f"{heading}:", *(f"- {line}" for line in lines)]) for heading, lines in sections.items() if lines
        )


def brief_of(conversation: Conversation) -> Brief:
    recent = list(conversation.messages.select_related("turn").defer("turn__trace").order_by("-seq")[:MESSAGES_READ])
    replies = [message for message in recent if message.role == Message.Role.ASSISTANT]
    asked = [message for message in recent if message.role == Message.Role.CUSTOMER]
    small_talk = {reply.turn_id for reply in replies if reply.outcome == Outcome.CHAT}
    wants = [_described(each) for each in asked if each.file_count or each.turn_id not in small_talk][:SHOWN]
    questions = {message.turn_id: _short(message.text) for message in asked}
    entries = {card["entry"]: card for reply in replies[: 2 * SHOWN] for card in reply.sources[:SHOWN]}
    failures = [
        f"{failure}: “{questions[reply.turn_id]}”"
        for reply in replies
        if reply.turn_id in questions and (failure := _failure(reply))
    ]
    return Brief(
        wants[::-1], list(entries.values())[: SHOWN + 1], failures[:SHOWN][::-1], _model_note(conversation, recent)
    )


def _model_note(conversation: Conversation, recent: list[Message]) -> str:
    """The latest, unless its hand-over is past: staff replied, and then the assistant did again."""
    note = conversation.private_notes.filter(is_from_model=True).last()
    if note is None:
        return ""
    since = [message.role for message in reversed(recent) if message.seq > note.after_seq]
    is_past = Message.Role.STAFF in since and Message.Role.ASSISTANT in since[since.index(Message.Role.STAFF) :]
    return "" if is_past else note.text


def _described(message: Message) -> str:
    count = message.file_count
    return " ".join(filter(None, [_short(message.text), f"({count} file{pluralize(count)})" if count else ""]))


def _failure(reply: Message) -> str:
    if reply.outcome == Outcome.UNKNOWN:
        return "No answer"
    if reply.thumb < 0:
        return "Thumbs down"
    return f"Draft rejected ({reply.turn.rejected_for})" if reply.turn and reply.turn.rejected_for else ""


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= LENGTH else f"{text[: LENGTH - 1]}…"
