"""Stores uploads, binds them to messages, and deletes them."""

import logging
import uuid
from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Q, QuerySet, Sum
from django.utils import timezone
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy

from conversations.attachments.cleaning import clean
from conversations.attachments.limits import MAX_IN_A_CONVERSATION, MAX_IN_A_MESSAGE, MB
from conversations.exceptions import Refused
from conversations.models import Attachment, Conversation, Message

UNSENT_LASTS = timedelta(days=1)
_STAFF = "staff:"

TOO_MANY = format_lazy(gettext_lazy("A message may have {count} files."), count=MAX_IN_A_MESSAGE)
_CONVERSATION_IS_FULL = format_lazy(
    gettext_lazy("You may send {count} files in one conversation."), count=MAX_IN_A_CONVERSATION
)
CANNOT_STORE = gettext_lazy("The desk cannot take files just now. Try again later, or describe it in words.")

logger = logging.getLogger(__name__)


def uploader_for(user: User) -> str:
    return f"{_STAFF}{user.pk}"


def upload(uploader: str, name: str, data: bytes, meant_for: uuid.UUID | None = None) -> Attachment:
    """Cleans and stores an upload. `meant_for` is the conversation in which a member of staff is replying."""
    if not uploader.startswith(_STAFF) and _uploaded_today() >= settings.ATTACHMENT_MB_A_DAY * MB:
        logger.warning("A file was refused, as customers have used up DESK_ATTACHMENT_MB_A_DAY.")
        raise Refused(CANNOT_STORE, 503)
    cleaned = clean(data)
    key = uuid.uuid4()
    # The row comes first, so that no file is ever without one.
    attachment = Attachment.objects.create(
        id=key,
        uploader=uploader,
        meant_for=meant_for,
        name=cleaned.name_from(name),
        media_type=cleaned.media_type,
        size=len(cleaned.content),
        file=key.hex,
        thumbnail=f"{key.hex}-small" if cleaned.thumbnail else "",
    )
    try:
        for field, content in ((attachment.file, cleaned.content), (attachment.thumbnail, cleaned.thumbnail)):
            if field:
                default_storage.save(field.name, ContentFile(content))
    except OSError as error:
        logger.error("A file could not be stored (%s).", error)
        raise Refused(CANNOT_STORE, 503) from None
    if not Attachment.objects.filter(pk=key).exists():  # Its customer was erased meanwhile.
        _delete_files(attachment)
    return attachment


def checked_ids(ids: object) -> list[uuid.UUID]:
    try:
        if not isinstance(ids, list | tuple | None):
            raise ValueError
        unique_ids = list(dict.fromkeys(uuid.UUID(str(id_)) for id_ in ids or ()))
    except ValueError:
        raise Refused("attachments must be a list of the ids that the uploads returned.") from None
    if len(unique_ids) > MAX_IN_A_MESSAGE:
        raise Refused(TOO_MANY)
    return unique_ids


def take_unsent(conversation: Conversation, uploader: str, ids: list[uuid.UUID]) -> list[Attachment]:
    """Locks these uploads for a message that is about to be stored."""
    if not ids:
        return []
    uploads = _unsent_of(uploader).select_for_update().in_bulk(ids)
    if len(uploads) < len(ids):
        raise Refused(gettext_lazy("A file has expired, or was sent already. Remove it and attach it again."), 409)
    if (
        not uploader.startswith(_STAFF)
        and sent_by_the_customer(conversation).count() + len(ids) > MAX_IN_A_CONVERSATION
    ):
        raise Refused(_CONVERSATION_IS_FULL)
    return [uploads[id_] for id_ in ids]


def bind(attachments: Sequence[Attachment], message: Message) -> None:
    for position, attachment in enumerate(attachments):
        attachment.message = message
        attachment.position = position
        attachment.save(update_fields=["message", "position"])


def sent_by_the_customer(conversation: Conversation) -> QuerySet[Attachment]:
    sent = Attachment.objects.filter(message__conversation=conversation, message__role=Message.Role.CUSTOMER)
    return sent.order_by("message__seq", "position")


def open_to_customer(owner: str) -> QuerySet[Attachment]:
    return Attachment.objects.filter(message__conversation__owner=owner) | _unsent_of(owner)


def open_to_staff(user: User) -> QuerySet[Attachment]:
    return Attachment.objects.filter(message__isnull=False) | _unsent_of(uploader_for(user))


def transfer_unsent(uploader: str, owner: str) -> None:
    _unsent_of(uploader).update(uploader=owner)


def expire_unsent(owner: str) -> None:
    """Marks the customer's unsent uploads for `delete_unused`, by giving them a position but no message."""
    _unsent_of(owner).update(position=0)


def expire_unsent_replies(conversations: list[uuid.UUID]) -> None:
    """Marks staff's unsent uploads for `delete_unused`, except those known to be for other conversations."""
    unsent = Attachment.objects.filter(uploader__startswith=_STAFF, position=None)
    unsent.filter(Q(meant_for__in=conversations) | Q(meant_for=None)).update(position=0)


def delete_unused() -> None:
    """Deletes the files of deleted messages, and uploads that were never sent."""
    is_due = Q(position__isnull=False) | Q(created_at__lt=timezone.now() - UNSENT_LASTS - timedelta(hours=1))
    for attachment in Attachment.objects.filter(is_due, message=None):
        try:
            _delete_files(attachment)
        except OSError as error:
            logger.error("A file could not be deleted, and will be tried again (%s).", error)
        else:
            attachment.delete()


def _delete_files(attachment: Attachment) -> None:
    for field in filter(None, [attachment.file, attachment.thumbnail]):
        default_storage.delete(field.name)


def _unsent_of(uploader: str) -> QuerySet[Attachment]:
    return Attachment.objects.filter(uploader=uploader, position=None, created_at__gte=timezone.now() - UNSENT_LASTS)


def _uploaded_today() -> int:
    recent = Attachment.objects.filter(created_at__gte=timezone.now() - timedelta(days=1))
    return recent.exclude(uploader__startswith=_STAFF).aggregate(size=Sum("size", default=0))["size"]
