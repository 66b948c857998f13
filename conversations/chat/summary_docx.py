"""Builds the Word summary of a conversation. Facts are read from the catalogue now, not copied from the replies."""

import io
import re

from django.utils import timezone

from catalog.entries.queries import read_records
from catalog.evidence import ITEM, Record, spoken_date
from conversations.assistant.formatting import facts_as_text
from conversations.assistant.memory.buffer import Pointers
from conversations.models import Conversation, Message, Task
from conversations.notifications import alerts
from desk.models import DeskSettings

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
FILE_NAME = "summary.docx"
MAX_ENTRIES, REPLIES_READ = 30, 200
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_OUTCOMES = {"approval": "waiting for approval", "execution": "approved, not yet confirmed by the shop"}


def has_something_to_say(conversation: Conversation) -> bool:
    return bool(_discussed(conversation)) or conversation.tasks.exclude(confirmed_on=None).exists()


def mail(conversation: Conversation, address: str) -> None:
    shop = DeskSettings.load().name
    body = f"Attached is the summary that you asked for in our chat.\n\n{shop}"
    alerts.queue_mail(conversation, "summary", address, f"Your summary from {shop}", body, has_summary=True)


def attachment(conversation: Conversation) -> tuple[str, bytes, str]:
    return FILE_NAME, document(conversation), MEDIA_TYPE


def document(conversation: Conversation) -> bytes:
    import docx  # Slow to import, and seldom needed.

    desk, discussed, page = DeskSettings.load(), _discussed(conversation), docx.Document()
    records, now = (
        read_records((entry for entry, _ in discussed), desk.wall_clock()),
        timezone.localtime(timezone=desk.zone),
    )

    def add(text: str, style: str | None = None) -> None:
        page.add_paragraph(_NOT_XML.sub("", text), style)

    add(f"Your chat with {desk.name}", "Title")
    add(
        f"Read from our catalogue on {spoken_date(now.date())} at {now:%H:%M} ({desk.time_zone}). Prices and "
        "terms may change after that."
    )
    for (entry, section), offers in discussed.items():
        if record := records.get(entry):
            add(record.title, "Heading 1")
            for line in _lines(record.narrowed(offers), section, desk):
                add(line, "List Bullet" if record.kind == ITEM else None)
    if tasks := list(conversation.tasks.exclude(confirmed_on=None).order_by("id")):
        add("Your requests", "Heading 1")
    for task in tasks:
        add(
            f"{Task.Goal(task.goal).label} of {task.money} on order {task.order_number}: "
            f"{_OUTCOMES.get(task.step, task.step)}.",
            "List Bullet",
        )
    page.core_properties.author, page.core_properties.comments = _NOT_XML.sub("", desk.name), ""
    page.core_properties.created = page.core_properties.modified = timezone.now()
    page.save(file := io.BytesIO())
    return file.getvalue()


def _discussed(conversation: Conversation) -> dict[tuple[int, int], tuple[int, ...]]:
    """Maps each (entry, section) to the variants that were meant, in the order in which they came up."""
    replies = conversation.messages.filter(role=Message.Role.ASSISTANT).order_by("-seq")
    found: dict[tuple[int, int], tuple[int, ...]] = {}
    for stored in replies.values_list("pointers", flat=True)[:REPLIES_READ]:
        pointers = Pointers.from_json(stored)
        for key, offers in reversed(
            [*(((ref.entry, 0), ref.offers) for ref in pointers.items), *((text, ()) for text in pointers.texts)]
        ):
            found.setdefault(key, offers)
    return dict(reversed(list(found.items())[:MAX_ENTRIES]))


def _lines(record: Record, section: int, desk: DeskSettings) -> list[str]:
    if not record.is_available:
        return ["No longer available." if record.kind == ITEM else "This has been withdrawn."]
    return [
        line.replace("**", "") for line in facts_as_text(record, section, desk.today()).splitlines() if line.strip()
    ]
