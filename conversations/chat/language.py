"""Activates the language in which the desk writes to a conversation's customer."""

from contextlib import AbstractContextManager

from django.utils import translation

from conversations.models import Conversation
from desk.models import DeskSettings


def language_of(conversation: Conversation, desk: DeskSettings | None = None) -> str:
    """The language of the customer's page."""
    return conversation.language or (desk or DeskSettings.load()).language


def speaking(conversation: Conversation, desk: DeskSettings | None = None) -> AbstractContextManager[None]:
    """A context manager that activates the language that the customer types, or else that of their page.

    Passing `desk` saves a query.

    Enter it in the thread that writes: `in_thread` does not carry the language over.
    """
    return translation.override(conversation.written_language or language_of(conversation, desk))
