"""The conversations on the customers' pages that this process holds a socket to.

A command that erases a customer runs in another process, and cannot send events. So the server looks for itself.
"""

from catalog.entries.snapshots import batches
from conversations.models import Conversation
from conversations.realtime import broadcast

_shown: dict[str, tuple[str, str]] = {}  # The owner and the conversation, by the name of the socket's channel.


def show(channel: str, owner: str, conversation: str) -> None:
    _shown[channel] = owner, conversation


def close(channel: str) -> None:
    _shown.pop(channel, None)


def refresh_erased() -> None:
    owners = {conversation: owner for owner, conversation in _shown.copy().values() if conversation}
    for ids in batches(list(owners)):
        stored = Conversation.objects.filter(pk__in=ids).values_list("pk", flat=True)
        if stored.count() < len(ids):
            for erased in set(ids).difference(map(str, stored)):
                broadcast.announce(owners[erased], broadcast.CHANGED)
