"""Decides a refund or a cancellation from the admin's rules. Pure: the same case always gets the same decision."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum, auto

from catalog.evidence import Money, spoken_date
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
    reason: str  # Fit for the customer if it is declined. The others name limits, and are for staff.
    is_goodwill: bool = False


def decide(case: Case, desk: DeskSettings) -> Decision:
    allowed = read_statuses(desk.cancellable_statuses if case.is_cancellation else desk.refundable_statuses)
    if case.status not in allowed:
        return Decision(Verdict.DECLINED, "order status", f"its status is “{case.status}”")
    left = case.total - case.already_refunded
    if case.amount.amount > left or not (case.amount.amount > 0 or case.is_cancellation):
        already = Money(case.already_refunded, case.amount.currency)
        reason = (
            f"{already} of it is refunded or being refunded already" if already.amount else "nothing was paid for that"
        )
        return Decision(Verdict.DECLINED, "amount already refunded", reason)
    window = desk.refund_window_days
    is_late = not case.is_cancellation and window is not None and (case.asked_on - case.placed_on).days > window
    if is_late and case.goodwill_used >= desk.goodwill_refunds:
        reason = (
            f"it was placed on {spoken_date(case.placed_on)}, and refunds here are open for {window} days from then"
        )
        return Decision(Verdict.DECLINED, "goodwill per period" if desk.goodwill_refunds else "refund window", reason)
    return _by_amount(case, desk, is_goodwill=is_late)


def _by_amount(case: Case, desk: DeskSettings, is_goodwill: bool) -> Decision:
    """The limit is on the order's refunds together, so that asking in parts does not get round it."""
    currency, also = case.amount.currency, ", as goodwill outside the window" * is_goodwill
    together, limit = (
        Money(case.already_refunded + case.amount.amount, currency),
        read_amounts(desk.auto_approval_limit).get(currency),
    )
    if limit is None:
        return Decision(Verdict.REFERRED, "auto-approval limit", f"no limit is set for {currency}{also}", is_goodwill)
    verdict, word = (Verdict.APPROVED, "within") if together.amount <= limit else (Verdict.REFERRED, "above")
    return Decision(verdict, "auto-approval limit", f"{together} is {word} {Money(limit, currency)}{also}", is_goodwill)
