"""Staff's forms. A page's script gets a bare answer and refreshes itself, and a plain form gets a whole page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from conversations.exceptions import Refused
from conversations.views.errors import NOT_STORED, as_text
from conversations.views.staff.auth import staff_required

Afterwards = Callable[[HttpRequest, str, Any], HttpResponse]


def posted(afterwards: Afterwards, *permissions: str) -> Callable[[Callable[..., None]], Any]:
    """`afterwards` is given the reason for a refusal, or ""."""

    def decorate(change: Callable[..., None]) -> Any:
        @staff_required(*permissions)
        @require_POST
        @wraps(change)
        def view(request: HttpRequest, id_: Any) -> HttpResponse:
            reason, status = "", 204
            try:
                change(request, id_)
            except Refused as refusal:
                reason, status = str(refusal), refusal.status
            except DatabaseError:
                reason, status = NOT_STORED, 503
            return (
                as_text(reason, status) if "X-Requested-With" in request.headers else afterwards(request, reason, id_)
            )

        return view

    return decorate


def back_to(page: str) -> Afterwards:
    def afterwards(request: HttpRequest, reason: str, id_: Any) -> HttpResponse:
        messages.error(request, reason)  # An empty one is dropped.
        return redirect(page)

    return afterwards
