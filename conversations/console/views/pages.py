"""What the admin's own pages share."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRedirect

from conversations.inbox.views.auth import is_htmx


def admin_page(*permissions: str) -> Callable[[Any], Any]:
    """Makes a view an admin page, which answers 403 to an account that lacks one of the permissions."""

    def decorate(view: Any) -> Any:
        permitted = permission_required(permissions, raise_exception=True)(view)
        return admin.site.admin_view(permitted)

    return decorate


def render_page(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Renders a template of the console. htmx gets the whole page too, and takes the parts that it needs."""
    return render(request, f"admin/console/{template}.html", admin.site.each_context(request) | context)


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    return HttpResponseClientRedirect(url) if is_htmx(request) else redirect(url)
