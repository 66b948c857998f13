"""The WebSocket routes."""

from django.urls import path, re_path

from conversations.channels.web.consumers import CustomerConsumer, WidgetConsumer
from conversations.inbox.consumers import StaffConsumer
from conversations.realtime.consumers import NotFoundConsumer

websocket_urlpatterns = [
    path("ws/chat", CustomerConsumer.as_asgi()),
    path("ws/embed", WidgetConsumer.as_asgi()),
    path("ws/staff", StaffConsumer.as_asgi()),
    re_path("", NotFoundConsumer.as_asgi()),
]
