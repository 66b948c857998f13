"""Factdesk's own middleware."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponseBase
from django.middleware.clickjacking import XFrameOptionsMiddleware
from django.middleware.common import CommonMiddleware
from django.middleware.security import SecurityMiddleware
from django.urls import resolve
from django.utils.decorators import async_only_middleware

from desk import security

Handler = Callable[[HttpRequest], Awaitable[HttpResponseBase]]
MONITORING_PATHS = ("/healthz", "/metrics")
# The requests of a turn. Their views are async, use no session, and check any CSRF token themselves.
TURN_PATHS = re.compile(r"/api/v1/conversations(/[^/]+/messages)?|/chat/send")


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


@async_only_middleware
def turn_requests(get_response: Handler) -> Handler:
    """Keeps them on the event loop. The sync middleware would hold a thread for each, until its reply is written."""
    hooks: list[Any] = [each(get_response) for each in (SecurityMiddleware, CommonMiddleware, XFrameOptionsMiddleware)]

    async def call_view(request: HttpRequest) -> HttpResponseBase:
        for hook in hooks:
            if hasattr(hook, "process_request") and (redirect := hook.process_request(request)):
                return redirect
        request.resolver_match = match = resolve(request.path_info)
        return await match.func(request, **match.kwargs)

    respond: Any = convert_exception_to_response(call_view)

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        if not TURN_PATHS.fullmatch(request.path_info):
            return await get_response(request)
        response = await respond(request)
        response.headers.setdefault(security.HEADER, security.policy())
        for hook in reversed(hooks):
            response = hook.process_response(request, response)
        return response

    return middleware
