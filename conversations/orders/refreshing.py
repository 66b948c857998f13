"""Reads an order from the connected shop just before a task needs it.

A task moves on inside a transaction, which must never wait for a shop. So the order is read first, and the task is
given the keys of the orders that were refreshed. It uses no other copy of the shop's.
"""

import asyncio
from collections.abc import Callable

from catalog.models import Shop
from catalog.text.words import code_of
from conversations.customers import verification
from conversations.models import Conversation
from conversations.orders import shop_orders
from desk.db.threads import in_waiting_thread

SECONDS = 8  # For one request to the shop.
NOTHING: frozenset[str] = frozenset()


def refresh(conversation: Conversation, number: str) -> frozenset[str]:
    """Refreshes the order of this number. With no number, the customer's latest orders, whose key is ""."""
    shop = Shop.with_orders()
    if shop is None:
        return NOTHING
    emails = verification.proven_addresses(conversation)
    can_ask = bool(number or emails)
    if can_ask and not shop_orders.refresh(shop, number, emails, SECONDS):
        return NOTHING
    refreshed = frozenset([code_of(number)])
    if not number:
        own = list(verification.own_orders(conversation)[:2])
        if len(own) == 1:  # The task will go on with it, and it may be the customer's by their signed id alone.
            refreshed |= refresh(conversation, own[0].number)
    return refreshed


def is_current(number: str, refreshed: frozenset[str]) -> bool:
    """Whether the stored orders can be trusted for this number. If not, the shop did not answer."""
    return code_of(number) in refreshed or Shop.with_orders() is None


async def within_the_deadline(refresh_order: Callable[[], frozenset[str]]) -> frozenset[str]:
    """Runs a refresh apart from the threads that take turns, so that a slow shop holds up nobody else."""
    try:
        return await asyncio.wait_for(in_waiting_thread(refresh_order), 2 * SECONDS + 2)
    except TimeoutError:
        return NOTHING
