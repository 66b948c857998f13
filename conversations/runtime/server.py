"""Daphne on a socket that is already bound, with a limit on request bodies and a graceful shutdown.

Importing this installs Twisted's asyncio reactor.
"""

import asyncio
import contextvars
import json
import socket
from typing import Any

from daphne.server import Server, twisted_loop  # isort: skip  (it must choose the reactor)
from channels.layers import get_channel_layer
from daphne.http_protocol import WebRequest
from django.conf import settings
from twisted.internet import defer, reactor

from catalog.importing.archives import MAX_FILE_BYTES
from conversations.attachments import limits
from conversations.attachments.cleaning import TOO_LARGE
from conversations.pipeline import runner
from conversations.realtime import broadcast

MAX_SOCKET_MESSAGE = 1024 * 1024  # Daphne holds outgoing messages to this too.
MAX_BODY, MAX_UPLOAD = settings.DATA_UPLOAD_MAX_MEMORY_SIZE, 2 * MAX_FILE_BYTES
DRAIN_SECONDS = 8


class CappedRequest(WebRequest):
    """Refuses a body over the limit. Twisted would write it all to disk before Django could."""

    received = 0

    def gotLength(self, length: int | None) -> None:
        self.parseCookies()
        may_upload = self.channel._path.startswith(b"/admin/") and self.getCookie(settings.SESSION_COOKIE_NAME.encode())
        is_an_attachment = self.channel._path.partition(b"?")[0].endswith(b"/attachments")
        self.limit = MAX_UPLOAD if may_upload else limits.MAX_REQUEST_BYTES if is_an_attachment else MAX_BODY
        self._parsePOSTFormSubmission = False  # Django parses forms.
        super().gotLength(length)

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        if self.received <= self.limit:
            super().handleContentChunk(data)
        elif self.received > self.limit + 8 * MAX_BODY:  # Up to here it is read, so that the sender sees the reason.
            self.transport.abortConnection()

    def process(self) -> Any:
        if self.received <= self.limit:
            return super().process()
        reason = f"The request is too large. The limit is {self.limit / 1024**2:g} MB."
        body = json.dumps({"error": str(TOO_LARGE) if self.limit == limits.MAX_REQUEST_BYTES else reason}).encode()
        self.handle_reply(
            {"type": "http.response.start", "status": 413, "headers": [(b"Content-Type", b"application/json")]}
        )
        return self.handle_reply({"type": "http.response.body", "body": body})


class DeskServer(Server):
    def __init__(self, application: Any, listener: socket.socket) -> None:
        super().__init__(
            application,
            endpoints=["adopted"],
            websocket_max_message_size=MAX_SOCKET_MESSAGE,
            websocket_max_frame_size=MAX_SOCKET_MESSAGE,
        )
        self.listener, self.ready_callable = listener, self._begin
        self.endpoints: list[str] = []

    def _begin(self) -> None:
        build = self.http_factory.buildProtocol

        def build_capped(address: Any) -> Any:
            protocol = build(address)
            protocol.requestFactory = CappedRequest
            return protocol

        self.http_factory.buildProtocol = build_capped
        self.listener.setblocking(False)
        self.port = reactor.adoptStreamPort(self.listener.fileno(), self.listener.family, self.http_factory)
        self.listener.close()  # Twisted has its own copy, and closing that one then refuses new connections.
        broadcast.use_loop(twisted_loop)
        work = [runner.finish_abandoned_turns(), runner.listen_for_events()]
        if settings.IS_CLUSTER:
            work.append(get_channel_layer().keep_connected())
        self.tasks = [twisted_loop.create_task(each) for each in work]

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        """On a kept-alive connection, a request would otherwise inherit the last one's context, and its dead thread."""
        return contextvars.Context().run(super().create_application, protocol, scope)

    def kill_all_applications(self) -> Any:
        return defer.Deferred.fromFuture(twisted_loop.create_task(self._stop_gracefully()))

    async def _stop_gracefully(self) -> None:
        """Gives running turns time to finish. The rest stay pending, and the next server runs them."""
        self.port.stopListening()
        self.tasks[0].cancel()
        await runner.drain(DRAIN_SECONDS)
        await asyncio.sleep(0.2)  # For the last answers to be written.
        open_requests = (details.get("application_instance") for details in self.connections.values())
        tasks = [*self.tasks, *filter(None, open_requests), *runner.tasks()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
