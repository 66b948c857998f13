import os
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application

from desk.proxies import through_proxies

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "desk.settings")
http = get_asgi_application()

from conversations.routing import websocket_urlpatterns  # noqa: E402  (needs Django to be set up)
from desk.address import with_browsers_scheme  # noqa: E402

_router = ProtocolTypeRouter({"http": http, "websocket": URLRouter(websocket_urlpatterns)})


async def application(scope: dict[str, Any], receive: Any, send: Any) -> None:
    scope = through_proxies(scope)
    scope = with_browsers_scheme(scope)
    await _router(scope, receive, send)
