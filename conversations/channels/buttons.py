"""Handles a customer's buttons, such as asking for a person or rating. The page and the API share it."""

from collections.abc import Callable, Mapping
from typing import Any

from conversations.chat import handoff, ratings, transcript
from conversations.chat.language import speaking
from conversations.exceptions import Refused
from conversations.models import Conversation
from conversations.orders import dialogue
from conversations.validators import storable

Fields = Mapping[str, Any]


def _press(conversation: Conversation, fields: Fields) -> None:
    with transcript.editing(conversation.pk) as conversation, speaking(conversation):
        dialogue.press(conversation, {name: storable(str(value)) for name, value in fields.items()})


ACTIONS: dict[str, Callable[[Conversation, Fields], object]] = {
    "person": lambda conversation, fields: handoff.ask_for_a_person(conversation),
    "email": lambda conversation, fields: handoff.leave_address(conversation, fields.get("email", "")),
    "close": lambda conversation, fields: handoff.close(conversation),
    "task": _press,
    "thumb": lambda conversation, fields: ratings.give_thumb(conversation, fields.get("seq"), fields.get("thumb")),
    "rating": lambda conversation, fields: ratings.rate(conversation, fields.get("rating"), fields.get("comment")),
}


def perform(conversation: Conversation, fields: Fields) -> None:
    if (action := ACTIONS.get(str(fields.get("action")))) is None:
        raise Refused(f"action must be one of: {', '.join(ACTIONS)}.")
    action(conversation, fields)
