"""Activates the language in which the desk writes to a conversation's customer."""

from contextlib import AbstractContextManager

from django.utils import translation

from conversations.models import Conversation
from desk.models import DeskSettings


def language_of(conversation: Conversation, desk: DeskSettings | None = None) -> str:
    return conversation.language or (desk or DeskSettings.load()).language


def speaking(conversation: Conversation, desk: DeskSettings | None = None) -> AbstractContextManager[None]:
    """A context manager that activates the conversation's language. Passing `desk` saves a query.

    Enter it in the thread that writes: `in_thread` does not carry the language over.
    """
    return translation.override(language_of(conversation, desk))
