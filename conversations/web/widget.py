"""The chat on another site: a script that adds a launcher, and the page that it frames. Neither uses a cookie."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from conversations import throttling, transcript
from conversations.inputs import Refused
from conversations.models import Conversation
from conversations.web import visitors
from conversations.web.customer import page_context
from conversations.web.refusals import answering, as_json
from conversations.web.updates import current_conversation
from desk import security
from desk.db.threads import in_thread
from desk.lists import is_listed, read_origins
from desk.models import DeskSettings
from desk.proxies import client_address
from desk.theme import text_colour_on


@require_safe
@cache_control(public=True, max_age=600)
def script(request: HttpRequest) -> HttpResponse:
    source = settings.STATICFILES_DIRS[0] / "desk" / "widget.js"
    return HttpResponse(source.read_bytes(), "text/javascript; charset=utf-8")


@answering(as_json, "GET")
async def look(request: HttpRequest) -> JsonResponse:
    """What the launcher needs. Any site may read the refusal, so that its developer learns what to do."""
    desk, origin = await in_thread(DeskSettings.load), request.headers.get("Origin", "")
    headers = {"Access-Control-Allow-Origin": "*", "Vary": "Origin"}
    if not is_listed(origin, read_origins(desk.widget_origins)):
        reason = "This site may not show the widget. Add its origin to the desk's settings, under Widget."
        return JsonResponse({"error": reason}, status=403, headers=headers)
    colours = {"accent": desk.accent_colour, "onAccent": text_colour_on(desk.accent_colour)}
    return JsonResponse({"name": desk.name, **colours}, headers=headers)


@require_safe
@never_cache
@xframe_options_exempt
def framed_page(request: HttpRequest) -> HttpResponse:
    context = page_context()
    response = render(request, "chat/page.html", context | {"is_framed": True})
    response[security.HEADER] = security.policy(read_origins(context["desk"].widget_origins) or ["'none'"])
    return response


@csrf_exempt
@answering(as_json, "POST")
async def session(request: HttpRequest) -> JsonResponse:
    """Gives the framed page its token. `secret` is for the host page to keep: it is the visitor when signed out."""
    await in_thread(throttling.count, "reads from an address", client_address(request))
    secret = request.POST["secret"] if visitors.is_a_secret(request.POST.get("secret")) else transcript.new_secret()
    token, problem = secret, ""
    if signed := request.POST.get("identity"):
        try:
            token = visitors.token_for(signed)
        except Refused as refusal:
            problem = str(refusal)
    visitor = visitors.holder_of(token)
    assert visitor is not None
    if visitor.identity:
        await in_thread(_bring_along, transcript.owner_of(secret), visitor)
    return JsonResponse({"secret": secret, "token": token, "scope": visitor.owner[-12:], "problem": problem})


def _bring_along(anonymous: str, visitor: visitors.Visitor) -> None:
    """Someone who signs in while talking to a person must not lose them."""
    ongoing = current_conversation(anonymous)
    if ongoing and ongoing.state in (Conversation.State.WAITING, Conversation.State.STAFF):
        with transcript.editing(ongoing.pk) as conversation:
            conversation.owner, conversation.identity = visitor.owner, visitor.identity
