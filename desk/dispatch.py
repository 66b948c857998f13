"""Sends each HTTP request to the lightest handler that can serve it."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponseBase
from servestatic import ServeStaticASGI

from desk import security

Application = Callable[..., Any]
# A load balancer or a scraper asks by address. Anything else must name an allowed host, as on the pages.
_ANY_HOST = ("/healthz", "/metrics")


class WithoutMiddleware(ASGIHandler):
    """For async views that use no session. Each middleware and signal would cost them a switch of threads."""

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware = self._template_response_middleware = self._exception_middleware = ()
        self._middleware_chain = convert_exception_to_response(self._respond)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        with body:
            request, response = self.create_request(scope, body)
            await self.send_response(response or await self._middleware_chain(request), send)  # type: ignore[misc, arg-type]

    async def _respond(self, request: HttpRequest) -> HttpResponseBase:
        if request.path not in _ANY_HOST:
            request.get_host()
        response = await self._get_response_async(request)  # type: ignore[attr-defined]
        response["X-Content-Type-Options"], response[security.HEADER] = "nosniff", security.policy()
        response["Content-Length"] = len(response.content)
        response.headers.setdefault("Cache-Control", "no-store")
        return response


def _static_files() -> Application:
    files = ServeStaticASGI(None)
    for finder in get_finders():
        for storage in getattr(finder, "storages", {}).values():
            files.add_files(storage.location, prefix=settings.STATIC_URL)
    return files


def dispatcher(django: Application) -> Application:
    handlers: dict[str, Application] = {
        settings.STATIC_URL: _static_files(),
        # These are synchronous, and need the signals that close a thread's database connection.
        "/api/v1/catalog/": django,
        **dict.fromkeys(("/api/", "/chat/", *_ANY_HOST), WithoutMiddleware()),
        "": django,
    }

    async def application(scope: dict[str, Any], receive: Any, send: Any) -> None:
        handler = next(handler for prefix, handler in handlers.items() if scope["path"].startswith(prefix))
        await handler(scope, receive, send)

    return application
