"""Decides a refund or a cancellation from the admin's rules. Pure: the same case always gets the same decision."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum, auto

from django.utils import translation
from django.utils.functional import Promise, lazy
from django.utils.translation import npgettext, pgettext

from catalog.records import Money
from conversations.assistant import localised
from conversations.orders.statuses import is_among, status_text
from desk.languages import ENGLISH
from desk.lists import read_amounts, read_statuses
from desk.models import DeskSettings


class Verdict(StrEnum):
    APPROVED = auto()
    REFERRED = auto()
    DECLINED = auto()


@dataclass(frozen=True)
class Case:
    is_cancellation: bool
    status: str
    placed_on: date
    asked_on: date
    amount: Money
    total: Decimal
    already_refunded: Decimal
    goodwill_used: int


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    rule: str
    # For the customer, and so a lazy translation, if it is declined. The others name limits, and are for staff.
    reason: str | Promise
    is_goodwill: bool = False

    @property
    def english_reason(self) -> str:
        with translation.override(ENGLISH):
            return str(self.reason)


def decide(case: Case, desk: DeskSettings) -> Decision:
    allowed = read_statuses(desk.cancellable_statuses if case.is_cancellation else desk.refundable_statuses)
    if not is_among(case.status, allowed):
        return Decision(Verdict.DECLINED, "order status", lazy(_wrong_status, str)(case.status))
    left = case.total - case.already_refunded
    if case.amount.amount > left or not (case.amount.amount > 0 or case.is_cancellation):
        already = Money(case.already_refunded, case.amount.currency)
        return Decision(Verdict.DECLINED, "amount already refunded", lazy(_nothing_left, str)(already))
    window = desk.refund_window_days
    if not case.amount.amount or window is None or (case.asked_on - case.placed_on).days <= window:
        return _by_amount(case, desk, is_goodwill=False)
    if case.is_cancellation:  # The shop may owe it, never having sent the goods, or its status may be out of date.
        return Decision(Verdict.REFERRED, "refund window", f"it pays money back after more than {window} days")
    if case.goodwill_used >= desk.goodwill_refunds:
        reason = lazy(_too_late, str)(case.placed_on, window)
        return Decision(Verdict.DECLINED, "goodwill per period" if desk.goodwill_refunds else "refund window", reason)
    return _by_amount(case, desk, is_goodwill=True)


def _wrong_status(status: str) -> str:
    return pgettext("reason for declining", "its status is “{status}”").format(status=status_text(status))


def _nothing_left(refunded: Money) -> str:
    if not refunded.amount:
        return pgettext("reason for declining", "nothing was paid for that")
    reason = pgettext("reason for declining", "{amount} of it is refunded or being refunded already")
    return reason.format(amount=localised.money(refunded))


def _too_late(placed_on: date, window: int) -> str:
    return npgettext(
        "reason for declining",
        "it was placed on {date}, and refunds here are open for {count} days from then",
        "it was placed on {date}, and refunds here are open for {count} days from then",
        window,
    ).format(date=localised.day(placed_on), count=window)


def _by_amount(case: Case, desk: DeskSettings, is_goodwill: bool) -> Decision:
    """Approves a request within the auto-approval limit, and refers any other to a supervisor.

    The limit is on the order's refunds together, so that asking in parts does not get round it.
    """
    rule = "auto-approval limit"
    currency = case.amount.currency
    suffix = ", as goodwill outside the window" if is_goodwill else ""
    together = Money(case.already_refunded + case.amount.amount, currency)
    limit = read_amounts(desk.auto_approval_limit).get(currency)
    if limit is None:
        return Decision(Verdict.REFERRED, rule, f"no limit is set for {currency}{suffix}", is_goodwill)
    if together.amount <= limit:
        return Decision(Verdict.APPROVED, rule, f"{together} is within {Money(limit, currency)}{suffix}", is_goodwill)
    return Decision(Verdict.REFERRED, rule, f"{together} is above {Money(limit, currency)}{suffix}", is_goodwill)
