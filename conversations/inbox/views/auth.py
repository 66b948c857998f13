"""Staff sign-in, permission checks and page rendering."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.decorators import login_required, permission_required
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache

from conversations.http import throttling
from desk.models import DeskSettings
from desk.proxies import client_address

VIEW = "conversations.view_conversation"
CHANGE = "conversations.change_conversation"
HANDLE_ORDERS = "conversations.handle_order"


def staff_required(*permissions: str) -> Callable[[Any], Any]:
    """Sends a visitor to the sign-in page, and answers 403 to an account that lacks one of the permissions."""

    def decorate(view: Any) -> Any:
        permitted = permission_required(permissions, raise_exception=True)(view)

        @wraps(view)
        def check(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            # htmx would follow a redirect and take the sign-in page for the answer, so it gets 403.
            if is_htmx(request):
                return permitted(request, *args, **kwargs)
            return login_required(permitted)(request, *args, **kwargs)

        return never_cache(check)

    return decorate


def is_htmx(request: HttpRequest) -> bool:
    return bool(request.htmx)  # type: ignore[attr-defined]  # Set by django-htmx's middleware.


def staff_user(request: HttpRequest) -> User:
    """The signed-in user of a view that has `staff_required`."""
    return cast(User, request.user)


def render_page(request: HttpRequest, template: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    desk = DeskSettings.load()
    with timezone.override(desk.zone):
        return render(request, f"staff/{template}.html", {"desk": desk, **context}, status=status)


def throttled(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Limits sign-ins per IP address. django-axes does not, as it locks out one username at a time."""

    @wraps(view)
    def sign_in(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            if request.method == "POST":
                throttling.count("sign-ins from an address", client_address(request))
        except throttling.Throttled:
            return render(request, "staff/locked_out.html", status=429)
        return view(request, *args, **kwargs)

    return sign_in


@method_decorator(throttled, name="dispatch")
class SignIn(LoginView):
    template_name = "staff/login.html"

    def get_success_url(self) -> str:
        user = staff_user(self.request)
        url = super().get_success_url()
        works_in_the_admin = user.is_staff and not user.has_perm(VIEW)
        if works_in_the_admin and url == reverse("staff:conversations"):
            return reverse("admin:index")
        return url
