"""For forms outside a conversation: a page's script gets a bare answer, and a plain form is sent back to its page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from conversations.inputs import Refused
from conversations.web.refusals import as_text
from conversations.web.staff.access import needs


def posted(page: str, *permissions: str) -> Callable[[Callable[..., None]], Any]:
    def decorate(change: Callable[..., None]) -> Any:
        @needs(*permissions)
        @require_POST
        @wraps(change)
        def view(request: HttpRequest, **arguments: Any) -> HttpResponse:
            is_by_script = "X-Requested-With" in request.headers
            try:
                change(request, **arguments)
            except Refused as refusal:
                if is_by_script:
                    return as_text(str(refusal), refusal.status)
                messages.error(request, str(refusal))
            return HttpResponse(status=204) if is_by_script else redirect(page)

        return view

    return decorate
