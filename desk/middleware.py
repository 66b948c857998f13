"""Factdesk's own middleware. All of it is async, so that the async views stay on the event loop."""

from collections.abc import Awaitable, Callable

from django.http import HttpRequest, HttpResponseBase
from django.urls import resolve
from django.utils.decorators import async_only_middleware

from desk import security

Handler = Callable[[HttpRequest], Awaitable[HttpResponseBase]]
MONITORING_PATHS = ("/healthz", "/metrics")


@async_only_middleware
def content_security_policy(get_response: Handler) -> Handler:
    async def middleware(request: HttpRequest) -> HttpResponseBase:
        response = await get_response(request)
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
        response["X-Content-Type-Options"] = "nosniff"
        response["Cache-Control"] = "no-store"
        response["Content-Length"] = len(response.content)
        response[security.HEADER] = security.policy()
        return response

    return middleware


@async_only_middleware
def secure_cookies(get_response: Handler) -> Handler:
    """A cookie that was set over HTTPS is never sent without it. The address may change while the desk runs."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        response = await get_response(request)
        if request.is_secure():
            for cookie in response.cookies.values():
                cookie["secure"] = True
        return response

    return middleware
