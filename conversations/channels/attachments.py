"""A customer's uploads and downloads, from the page, the widget and the API."""

import uuid
from contextlib import suppress

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt

from conversations.attachments import store
from conversations.channels.api import address_of, own_conversation
from conversations.channels.visitors import visitor_of
from conversations.channels.web.chat import csrf_or_bearer_post
from conversations.chat import files
from conversations.http import throttling
from conversations.http.errors import as_json, as_text, handle_errors
from conversations.models import Attachment
from desk.db.threads import in_file_thread, in_thread
from desk.proxies import client_address


@csrf_or_bearer_post
async def upload(request: HttpRequest) -> HttpResponse:
    file = await _receive(request, visitor_of(request).owner)
    return JsonResponse(files.described(file, reverse("chat:attachment", args=[file.pk])), status=201)


@handle_errors(as_text, "GET", "HEAD")
async def download(request: HttpRequest, file_id: uuid.UUID) -> HttpResponse:
    return await in_thread(_respond, request, visitor_of(request).owner, file_id)


@csrf_exempt
@handle_errors(as_json, "POST")
async def upload_by_api(request: HttpRequest, id_: str) -> HttpResponse:
    conversation = await in_thread(own_conversation, request, id_)
    file = await _receive(request, conversation.owner)
    return JsonResponse(files.described(file, address_of(file, conversation.pk)), status=201)


@csrf_exempt
@handle_errors(as_json, "GET")
async def download_by_api(request: HttpRequest, id_: str, file_id: uuid.UUID) -> HttpResponse:
    return await in_thread(lambda: _respond(request, own_conversation(request, id_).owner, file_id))


async def _receive(request: HttpRequest, owner: str) -> Attachment:
    for limit in ("files from an address", "files from an address in a day"):
        await in_thread(throttling.count, limit, client_address(request))
    return await in_file_thread(_receive_within_share, request, owner)


def _receive_within_share(request: HttpRequest, owner: str) -> Attachment:
    """Stores the upload, and counts it against the address's daily share of storage.

    What is stored counts, not what is sent: a phone's photo shrinks, and a small file can grow.
    """
    address = client_address(request)
    throttling.count(throttling.STORED_KILOBYTES, address)
    file = files.receive(request, owner)
    with suppress(throttling.Throttled):  # This one is stored. The next is refused.
        throttling.count(throttling.STORED_KILOBYTES, address, cost=file.size // 1024)
    return file


def _respond(request: HttpRequest, owner: str, file_id: uuid.UUID) -> HttpResponse:
    throttling.count("reads from an address", client_address(request))
    return files.respond(request, store.open_to_customer(owner), file_id)
