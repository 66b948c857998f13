"""Customers, staff, the shop and restarts act in any order, and the goods and the money must still add up.

The invariants are checked against the shop's own books, not the desk's ledger.
"""

import json
import os
import random
import uuid
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from unittest.mock import patch

import pytest
from django.db import transaction
from django.utils import timezone

from conversations.exceptions import Refused
from conversations.models import OrderChange, Task
from conversations.orders import approvals, execution, returns
from tests.support import Customer, configure, report_order, set_price

WINDOW, LIMIT, FEE, GOODWILL = 28, 120, 3, 1
AUTOMATIC = ("cancel", "address", "swap", "return")
PRICES = {"PJ-S-OL": 65, "PJ-L-OL": 69, "PJ-L-NV": 72}
SOLD_OUT = "PJ-M-OL"
SHOP_EVENTS = ("acts", "acts", "is down", "acts and fails", "refuses", "acts as the desk dies")
RUNS, STEPS = int(os.environ.get("FUZZ_ROUNDS", 12)), 70


class Killed(BaseException):
    """The process ends here."""


@dataclass
class Books:
    """One order, as the shop itself knows it."""

    number: str
    status: str
    is_late: bool
    units: list  # [SKU, what it is worth] for each piece that the order has.
    received: Decimal = Decimal(0)
    paid_back: Decimal = Decimal(0)
    used: Counter = field(default_factory=Counter)  # Refunded, or promised back.
    came_back: Counter = field(default_factory=Counter)
    reported_status: str = ""

    def __post_init__(self):
        self.received = Decimal(sum(worth for _, worth in self.units)) * (self.status != "pending")

    @property
    def held(self):
        return Counter(sku for sku, _ in self.units)


class Run:
    """One seeded sequence of events. Hypothesis's state machines seldom got as far as a payment in the time allowed."""

    def __init__(self, seed, receiver, supervisor, seen):
        self.random, self.receiver, self.supervisor, self.seen = random.Random(seed), receiver, supervisor, seen
        self.tabs = [Customer(id="c1", email="fern@example.com") for _ in range(2)]
        self.buttons, self.approved, self.checked = [], set(), set()
        self.done = set()  # The idempotency keys that the shop has acted on.
        self.arrived, self.settled = set(), set()  # The references of returns that are back, and that are paid.
        self.orders = {}
        for number, status in (
            ("3001", "paid"),
            ("3002", "delivered"),
            ("3003", self.random.choice(["pending", "paid", "delivered"])),
        ):
            units = [[sku, PRICES[sku]] for sku in ("PJ-S-OL", "PJ-L-OL") for _ in range(self.random.randint(1, 2))]
            self.orders[number] = Books(number, status, is_late=number == "3003" and self.chance(0.7), units=units)
            self.report(self.orders[number])

    def step(self):
        weights = {self.ask: 8, self.press: 2, self.decide: 3, self.send_to_the_shop: 6, self.settle_by_hand: 1}
        weights |= {self.report_any: 2, self.change_the_shop: 1, self.goods_arrive: 3}
        self.random.choices(list(weights), list(weights.values()))[0]()
        self.only_a_supervisor_goes_outside_the_rules()
        self.the_customer_hears_done_only_for_what_was_done()

    def chance(self, share):
        return self.random.random() < share

    # The customer and staff.

    def ask(self):
        customer, choice = self.random.choice(self.tabs), self.random.choice
        name, sku = (
            choice(["cancel", "address", "swap", "swap", "return", "return", "refund"]),
            choice([*PRICES, "PJ-S-OL", "PJ-L-OL"]),
        )
        values = {f"variant:{sku}": choice([*PRICES, SOLD_OUT]), "line1": f"{self.random.randint(5, 99)} High Street"}
        values |= {"city": "Truro", "postcode": "TR1 2AB"}
        lines = None if name != "swap" and self.chance(0.3) else {sku: choice([1, 1, 1, 2, 3])}
        # Mostly an order for which it may be allowed.
        number = choice([*self.orders, *{"return": ["3002"] * 5, "address": ["3001"] * 2}.get(name, ())])
        with suppress(Refused):
            reply = customer.ask_for(name, number, lines, **values)
            offered = [(customer, each) for each in reply.buttons if each.get("choice") == "confirm"]
            self.buttons += offered
            if self.chance(0.8):
                self.press(offered)

    def press(self, among=None):
        """Any button so far, however old, and however often it has been pressed."""
        if buttons := self.buttons if among is None else among:
            customer, button = self.random.choice(buttons)
            with suppress(Refused):
                reply = customer.post(button)
                self.buttons += [(customer, each) for each in reply.buttons if "task" in each]

    def decide(self):
        """Also on what is decided already, as from a page that is out of date."""
        for task in Task.objects.filter(confirmed_on__isnull=False).order_by("id"):
            approves = self.chance(0.8)
            with suppress(Refused):
                (approvals.approve if approves else approvals.turn_down)(task.pk, self.supervisor)
                self.approved |= {task.pk} if approves else set()

    def settle_by_hand(self):
        """Staff look in the shop first, as the desk tells them to."""
        for change in OrderChange.objects.filter(state="to_do").order_by("id"):
            if change.received_at and change.reference in self.settled:
                assert returns.warning_about(change) or str(change.request_key) in self.done
            elif change.received_at or self.chance(0.6):
                self.act(str(change.request_key), webhook_of(change))
            else:
                execution.drop(change.pk, "ash", "No.")
                continue
            execution.mark_as_done(change.pk, "ash", is_received=bool(change.received_at))

    # The shop.

    def report_any(self):
        self.report(self.random.choice(list(self.orders.values())))

    def report(self, books):
        day = str(date.today() - timedelta(WINDOW + books.is_late))
        lines = [
            (
                sku,
                count,
                str(sum(worth for each, worth in books.units if each == sku)),
                {"returned": books.came_back[sku]},
            )
            for sku, count in books.held.items()
        ]
        fields = {"placed_on": day, "refunded": str(books.paid_back)}
        report_order(
            books.number, books.status, lines, **fields, delivered_on=day if books.status == "delivered" else None
        )
        books.reported_status = books.status
        execution.look_for_returned_goods()

    def change_the_shop(self):
        set_price(self.random.choice(list(PRICES)), self.random.randint(60, 80))
        books = self.orders["3001"]
        is_busy = OrderChange.objects.filter(order_key="3001", state__in=["sending", "to_do"]).exists()
        if books.status == "paid" and not is_busy and self.chance(0.3):
            books.status = "delivered"
            self.report(books)

    def goods_arrive(self):
        waiting = list(OrderChange.objects.filter(state="goods").order_by("id"))
        if not waiting:
            return
        # The shop counts what came back by SKU, so the desk gives it to the oldest return.
        change, books = waiting[0], self.orders[waiting[0].order_key]
        if change.reference not in self.arrived:
            self.arrived.add(change.reference)
            books.came_back.update(change.lines)
            if change.goal == "return" and self.chance(0.3):
                self.seen["a returns app pays"] += 1
                self.pay(books, change.amount, change.reference)
                self.report(books)
        if self.chance(0.5):
            self.report(books)
        else:
            with suppress(Refused):
                execution.receive(change.pk, "ash")

    def send_to_the_shop(self):
        if not OrderChange.objects.filter(state="sending").exists():
            return
        event, failures = self.random.choice(SHOP_EVENTS), []

        def answer():
            headers, body = self.receiver.calls[-1]
            key = headers["Idempotency-Key"]
            try:
                if event.startswith("acts"):
                    self.act(key, json.loads(body))
            except AssertionError as error:  # This is the server's thread.
                failures.append(error)
            if event in ("is down", "acts and fails"):
                return 503, ""
            return (200, "{}") if key in self.done else (422, "")

        self.receiver.answer = answer
        self.seen[event] += 1
        OrderChange.objects.filter(state="sending").update(due_at=timezone.now())
        with patch("desk.claims.WORKER_ID", uuid.uuid4().hex):  # Each round is that of a process just started.
            if event != "acts as the desk dies":
                execution.send_due()
            else:
                with patch.object(execution, "_record_the_answer", side_effect=Killed), suppress(Killed):
                    execution.send_due()
        assert not failures

    def act(self, key, event):
        """Does what it is asked once for each key, and checks that the goods and the money are there."""
        if key in self.done:
            return
        self.done.add(key)
        books, name, amount = self.orders[event["order"]], event["event"], Decimal(event["amount"])
        is_of_a_return, awaits_goods = "reference" in event, event.get("awaits_goods")
        self.seen[f"{name}, for goods that are back" if is_of_a_return and not awaits_goods else name] += 1
        assert SOLD_OUT not in [line.get("new_sku") for line in event["lines"]]
        if is_of_a_return and not awaits_goods:
            assert event["reference"] in self.arrived
            self.pay(books, amount, event["reference"])
        elif name == "order.swap" and not awaits_goods:
            self.swap(books, event["lines"], amount)
        else:
            for line in event["lines"]:
                books.used[line["sku"]] += line["quantity"]
            assert books.used <= books.held
            if not awaits_goods:
                self.pay(books, amount)
            if name == "order.cancel":
                books.status = "cancelled"

    def swap(self, books, lines, amount):
        (line,) = lines
        units = [unit for unit in books.units if unit[0] == line["sku"]][: line["quantity"]]
        assert len(units) == line["quantity"]
        for unit in units:
            unit[:] = line["new_sku"], unit[1] - max(amount, 0) / len(units)  # An invoice is never paid here.
        assert books.used <= books.held
        self.pay(books, amount)

    def pay(self, books, amount, reference=None):
        assert reference not in self.settled
        self.settled |= {reference} if reference else set()
        books.paid_back += max(amount, 0)
        assert books.paid_back <= books.received

    # The other invariants.

    def only_a_supervisor_goes_outside_the_rules(self):
        together, late_refunds = Counter(), 0
        for change in OrderChange.objects.exclude(state="dropped").order_by("id"):
            books = self.orders[change.order_key]
            together[books.number] += change.paid_back
            late_refunds += books.is_late and change.goal == "refund"
            if change.pk in self.checked:
                continue
            self.checked.add(change.pk)
            if change.needs_goods:
                assert books.reported_status == "delivered" and not books.is_late
            elif change.goal != "refund":
                assert books.reported_status in ("paid", "pending")
            reasons = {
                "not automatic": change.goal not in AUTOMATIC,
                "above the limit": change.paid_back and together[books.number] > LIMIT,
                "late cancellation": books.is_late and change.goal == "cancel" and change.amount,
            }
            for reason in filter(reasons.get, reasons):
                assert change.task_id in self.approved
                self.seen[reason] += 1
        assert late_refunds <= GOODWILL

    def the_customer_hears_done_only_for_what_was_done(self):
        for change in OrderChange.objects.filter(task__step="done"):
            assert str(change.request_key) in self.done or change.reference in self.settled


def webhook_of(change):
    """A to-do, in the form in which the shop's books take it."""
    lines = change.swaps or [{"sku": sku, "quantity": count} for sku, count in change.lines.items()]
    event = {"event": f"order.{change.goal}", "order": change.order_number, "amount": change.amount, "lines": lines}
    return event | ({"reference": change.reference, "awaits_goods": change.awaits_goods} if change.needs_goods else {})


@pytest.mark.slow
def test_no_sequence_of_events_does_anything_twice_too_much_or_outside_the_rules(
    garden, receiver, admin_user, settings
):
    settings.SHOP_WEBHOOK_URL, seen = receiver.url, Counter()
    configure(refund_window_days=WINDOW, auto_approval_limit=f"{LIMIT} GBP", goodwill_refunds=GOODWILL)
    configure(automatic_actions=", ".join(AUTOMATIC), return_fee=f"{FEE} GBP")
    for seed in range(RUNS):
        with transaction.atomic():
            run = Run(seed, receiver, admin_user, seen)
            for _ in range(STEPS):
                run.step()
            transaction.set_rollback(True)
    events = {f"order.{name}" for name in (*AUTOMATIC, "refund")}
    events |= {f"order.{name}, for goods that are back" for name in ("refund", "exchange")}
    assert set(seen) >= {*events, *SHOP_EVENTS, "not automatic", "above the limit", "a returns app pays"}
