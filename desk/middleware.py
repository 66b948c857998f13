"""Factdesk's own middleware."""

from collections.abc import Awaitable, Callable

from django.http import HttpRequest, HttpResponseBase
from django.urls import resolve
from django.utils.decorators import async_only_middleware

from desk import security

Handler = Callable[[HttpRequest], Awaitable[HttpResponseBase]]
MONITORING_PATHS = ("/healthz", "/metrics")


def content_security_policy(
    get_response: Callable[[HttpRequest], HttpResponseBase],
) -> Callable[[HttpRequest], HttpResponseBase]:
    """Sync on purpose, and last in MIDDLEWARE.

    Django then runs all its own middleware in one trip to a thread. In an async chain each hook makes its own trip.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault(security.HEADER, security.policy())
        return response

    return middleware


@async_only_middleware
def monitoring(get_response: Handler) -> Handler:
    """Load balancers and Prometheus ask by IP address over plain HTTP, so they skip the host check and redirect."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path not in MONITORING_PATHS:
            return await get_response(request)
        response = await resolve(request.path).func(request)
        response["X-Content-Type-Options"], response["Cache-Control"] = "nosniff", "no-store"
        response["Content-Length"], response[security.HEADER] = len(response.content), security.policy()
        return response

    return middleware
