import os
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.core.asgi import get_asgi_application

from desk.db import step_queue
from desk.middleware import TURN_PATHS
from desk.proxies import counted_as, through_proxies

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "desk.settings")
http = get_asgi_application()

from conversations.routing import websocket_urlpatterns  # noqa: E402  (needs Django to be set up)
from desk.address import with_browsers_scheme  # noqa: E402

_router = ProtocolTypeRouter({"http": http, "websocket": URLRouter(websocket_urlpatterns)})


async def application(scope: dict[str, Any], receive: Any, send: Any) -> None:
    scope = with_browsers_scheme(through_proxies(scope))
    if settings.RATE_LIMITS:
        step_queue.visitor.set(counted_as((scope.get("client") or [""])[0]))
    # Calling the handler itself would start a thread, which a turn's request has no use for.
    is_for_a_turn = scope["type"] == "http" and not scope.get("root_path") and TURN_PATHS.fullmatch(scope["path"])
    await (http.handle if is_for_a_turn else _router)(scope, receive, send)
