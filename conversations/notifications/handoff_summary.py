"""Summarises a conversation for the staff who take it over. Code builds it from the transcript, with no model."""

from dataclasses import dataclass
from typing import Any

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

    def as_text(self) -> str:
        sections = {
            "The customer wrote": self.wants or ["Nothing yet."],
            "Entries in play": [f"{card['title']} ({card['key']})" for card in self.entries],
            "What failed": self.failures,
        }
        return "\n\n".join(
            "\n".join([f"{heading}:", *(f"- {line}" for line in lines)]) for heading, lines in sections.items() if lines
        )


def brief_of(conversation: Conversation) -> Brief:
    recent = list(conversation.messages.select_related("turn").defer("turn__trace").order_by("-seq")[:MESSAGES_READ])
    replies = [message for message in recent if message.role == Message.Role.ASSISTANT]
    asked = [message for message in recent if message.role == Message.Role.CUSTOMER]
    small_talk = {reply.turn_id for reply in replies if reply.outcome == Outcome.CHAT}
    wants = [_short(message.text) for message in asked if message.turn_id not in small_talk][:SHOWN]
    questions = {message.turn_id: _short(message.text) for message in asked}
    entries = {card["entry"]: card for reply in replies[: 2 * SHOWN] for card in reply.sources[:SHOWN]}
    failures = [
        f"{failure}: “{questions[reply.turn_id]}”"
        for reply in replies
        if reply.turn_id in questions and (failure := _failure(reply))
    ]
    return Brief(wants[::-1], list(entries.values())[: SHOWN + 1], failures[:SHOWN][::-1])


def _failure(reply: Message) -> str:
    if reply.outcome == Outcome.UNKNOWN:
        return "No answer"
    if reply.thumb < 0:
        return "Thumbs down"
    return f"Draft rejected ({reply.turn.rejected_for})" if reply.turn and reply.turn.rejected_for else ""


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= LENGTH else f"{text[: LENGTH - 1]}…"
