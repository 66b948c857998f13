"""Goods on their way back: how to send them, whether the shop has them, and whether it has refunded them itself."""

from collections import Counter
from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from conversations.assistant.formatting import escaped
from conversations.models import Order, OrderChange
from conversations.orders import refreshing
from conversations.orders.actions.action import paragraphs
from conversations.orders.ledger import Ledger, lines_of
from conversations.orders.lines import Quantities
from conversations.orders.samples import rules_for
from desk.models import DeskSettings

BATCH = 20
LOOK_EVERY = timedelta(hours=1)
State = OrderChange.State


def instructions(desk: DeskSettings) -> str:
    """The owner's instructions and link, as Markdown. Empty if there are none."""
    lines = "\n".join(escaped(line) for line in desk.return_instructions.splitlines())
    return paragraphs(lines.strip(), desk.return_link)


def how_to_send(change: OrderChange) -> str:
    if change.swaps:
        text = _("Your exchange for order **{number}** is approved. The new items follow once the goods are back.")
    else:
        text = _("Your return for order **{number}** is approved. Your money follows once the goods are back.")
    reference = _("Put the reference **{reference}** in the parcel.").format(reference=change.reference)
    opening = f"{text.format(number=escaped(change.order_number))} {reference}"
    return paragraphs(opening, instructions(rules_for(change)) or _("Our staff will tell you where to send it."))


def returned_by_others(ledger: Ledger) -> Quantities:
    """What the shop has got back, or expects back, outside the desk's returns."""
    reported = Counter({sku: line.returned + line.returning for sku, line in ledger.lines.items()})
    received = Counter({sku: line.returned for sku, line in ledger.lines.items()})
    ours_received = lines_of(ledger.arrived)
    ours = ours_received + lines_of(change for change in ledger.changes if change.awaits_goods)
    return dict((reported - ours) | (received - ours_received))


def due_for_a_look() -> list[OrderChange]:
    """The changes that wait for goods and have not been looked at lately. A report of an order makes its own due."""
    now = timezone.now()
    waiting = OrderChange.objects.filter(state=State.GOODS, due_at__lte=now)
    due = list(waiting.order_by("id")[:BATCH])
    return [change for change in due if waiting.filter(pk=change.pk).update(due_at=now + LOOK_EVERY)]


def has_come_back(change: OrderChange) -> bool:
    """Whether the shop has got more back than all earlier returns account for, and enough for this one."""
    if change.remote_id and not refreshing.refresh_stored(change.order_number):
        return False
    ledger = _ledger_of(change)
    if ledger is None:
        return False
    needed = Counter(change.returned_before) + lines_of(ledger.arrived) + Counter(change.lines)
    return all(sku in ledger.lines and ledger.lines[sku].returned >= needed[sku] for sku in change.lines)


def warning_about(change: OrderChange) -> str:
    """Why staff must look before returned goods are paid for, or "". A returns app may have paid already."""
    if not (change.received_at and change.paid_back):
        return ""
    ledger = _ledger_of(change)
    if ledger is None:
        return "The order is no longer on record. Check in the shop that this was not refunded there."
    if ledger.refunded_by_others:
        amount = ledger.money(ledger.refunded_by_others)
        return f"The shop reports {amount} refunded on this order besides. Check that it was not for these goods."
    if not ledger.is_paid:
        return f"The order's status has become “{ledger.status}”. Check that this was not refunded in the shop."
    return ""


def _ledger_of(change: OrderChange) -> Ledger | None:
    order = Order.objects.filter(key=change.order_key, is_sample=change.is_sample).first()
    if order is None or change.remote_id not in ("", order.remote_id):
        return None
    return Ledger(order)
