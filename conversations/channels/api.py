"""The JSON API for customers' conversations. It runs the same turn as the page."""

import asyncio
import json
import uuid
from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.csrf import csrf_exempt

from conversations.channels import buttons, visitors
from conversations.channels.web.updates import stage_of
from conversations.chat import transcript
from conversations.chat.files import described
from conversations.chat.lifecycle import owned_conversation
from conversations.exceptions import Refused
from conversations.http import throttling
from conversations.http.errors import as_json as error
from conversations.http.errors import handle_errors
from conversations.http.language import browser_language, checked_language
from conversations.models import Attachment, Conversation, Message, Turn
from conversations.orders import lookups
from conversations.realtime import broadcast
from conversations.turns import runner
from conversations.validators import checked_viewing, cursor
from desk.db.threads import in_thread
from desk.proxies import client_address
from desk.security import bearer_token

POLL_SECONDS = 0.2


@csrf_exempt
@cache_control(no_store=True)
async def not_found(request: HttpRequest) -> HttpResponse:
    return error("There is no such route.", 404)


@csrf_exempt
@handle_errors(error, "POST")
async def conversations(request: HttpRequest) -> JsonResponse:
    def start() -> JsonResponse:
        throttling.count("conversations from an address", client_address(request))
        # The body was once ignored, so it is read only if it has one of these fields.
        body = _body(request) if b'"identity"' in request.body or b'"language"' in request.body else {}
        signed, language = body.get("identity"), checked_language(body.get("language")) or browser_language(request)
        token = visitors.token_for(signed) if signed else transcript.new_secret()
        visitor = visitors.visitor_for_token(token)
        assert visitor is not None
        conversation = Conversation.objects.create(owner=visitor.owner, identity=visitor.identity, language=language)
        return JsonResponse({"id": conversation.id, "token": token}, status=201)

    return await in_thread(start)


@csrf_exempt
@handle_errors(error, "GET", "POST")
async def messages(request: HttpRequest, id_: str) -> JsonResponse:
    if request.method == "GET":
        return await in_thread(_read, request, id_)
    message, is_new = await in_thread(_accept, request, id_)
    reply = message.turn and await _reply_to(message.turn, throttling.limited_as(request), is_new)
    sent = await in_thread(as_json, message) if message.file_count else as_json(message)
    return JsonResponse({"message": sent, "reply": reply and as_json(reply)})


@csrf_exempt
@handle_errors(error, "POST")
async def act(request: HttpRequest, id_: str) -> JsonResponse:
    def perform() -> JsonResponse:
        throttling.count("actions from an address", client_address(request))
        buttons.perform(conversation := own_conversation(request, id_), _body(request))
        return _listing(Conversation.objects.get(pk=conversation.pk), after=conversation.last_seq)

    return await lookups.run_in_threads(perform)


def as_json(message: Message) -> dict[str, Any]:
    data: dict[str, Any] = {"seq": message.seq, "role": message.role, "text": message.text}
    if message.role == Message.Role.ASSISTANT:
        for name in ("sources", "suggestions"):
            data[name] = [{field: card[field] for field in ("kind", "key", "title")} for card in getattr(message, name)]
        data["outcome"] = message.outcome
        data |= {"choices": message.choices} if message.choices else {}
        if (labels := [label for _, label in message.labelled_choices]) != message.choices:
            data["choice_labels"] = labels
    if message.files:
        data["attachments"] = [described(file, address_of(file, message.conversation_id)) for file in message.files]
    return data | ({"buttons": message.buttons} if message.buttons else {})


def address_of(file: Attachment, conversation: uuid.UUID) -> str:
    return reverse("attachment_by_api", args=[conversation, file.pk])


def own_conversation(request: HttpRequest, id_: str) -> Conversation:
    with suppress(ValueError):
        visitor = visitors.visitor_for_token(bearer_token(request))
        if visitor and (conversation := owned_conversation(visitor.owner, uuid.UUID(id_))):
            return conversation
    raise Refused("There is no such conversation, or the token is not its own.", 404)


def _body(request: HttpRequest) -> dict[str, Any]:
    try:
        body = json.loads(request.body)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Refused('The body must be a JSON object, such as {"client_id": "...", "text": "..."}.')
    return body


def _read(request: HttpRequest, id_: str) -> JsonResponse:
    throttling.count("reads from an address", client_address(request))
    return _listing(own_conversation(request, id_), cursor(request.GET.get("after", "0")))


def _listing(conversation: Conversation, after: int) -> JsonResponse:
    later = conversation.messages.filter(seq__gt=after)
    listing = {"messages": [as_json(message) for message in later], "state": conversation.state}
    return JsonResponse(listing, headers={"Factdesk-Busy": "true"} if stage_of(conversation) == broadcast.BUSY else {})


def _accept(request: HttpRequest, id_: str) -> tuple[Message, bool]:
    throttling.count("messages from an address", client_address(request))
    conversation, body = own_conversation(request, id_), _body(request)
    throttling.count("messages of a conversation", conversation.pk)
    return transcript.accept(
        conversation,
        body.get("client_id"),
        body.get("text"),
        checked_viewing(body.get("product")),
        attachments=body.get("attachments"),
    )


async def _reply_to(turn: Turn, visitor: str, is_new: bool) -> Message | None:
    """Waits for the turn's reply. If another process has the turn, or it could not be stored yet, this polls."""
    is_pending = turn.state == Turn.State.PENDING
    while True:
        task = runner.answer(turn, visitor, has_new_input=is_new) if is_pending else None
        if task and (reply := await asyncio.shield(task)):
            return reply
        reply, is_pending = await in_thread(_stored_reply, turn.pk)
        if not is_pending:
            return reply
        is_new = False
        await asyncio.sleep(POLL_SECONDS)


def _stored_reply(turn_id: int) -> tuple[Message | None, bool]:
    is_pending = Turn.objects.filter(pk=turn_id, state=Turn.State.PENDING).exists()
    return Message.objects.filter(turn=turn_id, role=Message.Role.ASSISTANT).first(), is_pending
