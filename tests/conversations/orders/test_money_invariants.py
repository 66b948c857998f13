"""Customers, staff, the shop and restarts act in any order, and the money must still add up.

The invariants are checked against the shop's own books, not the desk's ledger.
"""

import json
import random
import uuid
from collections import Counter
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from io import StringIO
from unittest.mock import patch

import pytest
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from conversations.exceptions import Refused
from conversations.models import Payout, Task
from conversations.orders import approvals, payouts
from tests.support import Customer, configure

WINDOW, LIMIT, GOODWILL = 28, 50, 1
NUMBERS = ("1001", "1002", "1003")
PRICES = {"SD-001": Decimal("2.49"), "TL-040": Decimal("44.50")}
REQUESTS = (
    "refund order {}",
    "cancel order {}",
    "please cancel my order {}",
    "refund the loppers on order {}",
    "refund one of the loppers on order {}",
    "refund 1 x SD-001 on order {}",
)
CORRECTIONS = (
    "the seeds too",
    "just the loppers",
    "no, all of it",
    "sorry, wrong number, it is {}",
    "never mind",
    "ok just do it",
)

SHOP_EVENTS = ("pays", "is down", "pays and fails", "refuses", "pays as the desk dies")
RUNS, STEPS = 10, 30


class Killed(BaseException):
    """The process ends here."""


class Run:
    """One seeded sequence of events. Hypothesis's state machines seldom got as far as a payout in the time allowed."""

    def __init__(self, seed, receiver, supervisor, write, seen):
        self.random, self.receiver, self.supervisor = random.Random(seed), receiver, supervisor
        self.write, self.seen = write, seen
        self.tabs = [Customer(id="c1", email="fern@example.com") for _ in range(2)]
        self.buttons, self.approved = [], set()
        self.paid = {}  # What the shop has paid, by idempotency key: the order, the amount and the lines.
        self.orders = {
            number: {
                "age": self.random.choice([WINDOW, WINDOW + 1]),
                "status": self.random.choice(["paid", "paid", "paid", "delivered", "pending"]),
                "lines": {sku: self.random.randint(1, 2) for sku in PRICES},
            }
            for number in NUMBERS
        }
        self.import_orders()

    def step(self):
        weights = {self.ask: 4, self.press: 2, self.decide: 3, self.send_to_the_shop: 4}
        weights |= {self.import_orders: 1, self.settle_by_hand: 1}
        self.random.choices(list(weights), list(weights.values()))[0]()
        self.nothing_is_paid_twice_or_above_what_was_paid()
        self.only_a_supervisor_goes_outside_the_rules()
        self.the_customer_hears_refunded_only_for_what_was_paid()

    def chance(self, share):
        return self.random.random() < share

    def import_orders(self):
        reports_refunds = self.chance(0.5)
        rows = ["order,email,placed_on,status,sku,quantity,total,currency,refunded"]
        for number, order in self.orders.items():
            day, refunded = date.today() - timedelta(days=order["age"]), self.paid_on(number) * reports_refunds
            rows += (
                f"{number},fern@example.com,{day},{order['status']},{sku},{count},{PRICES[sku] * count},GBP,{refunded}"
                for sku, count in order["lines"].items()
            )
        call_command("import_orders", self.write("orders.csv", "\n".join(rows)), stdout=StringIO())

    def ask(self):
        customer, choice = self.random.choice(self.tabs), self.random.choice
        reply = customer.say(choice(REQUESTS).format(choice(NUMBERS)))
        if self.chance(0.4):
            self.buttons += [(customer, reply, button["label"]) for button in reply.buttons[:1]]
            before, correction = reply, choice(CORRECTIONS)
            reply = customer.say(correction.format(choice(NUMBERS)))
            if correction == "ok just do it" and "I can ask for" in before.text:
                assert reply.text == before.text
        offered = [(customer, reply, each["label"]) for each in reply.buttons if "Confirm" in each["label"]]
        self.buttons += offered
        if self.chance(0.7):
            self.press(offered)

    def press(self, among=None):
        """Any button so far, however old, and however often it has been pressed."""
        if buttons := self.buttons if among is None else among:
            customer, message, label = self.random.choice(buttons)
            with suppress(Refused):
                customer.press(label, message)

    def decide(self):
        """Also on what is decided already, as from a page that is out of date."""
        for task in Task.objects.filter(confirmed_on__isnull=False).order_by("id"):
            approves = self.chance(0.7)
            with suppress(Refused):
                (approvals.approve if approves else approvals.turn_down)(task.pk, self.supervisor)
                self.approved |= {task.pk} if approves else set()

    def send_to_the_shop(self):
        if not Payout.objects.filter(state="sending").exists():
            return
        event = self.random.choice(SHOP_EVENTS)

        def answer():
            headers, body = self.receiver.calls[-1]
            key, asked = headers["Idempotency-Key"], json.loads(body)
            if event.startswith("pays"):
                lines = {line["sku"]: line["quantity"] for line in asked["lines"]}
                self.paid.setdefault(key, (asked["order"], Decimal(asked["amount"]), lines))
            if event in ("is down", "pays and fails"):
                return 503, ""
            return (200, "{}") if key in self.paid else (422, "")

        self.receiver.answer = answer
        self.seen[event] += 1
        Payout.objects.update(due_at=timezone.now())
        with patch("desk.claims.WORKER_ID", uuid.uuid4().hex):  # Each round is that of a process just started.
            if event != "pays as the desk dies":
                payouts.send_due()
            else:
                with patch.object(payouts, "_record_the_answer", side_effect=Killed), pytest.raises(Killed):
                    payouts.send_due()

    def settle_by_hand(self):
        for payout in Payout.objects.order_by("id"):
            pays = self.chance(0.5)
            with suppress(Refused):
                payouts.settle_by_hand(payout.pk, "ash", is_done=pays)
                if pays:
                    self.paid[f"by hand {len(self.paid)}"] = (payout.order_number, payout.amount, payout.lines)

    def paid_on(self, number):
        return sum((amount for order, amount, _ in self.paid.values() if order == number), Decimal(0))

    def nothing_is_paid_twice_or_above_what_was_paid(self):
        # What is approved and not yet paid counts too, as the shop may pay it at any moment.
        open_ = Payout.objects.filter(state__in=["sending", "to_do"])
        due = [(each.order_number, each.amount, each.lines) for each in open_ if str(each.key) not in self.paid]
        for number, order in self.orders.items():
            own = [(amount, lines) for each, amount, lines in (*self.paid.values(), *due) if each == number and amount]
            assert sum((Counter(lines) for _, lines in own), Counter()) <= Counter(order["lines"])
            for amount, lines in own:
                assert order["status"] != "pending" and amount <= sum(PRICES[sku] * lines[sku] for sku in lines)

    def only_a_supervisor_goes_outside_the_rules(self):
        together, late_refunds = Counter(), 0
        for payout in Payout.objects.exclude(state="dropped").exclude(amount=0).order_by("id"):
            together[payout.order_number] += payout.amount
            is_late = self.orders[payout.order_number]["age"] > WINDOW
            late_refunds += is_late and payout.goal == "refund"
            if together[payout.order_number] > LIMIT or (is_late and payout.goal == "cancel"):
                assert payout.task_id in self.approved
                self.seen["late cancellation" if is_late and payout.goal == "cancel" else "above the limit"] += 1
        assert late_refunds <= GOODWILL

    def the_customer_hears_refunded_only_for_what_was_paid(self):
        told = sum(tab.conversation.messages.filter(text__contains="has been refunded").count() for tab in self.tabs)
        assert told <= len(self.paid)


@pytest.mark.slow
def test_no_sequence_of_events_pays_twice_too_much_or_outside_the_rules(garden, receiver, admin_user, write, settings):
    settings.SHOP_WEBHOOK_URL, seen = receiver.url, Counter()
    configure(refund_window_days=WINDOW, auto_approval_limit=f"{LIMIT} GBP", goodwill_refunds=GOODWILL)
    for seed in range(RUNS):
        with transaction.atomic():
            run = Run(seed, receiver, admin_user, write, seen)
            for _ in range(STEPS):
                run.step()
            transaction.set_rollback(True)
    assert set(seen) == {"late cancellation", "above the limit", *SHOP_EVENTS}
