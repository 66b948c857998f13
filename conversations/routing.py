"""The WebSocket routes."""

from django.urls import path, re_path

from conversations.consumers import base, customer, staff

websocket_urlpatterns = [
    path("ws/chat", customer.CustomerSocket.as_asgi()),
    path("ws/embed", customer.FramedSocket.as_asgi()),
    path("ws/staff", staff.StaffSocket.as_asgi()),
    re_path("", base.NoSuchSocket.as_asgi()),
]
