"""Summarises a conversation for the staff who take it over. Code builds it from the transcript."""

from dataclasses import dataclass
from typing import Any

from django.template.defaultfilters import pluralize

from conversations.assistant.outcome import Outcome
from conversations.models import Conversation, Message, Task

MESSAGES_READ = 30
SHOWN = 3
LENGTH = 200


@dataclass(frozen=True)
class Brief:
    wants: list[str]
    entries: list[dict[str, Any]]  # Source cards, newest first.
    failures: list[str]
    problem: str  # With an order, as the customer reported it.
    model_note: str  # What the model wrote for staff as it handed over. Nothing has checked it.

    def as_text(self) -> str:
        sections = {
            "The customer wrote": self.wants or ["Nothing yet."],
            "Entries in play": [f"{card['title']} ({card['key']})" for card in self.entries],
            "What failed": self.failures,
        }
        if self.problem:
            sections["The problem"] = [self.problem]
        if self.model_note:
            sections["The model's note, which is not checked"] = [" ".join(self.model_note.split())]
        paragraphs = []
        for heading, lines in sections.items():
            if lines:
                bullets = "\n".join(f"- {line}" for line in lines)
                paragraphs.append(f"{heading}:\n{bullets}")
        return "\n\n".join(paragraphs)


def brief_of(conversation: Conversation) -> Brief:
    recent = list(conversation.messages.select_related("turn").defer("turn__trace").order_by("-seq")[:MESSAGES_READ])
    replies = [message for message in recent if message.role == Message.Role.ASSISTANT]
    from_customer = [message for message in recent if message.role == Message.Role.CUSTOMER]
    small_talk = {reply.turn_id for reply in replies if reply.outcome == Outcome.CHAT}
    requests = [message for message in from_customer if message.file_count or message.turn_id not in small_talk]
    wants = [_describe(message) for message in requests[:SHOWN]]
    questions = {message.turn_id: _short(message.text) for message in from_customer}
    entries = {card["entry"]: card for reply in replies[: 2 * SHOWN] for card in reply.entry_cards[:SHOWN]}
    failures = [
        f"{failure}: “{questions[reply.turn_id]}”"
        for reply in replies
        if reply.turn_id in questions and (failure := _failure(reply))
    ]
    return Brief(
        wants=wants[::-1],
        entries=list(entries.values())[: SHOWN + 1],
        failures=failures[:SHOWN][::-1],
        problem=_problem(conversation),
        model_note=_model_note(conversation, recent),
    )


def _problem(conversation: Conversation) -> str:
    task = conversation.tasks.filter(goal=Task.Goal.PROBLEM).order_by("id").last()
    return f"Order {task.order_number}. {task.reason}".strip() if task else ""


def _model_note(conversation: Conversation, recent: list[Message]) -> str:
    """The model's latest note for staff. Empty if its hand-over is past: staff replied, and then the assistant did."""
    note = conversation.private_notes.filter(is_from_model=True).last()
    if note is None:
        return ""
    roles = [message.role for message in reversed(recent) if message.seq > note.after_seq]
    is_past = Message.Role.STAFF in roles and Message.Role.ASSISTANT in roles[roles.index(Message.Role.STAFF) :]
    return "" if is_past else note.text


def _describe(message: Message) -> str:
    text = _short(message.text)
    if not message.file_count:
        return text
    files = f"({message.file_count} file{pluralize(message.file_count)})"
    return f"{text} {files}" if text else files


def _failure(reply: Message) -> str:
    if reply.outcome == Outcome.UNKNOWN:
        return "No answer"
    if reply.thumb < 0:
        return "Thumbs down"
    if reply.turn and reply.turn.rejected_for:
        return f"Draft rejected ({reply.turn.rejected_for})"
    return ""


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= LENGTH else f"{text[: LENGTH - 1]}…"
