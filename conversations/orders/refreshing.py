"""Reads orders from the connected shop just before they are needed.

A task moves on inside a transaction, which must never wait for a shop. So the order is read first, and the task is
told whether the stored orders are current. If they are not, it does not use them.
"""

import asyncio
from collections.abc import Callable

from catalog.models import Shop
from catalog.text.words import code_of
from conversations.customers import verification
from conversations.models import Conversation, Order
from conversations.orders import shop_orders
from desk.db.threads import in_waiting_thread

SECONDS = 8  # For one request to the shop.
NOT_CHECKED = "The shop did not answer, so the order could not be checked. Try again shortly."


def refresh(conversation: Conversation, number: str = "", email: str = "") -> bool:
    """Refreshes the order of this number, or else the orders of this address or of the customer.

    Returns False if the shop did not answer.
    """
    shop = Shop.with_orders()
    if shop is None:
        return True
    emails = verification.proven_addresses(conversation)
    if number:
        return shop_orders.refresh(shop, number, emails, SECONDS)
    if email:
        return shop_orders.refresh(shop, "", [email], SECONDS)
    # The shop cannot be asked for the orders that are the customer's by their signed id alone.
    by_id = verification.own_orders(conversation).exclude(email__in=emails).order_by("-placed_on")
    numbers = list(by_id.values_list("number", flat=True)[: shop_orders.RECENT])
    if emails and not shop_orders.refresh(shop, "", emails, SECONDS):
        return False
    return all(map(refresh_stored, numbers))


def refresh_stored(number: str) -> bool:
    """Refreshes an order that the desk may have already. Returns False if the shop did not answer."""
    shop = Shop.with_orders()
    if shop is None:
        return True
    emails = Order.objects.filter(key=code_of(number)).exclude(email="").values_list("email", flat=True)
    return shop_orders.refresh(shop, number, list(emails), SECONDS)


async def within_the_deadline(refresh_orders: Callable[[], bool]) -> bool:
    """Runs a refresh apart from the threads that take turns, so that a slow shop holds up nobody else."""
    try:
        return await asyncio.wait_for(in_waiting_thread(refresh_orders), 2 * SECONDS + 2)
    except TimeoutError:
        return False
