"""The chat on another site: a script that adds a launcher, and the page that it frames. Neither uses a cookie."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from conversations.channels import visitors
from conversations.channels.web.chat import render_page
from conversations.chat import owners
from conversations.chat.lifecycle import transfer_on_sign_in
from conversations.exceptions import Refused
from conversations.http import throttling
from conversations.http.errors import as_json, handle_errors
from conversations.http.language import page_language
from desk import observations, security
from desk.address import public_url
from desk.db.threads import in_thread
from desk.lists import is_listed, read_origins
from desk.models import DeskSettings
from desk.proxies import client_address
from desk.theme import text_colour_on


@require_safe
@cache_control(public=True, max_age=600)
def script(request: HttpRequest) -> HttpResponse:
    # With no scheme, as the desk may not know that its proxy has HTTPS.
    address = public_url() or f"//{request.get_host()}"
    return render(request, "chat/widget.js", {"address": address}, "text/javascript; charset=utf-8")


@handle_errors(as_json, "GET")
async def appearance(request: HttpRequest) -> JsonResponse:
    """The launcher's words and colours. Any site may read the refusal, so that its developer sees the cause."""
    desk = await in_thread(_settings_for, request.headers.get("Origin", ""))
    headers = {"Access-Control-Allow-Origin": "*", "Vary": "Origin"}
    if desk is None:
        reason = "This site may not show the widget. Add its origin in the desk's admin, under Widget."
        return JsonResponse({"error": reason}, status=403, headers=headers)
    colours = {"accent": desk.accent_colour, "onAccent": text_colour_on(desk.accent_colour)}
    language = page_language(request, desk)
    with translation.override(language):
        labels = {"label": _("Chat with {name}"), "unreadLabel": _("Chat with {name}, {count} unread")}
    return JsonResponse({"name": desk.name, "language": language, **labels, **colours}, headers=headers)


def _settings_for(origin: str) -> DeskSettings | None:
    """Returns the desk's settings, and records that the widget was seen at this origin. None if it may not show it."""
    desk = DeskSettings.load()
    if not is_listed(origin, read_origins(desk.widget_origins)):
        return None
    observations.record_in_passing(observations.WIDGET, origin, pause=2)
    return desk


@require_safe
@never_cache
@xframe_options_exempt
def framed_page(request: HttpRequest) -> HttpResponse:
    desk = DeskSettings.load()
    response = render_page(request, desk, {"is_framed": True})
    response[security.HEADER] = security.policy(read_origins(desk.widget_origins) or ["'none'"])
    return response


@csrf_exempt
@handle_errors(as_json, "POST")
async def session(request: HttpRequest) -> JsonResponse:
    """Gives the framed page its token. The shop's page stores `secret`, which identifies an anonymous visitor."""
    await in_thread(throttling.count, "reads from an address", client_address(request))
    secret = request.POST["secret"] if visitors.is_a_secret(request.POST.get("secret")) else owners.new_secret()
    token = secret
    problem = ""
    if signed := request.POST.get("identity"):
        try:
            token = visitors.token_for(signed)
        except Refused as refusal:
            problem = str(refusal)
    visitor = visitors.visitor_for_token(token)
    assert visitor is not None
    if visitor.identity:
        await in_thread(transfer_on_sign_in, owners.owner_of(secret), visitor.owner, visitor.identity)
    return JsonResponse({"secret": secret, "token": token, "scope": visitor.owner[-12:], "problem": problem})
