"""The WebSocket routes."""

from django.urls import path, re_path

from conversations.consumers import base, customer, staff

websocket_urlpatterns = [
    path("ws/chat", customer.CustomerConsumer.as_asgi()),
    path("ws/embed", customer.WidgetConsumer.as_asgi()),
    path("ws/staff", staff.StaffConsumer.as_asgi()),
    re_path("", base.NotFoundConsumer.as_asgi()),
]
