"""Lets a customer see, download and erase their notes, and download a summary of their conversation."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.translation import gettext_lazy
from django.views.decorators.csrf import csrf_exempt

from conversations.channels.api import own_conversation
from conversations.channels.visitors import visitor_of
from conversations.channels.web.chat import csrf_or_bearer_post
from conversations.chat import summary_docx
from conversations.chat.lifecycle import current_conversation
from conversations.customers import history, notes
from conversations.exceptions import Refused
from conversations.http import throttling
from conversations.http.errors import as_json, as_text, handle_errors
from conversations.http.language import page_language
from conversations.models import Conversation
from conversations.orders import summary_task
from desk import audit
from desk.db.threads import in_thread
from desk.models import DeskSettings
from desk.proxies import client_address


@handle_errors(as_text, "GET")
async def own_notes(request: HttpRequest) -> HttpResponse:
    owner = visitor_of(request).owner
    respond = _as_json if "download" in request.GET else _as_html
    return await in_thread(respond, request, owner)


@csrf_or_bearer_post
async def erase_notes(request: HttpRequest) -> HttpResponse:
    owner = visitor_of(request).owner
    await in_thread(notes.erase, owner, audit.CUSTOMER, request.POST.get("note"))
    return await in_thread(_as_html, request, owner)


@handle_errors(as_text, "GET")
async def summary(request: HttpRequest) -> HttpResponse:
    return await in_thread(lambda: _summary(request, current_conversation(visitor_of(request).owner)))


@csrf_exempt
@handle_errors(as_json, "GET", "DELETE")
async def notes_by_api(request: HttpRequest, id_: str) -> HttpResponse:
    owner = (await in_thread(own_conversation, request, id_)).owner
    if request.method == "DELETE":
        await in_thread(notes.erase, owner, audit.CUSTOMER)
    return await in_thread(_as_json, request, owner)


@csrf_exempt
@handle_errors(as_json, "GET")
async def summary_by_api(request: HttpRequest, id_: str) -> HttpResponse:
    return await in_thread(lambda: _summary(request, own_conversation(request, id_)))


def _as_html(request: HttpRequest, owner: str) -> HttpResponse:
    throttling.count("reads from an address", client_address(request))
    context = {"notes": notes.notes_of(owner), "recalls_chats": history.recalled_replies(owner).exists()}
    with translation.override(page_language(request, DeskSettings.load())):
        return HttpResponse(render_to_string("chat/notes.html", context))


def _as_json(request: HttpRequest, owner: str) -> HttpResponse:
    throttling.count("reads from an address", client_address(request))
    return JsonResponse({"notes": list(map(notes.as_json, notes.notes_of(owner)))}, json_dumps_params={"indent": 2})


def _summary(request: HttpRequest, conversation: Conversation | None) -> HttpResponse:
    throttling.count("actions from an address", client_address(request))
    if conversation is None or not summary_docx.has_something_to_say(conversation):
        raise Refused(gettext_lazy("There is nothing to put in a summary yet."), 404)
    document = summary_docx.document(conversation)
    summary_task.note_a_download(conversation)
    disposition = {"Content-Disposition": f'attachment; filename="{summary_docx.FILE_NAME}"'}
    return HttpResponse(document, summary_docx.MEDIA_TYPE, headers=disposition)
