"""What a customer can do besides writing. The page's buttons and the API both come through here."""

from collections.abc import Callable, Mapping
from typing import Any

from conversations import handoff, ratings
from conversations.inputs import Refused
from conversations.models import Conversation

Fields = Mapping[str, Any]
ACTIONS: dict[str, Callable[[Conversation, Fields], object]] = {
    "person": lambda conversation, fields: handoff.ask_for_a_person(conversation),
    "email": lambda conversation, fields: handoff.leave_address(conversation, fields.get("email", "")),
    "close": lambda conversation, fields: handoff.close(conversation),
    "thumb": lambda conversation, fields: ratings.give_thumb(conversation, fields.get("seq"), fields.get("thumb")),
    "rating": lambda conversation, fields: ratings.rate(conversation, fields.get("rating"), fields.get("comment")),
}


def perform(conversation: Conversation, fields: Fields) -> None:
    if (action := ACTIONS.get(str(fields.get("action")))) is None:
        raise Refused(f"action must be one of: {', '.join(ACTIONS)}.")
    action(conversation, fields)
