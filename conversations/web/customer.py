"""The customer's page, and the requests that it makes. A visitor reaches only their own conversations."""

from functools import wraps
from typing import Any

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt, csrf_protect, ensure_csrf_cookie
from django.views.decorators.http import require_safe

from catalog.models import Faq, Item, Policy
from conversations import handoff, live, runner, throttling, transcript
from conversations.inputs import MAX_MESSAGE_LENGTH, Refused, checked_client_id, checked_viewing, cursor
from conversations.models import Conversation, Message
from conversations.web import actions
from conversations.web.refusals import View, answering, as_text
from conversations.web.updates import current_conversation, render_update, update_for, with_changes
from conversations.web.visitors import COOKIE, Visitor, is_a_secret, visitor_of
from desk.db import sql
from desk.db.locks import one_at_a_time
from desk.db.threads import in_thread
from desk.models import DeskSettings
from desk.proxies import client_address
from desk.security import bearer_token

COOKIE_SECONDS = 180 * 24 * 3600
# People often send one thought in several messages. Waiting this long lets one reply cover them.
BURST_PAUSE = 0.3
SUGGESTIONS = 4
REPLIES_RECHECKED = 100
_HOLDING_IT = """WHERE owner = %s AND EXISTS (SELECT 1 FROM conversations_message
    WHERE conversation_id = conversations_conversation.id AND client_id = %s AND NOT (client_id = ''))"""


def posted_by_the_page(view: View) -> View:
    """No other site can make a browser send a bearer token, so only the cookie needs a CSRF token beside it."""
    protected = csrf_protect(view)

    @wraps(view)
    async def choose(request: HttpRequest) -> HttpResponseBase:
        return await (view if bearer_token(request) else protected)(request)

    return csrf_exempt(answering(as_text, "POST")(choose))


def page_context() -> dict[str, Any]:
    desk = DeskSettings.load()
    return {"desk": desk, "questions": _first_questions(desk), "max_length": MAX_MESSAGE_LENGTH}


@require_safe
@never_cache
@ensure_csrf_cookie
def page(request: HttpRequest) -> HttpResponse:
    secret = request.COOKIES[COOKIE] if is_a_secret(request.COOKIES.get(COOKIE)) else transcript.new_secret()
    response = render(request, "chat/page.html", page_context() | update_for(transcript.owner_of(secret)))
    response.set_cookie(
        COOKIE, secret, COOKIE_SECONDS, httponly=True, samesite="Lax", secure=settings.SESSION_COOKIE_SECURE
    )
    return response


@posted_by_the_page
async def send(request: HttpRequest) -> HttpResponse:
    visitor, seen = visitor_of(request), _seen(request.POST)
    message, is_new = await in_thread(_accept, request, visitor)
    if message.turn:
        runner.answer(message.turn, has_new_input=is_new, pause=BURST_PAUSE)
    return await _update(visitor, *seen)


@posted_by_the_page
async def act(request: HttpRequest) -> HttpResponse:
    visitor, seen = visitor_of(request), _seen(request.POST)
    await in_thread(_act, request, visitor)
    return await _update(visitor, *seen)


@posted_by_the_page
async def start_over(request: HttpRequest) -> HttpResponse:
    await in_thread(_start_over, request, visitor := visitor_of(request))
    return await _update(visitor, "", 0)


@answering(as_text, "GET", "HEAD")
async def poll(request: HttpRequest) -> HttpResponse:
    await in_thread(throttling.count, "reads from an address", client_address(request))
    return await _update(visitor_of(request), *_seen(request.GET))


@answering(as_text, "GET", "HEAD")
async def changes(request: HttpRequest) -> HttpResponse:
    """For each card on the page, what has changed since it was read."""

    def recheck() -> str:
        throttling.count("reads from an address", client_address(request))
        conversation = current_conversation(visitor_of(request).owner)
        replies = Message.objects.filter(conversation=conversation, role=Message.Role.ASSISTANT).order_by("-seq")
        return render_to_string("chat/changes.html", {"chat": with_changes(list(replies[:REPLIES_RECHECKED]))})

    return HttpResponse(await in_thread(recheck))


def _seen(fields: actions.Fields) -> tuple[str, int]:
    return fields.get("conversation", ""), cursor(fields.get("after", "0"))


async def _update(visitor: Visitor, conversation: str, after: int) -> HttpResponse:
    return HttpResponse(await in_thread(lambda: render_update(update_for(visitor.owner, conversation, after))))


def _accept(request: HttpRequest, visitor: Visitor) -> tuple[Message, bool]:
    throttling.count("messages from an address", client_address(request))
    throttling.count("messages of a conversation", visitor.owner)
    client_id, viewing = checked_client_id(request.POST.get("client_id")), checked_viewing(request.POST.get("product"))
    with transaction.atomic():
        one_at_a_time(visitor.owner)
        # A resend may arrive after the customer has begun a new conversation.
        conversation = sql.first(Conversation, _HOLDING_IT, visitor.owner, client_id) or current_conversation(
            visitor.owner
        )
        conversation = conversation or _begin(request, visitor)
        return transcript.accept(conversation, client_id, request.POST.get("text", ""), viewing, visitor.identity)


def _act(request: HttpRequest, visitor: Visitor) -> None:
    throttling.count("actions from an address", client_address(request))
    with transaction.atomic():
        one_at_a_time(visitor.owner)
        conversation = current_conversation(visitor.owner) or _begin(request, visitor)
        if conversation.last_seq and request.POST.get("conversation", "") not in ("", str(conversation.pk)):
            raise Refused("A new conversation has begun in another tab. Reload the page.", 409)
        actions.perform(conversation, request.POST)


@transaction.atomic
def _start_over(request: HttpRequest, visitor: Visitor) -> None:
    one_at_a_time(visitor.owner)
    if (conversation := current_conversation(visitor.owner)) and conversation.last_seq:
        if not handoff.is_owed_a_letter(conversation):
            handoff.close(conversation)
        live.announce_change(_begin(request, visitor))


def _begin(request: HttpRequest, visitor: Visitor) -> Conversation:
    throttling.count("conversations from an address", client_address(request))
    return Conversation.objects.create(owner=visitor.owner, identity=visitor.identity)


def _first_questions(desk: DeskSettings) -> list[str]:
    if written := [line.strip() for line in desk.suggested_questions.splitlines() if line.strip()]:
        return written[:SUGGESTIONS]
    questions = ["What do you sell?"] if Item.objects.filter(active=True).exists() else []
    questions += Faq.objects.filter(active=True, about=None).order_by("id").values_list("title", flat=True)[:2]
    questions += Policy.objects.filter(active=True).order_by("id").values_list("title", flat=True)[:2]
    return questions[:SUGGESTIONS]
