"""Sends one e-mail through Django's mail settings. With no mail server, it writes a file to the data folder."""

from collections.abc import Callable, Iterable
from email.utils import parseaddr
from uuid import UUID

from django.conf import settings
from django.core.mail import EmailMessage

from conversations.models import Conversation, Outgoing


def send(outgoing: Outgoing, summary_of: Callable[[Conversation], tuple[str, bytes, str]]) -> None:
    """`summary_of` builds the attachment of a summary mail: its file name, content and media type."""
    payload = outgoing.payload
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2]
    # The same id on every try lets a mailbox drop a repeat.
    headers = {"Message-ID": f"<{outgoing.key}@{domain}>", "Auto-Submitted": "auto-generated"}
    message = EmailMessage(payload["subject"], payload["body"], to=[payload["to"]], headers=headers)
    if payload.get("has_summary") and outgoing.conversation:
        message.attach(*summary_of(outgoing.conversation))
    if settings.SENDS_MAIL:
        message.send()
        return
    (folder := settings.DATA_DIR / "mail").mkdir(exist_ok=True)
    name = f"{outgoing.created_at:%Y%m%d-%H%M%S}_{outgoing.pk}_{outgoing.conversation_id or 'desk'}"
    (unfinished := folder / f".{name}").write_bytes(message.message().as_bytes())
    unfinished.replace(folder / f"{name}.eml")


def delete_written(conversations: Iterable[UUID]) -> None:
    ids = set(map(str, conversations))
    for path in (settings.DATA_DIR / "mail").glob("*"):
        if path.stem.rpartition("_")[2] in ids:
            path.unlink(missing_ok=True)
