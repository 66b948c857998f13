"""Resolves "this" to the product on the shop's page, which the widget reports."""

import re
from collections.abc import Sequence

from catalog.records import Ref
from conversations.assistant.memory.buffer import ASSISTANT, CUSTOMER, ON_SCREEN, BufferMessage, Memory, Referents

_POINTS_AT_THE_PAGE = re.compile(
    r"\bthis\b(?! (?:week|month|year|morning|afternoon|evening|is)\b)|\b(?:looking at|on (?:my|the) screen)\b", re.I
)


def with_page_context(memory: Memory, question: str, viewing: str, refs: Sequence[Ref]) -> Memory:
    """Makes the page's product the subject, if the customer says "this" or has just opened that page."""
    if not viewing:
        return memory
    # A product that the catalogue lacks is still what "this" means, so the earlier subject is not.
    shown = Referents(items=tuple(refs)) if len(refs) == 1 else Referents(offered=tuple(refs), drops_subject=not refs)
    page = BufferMessage(ON_SCREEN, ASSISTANT, "", shown)
    before = next((message.viewing for message in reversed(memory.messages) if message.role == CUSTOMER), "")
    subject = memory.subject()
    is_the_subject = (
        bool(refs) and subject is not None and [ref.entry for ref in subject.shown] == [ref.entry for ref in refs]
    )
    if before != viewing or (_POINTS_AT_THE_PAGE.search(question) and not is_the_subject):
        return memory.including(page)
    return Memory((page, *memory.messages))
