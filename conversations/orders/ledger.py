"""An order as it stands: the shop's report, with the desk's own changes. A change counts from its approval."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from functools import cached_property

from django.db.models import QuerySet

from catalog.records import Money
from catalog.text.words import code_of
from conversations.models import Order, OrderChange, Task
from conversations.orders import statuses
from conversations.orders.lines import Line, Quantities, by_sku, rounded
from conversations.orders.products import Product, products_of
from conversations.orders.samples import rules_for
from conversations.orders.terms import Swap
from desk.lists import read_statuses

Goal = Task.Goal
State = OrderChange.State


def numbered(orders: QuerySet[Order], number: str) -> Order | None:
    """The order with this number, or else the only one with this confirmation number."""
    key = code_of(number)
    if not key:
        return None
    if order := orders.filter(key=key).first():
        return order
    confirmed = list(orders.filter(confirmation_key=key)[:2])
    return confirmed[0] if len(confirmed) == 1 else None


def order_of(task: Task) -> Order | None:
    """The order that the customer was shown. None if it is gone, or a look-up has since put another in its place."""
    order = Order.objects.filter(key=task.offer["order"], is_sample=task.offer.get("is_sample", False)).first()
    if order and order.remote_id:
        has_same_id = task.offer.get("remote_id", order.remote_id) == order.remote_id
        has_same_email = task.offer.get("email", order.email) == order.email
        if not (has_same_id and has_same_email):
            return None
    return order


def paid_back_by(changes: Iterable[OrderChange]) -> Decimal:
    return sum((change.paid_back for change in changes), Decimal(0))


def lines_of(changes: Iterable[OrderChange]) -> Counter[str]:
    return sum((Counter(change.lines) for change in changes), Counter())


class Ledger:
    def __init__(self, order: Order) -> None:
        self.order = order
        self.desk = rules_for(order)
        changes = OrderChange.objects.filter(order_key=order.key, is_sample=order.is_sample)
        if order.remote_id:  # Another shop's order may have had the same number.
            changes = changes.filter(remote_id__in=["", order.remote_id])
        recorded = list(changes.order_by("id"))
        self.changes = [change for change in recorded if change.state != State.DROPPED]
        self.arrived = [change for change in recorded if change.received_at]  # Also those that staff then dropped.

    def money(self, amount: Decimal) -> Money:
        return Money(amount, self.order.currency)

    @cached_property
    def awaiting_approval(self) -> list[Task]:
        tasks = Task.objects.filter(step=Task.Step.APPROVAL, offer__order=self.order.key).order_by("id")
        return [task for task in tasks if task.offer.get("remote_id", self.order.remote_id) == self.order.remote_id]

    # Where it is.

    @property
    def status(self) -> str:
        """Its status, allowing for a cancellation or a parcel that the shop's own status does not show yet."""
        for change in self.changes:
            if change.goal == Goal.CANCEL:
                return "cancelled" if change.state == State.DONE else "being cancelled"
        order = self.order
        if order.status not in self._unsent_statuses:
            return order.status
        if order.delivered_on:
            return "delivered"
        has_left = order.sent_on or any(parcel.get("number") or parcel.get("url") for parcel in order.parcels)
        return "shipped" if has_left else order.status

    @property
    def is_paid(self) -> bool:
        if any(change.goal == Goal.CANCEL for change in self.changes):
            return False
        return statuses.is_among(self.order.status, read_statuses(self.desk.refundable_statuses))

    @property
    def is_unsent(self) -> bool:
        """Whether it is still open, and nothing of it has left."""
        return self.status in self._unsent_statuses

    @property
    def is_editable(self) -> bool:
        """A shop may take no more changes some time before it sends an order."""
        return self.is_unsent and self.status in read_statuses(self.desk.cancellable_statuses)

    @property
    def _unsent_statuses(self) -> set[str]:
        return {*statuses.UNSENT, *read_statuses(self.desk.cancellable_statuses)} - set(statuses.SENT)

    # What it holds.

    @cached_property
    def lines(self) -> dict[str, Line]:
        """The shop's lines, with any swap that its report does not include yet."""
        lines = by_sku(map(Line.from_json, self.order.lines))
        for change in self._edits:
            now = Counter({sku: line.quantity for sku, line in lines.items()})
            before = Counter(change.quantities_before)
            lacks_old_items = any(now[sku] < before[sku] for sku in change.lines)
            has_new_items = any(now[swap["new_sku"]] > before[swap["new_sku"]] for swap in change.swaps)
            if not (lacks_old_items or has_new_items):
                lines = _with_swaps(lines, [Swap(**swap) for swap in change.swaps])
        return lines

    @cached_property
    def left(self) -> Quantities:
        """What has not been refunded, replaced or sent back, and is not on its way into the order."""
        left = Counter({sku: line.quantity for sku, line in self.lines.items()})
        left.subtract(lines_of(change for change in self.changes if not change.needs_goods and not change.swaps))
        for change in self._edits:
            if change.state != State.DONE:
                for swap in change.swaps:
                    left[swap["new_sku"]] -= swap["quantity"]
        in_our_returns = lines_of(change for change in self.changes if change.needs_goods)
        for sku, line in self.lines.items():  # The shop may or may not report the desk's returns among its own.
            left[sku] -= max(in_our_returns[sku], line.returning + line.returned)
        return {sku: count for sku, count in left.items() if count > 0}

    @property
    def _edits(self) -> list[OrderChange]:
        """The swaps that were made before anything was sent."""
        return [change for change in self.changes if change.swaps and not change.needs_goods]

    @cached_property
    def products(self) -> dict[str, list[Product]]:
        return products_of({*self.lines, *lines_of(self.changes)}, self.desk.wall_clock())

    def product(self, sku: str) -> Product | None:
        """What the line is in the catalogue, if its SKU leaves no doubt."""
        products = self.products[sku]
        return products[0] if len(products) == 1 else None

    def title_of(self, sku: str) -> str:
        """The line's name with its variant: the shop's own if that gives the variant, and else the catalogue's."""
        name = self.lines[sku].name if sku in self.lines else ""
        product = self.product(sku)
        if product and not (name and code_of(product.variant_name) in code_of(name)):
            return product.name
        return name or sku

    def name_of(self, sku: str) -> str:
        title = self.title_of(sku)
        return sku if title == sku else f"{title} ({sku})"

    # Its money.

    @cached_property
    def received(self) -> Decimal:
        """What the customer paid. After a swap, a file's total may have dropped by what the desk paid back."""
        swaps = [change for change in self.changes if change.swaps and change.paid_back]
        if not swaps:
            return self.order.total
        return max(self.order.total, min(swaps[0].total_before, self.order.total + paid_back_by(swaps)))

    @cached_property
    def refunded(self) -> Decimal:
        """All that is refunded or promised. The shop's figure may include the desk's earlier refunds."""
        order = self.order
        by_the_desk = paid_back_by(self.changes)
        # A shop often reports a refund a moment before it confirms it.
        requested = [each for each in self.changes if not each.awaits_goods and each.requested_at <= order.reported_at]
        if order.refunded == paid_back_by(requested):
            return by_the_desk
        unreported = paid_back_by(each for each in self.changes if not self._was_done_before_the_report(each))
        return max(min(order.refunded + unreported, self.received), by_the_desk)

    @property
    def refundable(self) -> Decimal:
        return max(self.received - self.refunded, Decimal(0))

    @property
    def refunded_by_others(self) -> Decimal:
        """What the shop reports as refunded, beyond what the desk had finished by then."""
        by_the_desk = paid_back_by(filter(self._was_done_before_the_report, self.changes))
        return max(self.order.refunded - by_the_desk, Decimal(0))

    @property
    def has_line_prices(self) -> bool:
        """Whether single lines can be valued. Not after a refund by the shop itself, whose lines are unknown."""
        is_all_ours = self.refunded == paid_back_by(self.changes)
        return is_all_ours and all(line.total is not None for line in self.lines.values())

    def paid_for(self, lines: Quantities) -> Decimal:
        """What was paid for these lines alone. It needs `has_line_prices`."""
        return rounded(sum((self.lines[sku].share(n) for sku, n in lines.items()), Decimal(0)), self.order.currency)

    def value_of(self, lines: Quantities) -> Decimal | None:
        """What goes back for these lines, with the shipping if they are the last. None if that is not known."""
        shares = min(self.paid_for(lines), self.refundable) if self.has_line_prices else None
        not_ours = Counter({sku: line.quantity for sku, line in self.lines.items()})
        not_ours -= Counter(self.left) + lines_of(change for change in self.changes if change not in self._edits)
        if lines != self.left or not_ours:  # Lines in the shop's own returns will be refunded there.
            return shares
        if shares is None and any(map(_hides_the_rest, self.changes)):
            return None
        kept = sum(change.kept for change in self.changes if change not in self._edits)
        return max(self.refundable - kept, shares or Decimal(0))

    def _was_done_before_the_report(self, change: OrderChange) -> bool:
        return change.done_at is not None and change.done_at <= self.order.reported_at


def _hides_the_rest(change: OrderChange) -> bool:
    """Whether the rest of the order cannot be valued without line prices.

    Goods that were exchanged or replaced keep an unknown share. The shop may have refunded an open return itself.
    """
    if change.goal == Goal.RETURN:
        return change.state != State.DONE
    return change.needs_goods or change.goal == Goal.REPLACE


def _with_swaps(lines: dict[str, Line], swaps: list[Swap]) -> dict[str, Line]:
    taken: Counter[str] = Counter()
    added = []
    for swap in swaps:
        taken[swap.sku] += swap.quantity
        old = lines[swap.sku].part(swap.quantity)
        worth = Decimal(swap.worth)
        tax = old.tax * worth / old.total if old.total else Decimal(0)
        added.append(replace(old, sku=swap.new_sku, name="", total=worth, tax=tax))
    rest = [line.part(line.quantity - taken[sku]) for sku, line in lines.items()]
    return by_sku([*rest, *added])
