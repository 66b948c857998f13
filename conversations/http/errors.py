"""Turns errors in a customer's request into responses that name the cause."""

import logging
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils import translation
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy, gettext_noop
from django.views.decorators.cache import cache_control

from conversations.exceptions import Refused
from conversations.http.language import browser_language
from conversations.http.throttling import Throttled
from conversations.validators import MAX_MESSAGE_LENGTH
from desk.languages import ENGLISH

View = Callable[..., Coroutine[Any, Any, HttpResponseBase]]
NOT_STORED = gettext_noop("This was not sent, because the desk cannot store anything just now. Try again shortly.")
TOO_LARGE = f"The request is too large. A message may have {MAX_MESSAGE_LENGTH:,} characters."

logger = logging.getLogger(__name__)


def as_json(reason: str, status: int) -> HttpResponse:
    return JsonResponse({"error": reason}, status=status)


def as_text(reason: str, status: int) -> HttpResponse:
    return HttpResponse(reason, "text/plain; charset=utf-8", status=status)


def handle_errors(respond: Callable[[str, int], HttpResponse], *methods: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        @cache_control(no_store=True)
        async def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if request.method not in methods:
                response = respond(f"Use {', '.join(methods)}.", 405)
                return _with_header(response, "Allow", ", ".join(methods))
            try:
                return await view(request, *args, **kwargs)
            except Throttled as refusal:
                response = respond(_translated(refusal, request), refusal.status)
                return _with_header(response, "Retry-After", refusal.seconds)
            except Refused as refusal:
                return respond(_translated(refusal, request), refusal.status)
            except RequestDataTooBig:
                return respond(TOO_LARGE, 413)
            except (DatabaseError, InterfaceError) as error:
                logger.error("The database refused a customer's request (%s).", error)
                response = respond(_translated(gettext_lazy(NOT_STORED), request), 503)
                return _with_header(response, "Retry-After", 5)

        return guarded

    return decorate


def _translated(reason: Refused | Promise, request: HttpRequest) -> str:
    """The reason in the browser's language. The desk's setting is not read, because the database may be what failed."""
    with translation.override(browser_language(request) or ENGLISH):
        return str(reason)


def _with_header(response: HttpResponse, header: str, value: str | int) -> HttpResponse:
    response[header] = value
    return response
