"""The customer's socket. The browser says what it has seen, and is sent the rest."""

import asyncio
from functools import cache
from typing import Any

from django.template.loader import render_to_string

from conversations.consumers.base import NOT_ALLOWED, HintSocket
from conversations.realtime import broadcast
from conversations.validators import cursor
from conversations.views.auth import COOKIE, visitor_for_token
from conversations.views.chat_updates import render_update, update_for
from desk.db.threads import in_thread

MESSAGES_PER_FRAME = 10
TOKEN_WAIT_SECONDS = 15


@cache
def _passing_frame(kind: str, stage: str | None) -> str:
    return render_to_string("chat/stage.html", {"kind": kind, "stage": stage})


class CustomerSocket(HintSocket):
    owner = ""
    seen: tuple[str, int] | None = None
    own_conversation = ""

    async def admits(self, cookies: dict[str, str]) -> bool:
        return self.adopt(cookies.get(COOKIE, ""))

    def adopt(self, token: str) -> bool:
        if visitor := visitor_for_token(token):
            self.owner = visitor.owner
            self.listen_to(self.owner)
        return visitor is not None

    async def on_frame(self, frame: dict[str, Any]) -> None:
        if not frame.get("typing"):
            self.seen = str(frame["conversation"]), cursor(frame["after"])
            self.hear({"kind": broadcast.CHANGED})
        elif self.own_conversation:
            broadcast.announce(broadcast.STAFF, broadcast.TYPING, conversation=self.own_conversation)

    async def on_hint(self, hint: broadcast.Hint) -> None:
        if hint["kind"] != broadcast.CHANGED:
            await self.send(_passing_frame(hint["kind"], hint.get("stage")))
            return
        while self.seen is not None:
            update, frame = await in_thread(self._next_frame, *self.seen)
            self.seen, self.own_conversation = (update["conversation_id"], update["cursor"]), update["conversation_id"]
            await self.send(frame)
            if len(update["chat"]) < MESSAGES_PER_FRAME:
                break

    def _next_frame(self, conversation: str, after: int) -> tuple[dict[str, Any], str]:
        update = update_for(self.owner, conversation, after, limit=MESSAGES_PER_FRAME)
        return update, render_update(update)


class FramedSocket(CustomerSocket):
    """The widget has no cookie, so its first frame brings the token."""

    async def admits(self, cookies: dict[str, str]) -> bool:
        self.alongside(self._close_if_nameless())
        return True

    async def on_frame(self, frame: dict[str, Any]) -> None:
        if self.owner or self.adopt(str(frame.get("token"))):
            await super().on_frame(frame)
        else:
            await self.close(NOT_ALLOWED)

    async def _close_if_nameless(self) -> None:
        await asyncio.sleep(TOKEN_WAIT_SECONDS)
        if not self.owner:
            await self.close(NOT_ALLOWED)
