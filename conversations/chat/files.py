"""Reads an upload from a request, and sends an attachment back. The customer's and the staff's views share it."""

import logging
import uuid
from contextlib import suppress
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy

from conversations.attachments import store
from conversations.customers.redaction import mask_secrets
from conversations.exceptions import Refused
from conversations.models import Attachment
from desk import security

logger = logging.getLogger(__name__)


def receive(request: HttpRequest, uploader: str, meant_for: uuid.UUID | None = None) -> Attachment:
    try:
        uploads = request.FILES.getlist("file")
    except OSError as error:  # Django writes a large one to a temporary file.
        logger.error("A file could not be received (%s).", error)
        raise Refused(store.CANNOT_STORE, 503) from None
    if len(uploads) != 1:
        raise Refused("Send one file at a time, as the field `file` of a multipart form.")
    return store.upload(uploader, mask_secrets(uploads[0].name or ""), uploads[0].read(), meant_for)


def described(file: Attachment, url: str) -> dict[str, Any]:
    data = {"id": file.pk, "name": file.name, "media_type": file.media_type, "size": file.size, "url": url}
    if file.is_image:
        data["thumbnail_url"] = f"{url}?thumbnail"
    return data


def respond(request: HttpRequest, allowed: QuerySet[Attachment], id_: uuid.UUID) -> HttpResponse:
    """Sends the attachment. Only an image, which the desk itself encoded, is shown inline. A PDF is downloaded."""
    with suppress(Attachment.DoesNotExist, FileNotFoundError):
        file = allowed.get(pk=id_)
        headers = {
            "Content-Disposition": content_disposition_header(not file.is_image, file.name),
            security.HEADER: "default-src 'none'; frame-ancestors 'none'; sandbox",
            "Cross-Origin-Resource-Policy": "same-origin",
        }
        return HttpResponse(file.read(thumbnail="thumbnail" in request.GET), file.media_type, headers=headers)
    raise Refused(gettext_lazy("This file is no longer here."), 404)
