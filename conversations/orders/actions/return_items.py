"""Sending goods back for money, and the rules that a return shares with an exchange."""

from datetime import date, timedelta
from decimal import Decimal

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from catalog.text.words import code_of
from conversations.assistant import localised
from conversations.models import OrderChange, Task
from conversations.orders.actions import forms
from conversations.orders.actions.action import Action, paragraphs
from conversations.orders.actions.refusal import Refusal
from conversations.orders.lines import Quantities
from conversations.orders.statuses import ON_ITS_WAY
from conversations.orders.terms import Terms
from desk.lists import read_amounts


class ReturnItems(Action):
    goal = Task.Goal.RETURN
    name = "return"
    label = gettext_lazy("Return items")
    confirm_label = gettext_lazy("Confirm return")

    def check_order(self) -> None:
        self.check_is_paid()
        if self.ledger.is_unsent:
            raise Refusal("order status", pgettext_lazy("reason for declining", "it has not been sent yet"))
        states = [parcel.get("state") for parcel in self.order.parcels]
        if states and all(state in ON_ITS_WAY for state in states) and not self.order.delivered_on:
            raise Refusal("order status", pgettext_lazy("reason for declining", "it is still on its way"))
        self.check_has_lines_left()

    def work_out(self, wanted: Terms) -> Terms:
        value = self.value_of(wanted.lines)
        self.check_were_sent(wanted.lines)
        fee = min(value, self.fee)
        return Terms(wanted.lines, amount=value - fee, kept=fee, needs_goods=True)

    def check_were_sent(self, lines: Quantities) -> None:
        for sku, count in lines.items():
            if count > self._with_the_customer(sku):
                reason = pgettext_lazy("reason for declining", "not all of {item} has been sent yet")
                raise Refusal("order status", reason, item=self.ledger.name_of(sku))

    def check_policy(self, terms: Terms) -> None:
        last_day = self.last_day
        if last_day and self.asked_on > last_day:
            reason = pgettext_lazy(
                "reason for declining", "goods can be sent back for {count} days, which for this order ended on {date}"
            )
            raise Refusal("return window", reason, count=self.desk.days_to_return, date=last_day)
        excluded = [sku for sku in terms.lines or self.ledger.left if self.is_excluded(sku)]
        if excluded and (terms.lines or len(excluded) == len(self.ledger.left)):
            reason = pgettext_lazy("reason for declining", "{item} cannot be sent back")
            raise Refusal("return exclusions", reason, item=self.ledger.name_of(excluded[0]))

    @property
    def fee(self) -> Decimal:
        return read_amounts(self.desk.return_fee).get(self.order.currency, Decimal(0))

    @property
    def last_day(self) -> date | None:
        days = self.desk.days_to_return
        if days is None:
            return None
        return (self.order.delivered_on or self.order.sent_on or self.order.placed_on) + timedelta(days)

    def is_excluded(self, sku: str) -> bool:
        names = [sku, self.ledger.lines[sku].name]
        for product in self.ledger.products[sku]:
            names += [product.record.title, product.record.category]
        exclusions = set(map(code_of, self.desk.return_exclusions.splitlines())) - {""}
        return not exclusions.isdisjoint(map(code_of, names))

    def returnable(self, is_for_staff: bool) -> Quantities:
        counts = {
            sku: self._with_the_customer(sku) for sku in self.ledger.left if is_for_staff or not self.is_excluded(sku)
        }
        return {sku: count for sku, count in counts.items() if count > 0}

    def fields(self, is_for_staff: bool = False) -> list[forms.Field]:
        return [*forms.quantity_fields(self.ledger, self.returnable(is_for_staff)), forms.reason_field()]

    def summary(self, terms: Terms) -> str:
        text = _("Return from order **{number}**, for **{amount}** once the goods are back:")
        fee = ""
        if terms.kept:
            fee = _("A return fee of {amount} has been taken off.")
            fee = fee.format(amount=localised.money(self.ledger.money(terms.kept)))
        return paragraphs(text.format(**self.words_for(terms)), self.listed(terms.lines), fee)

    @classmethod
    def report(cls, change: OrderChange) -> str:
        if change.amount:
            return super().report(change)
        return _("Your return for order **{number}** is complete.").format(**cls.words_of(change))

    def _with_the_customer(self, sku: str) -> int:
        line = self.ledger.lines[sku]
        unsent = 0 if line.sent is None else line.quantity - line.sent
        return self.ledger.left.get(sku, 0) - unsent
