"""Asks the shop to carry out approved refunds and cancellations. Every retry sends the same idempotency key."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from conversations.assistant import localised
from conversations.assistant.formatting import escaped
from conversations.exceptions import Refused
from conversations.models import Message, Payout, Task
from conversations.notifications import alerts, webhooks
from conversations.notifications.outbox import is_due_again, pause_after
from conversations.orders import proposals, shop_payouts, task_state
from conversations.orders.approvals import announce, editing_task
from conversations.orders.task_state import Step, TaskReply
from conversations.realtime import broadcast
from desk import audit
from desk.claims import claim

BATCH = 20
ATTEMPTS_BEFORE_AN_ALERT = 6
State = Payout.State
_WORTH_ANOTHER_TRY = (408, 409, 425, 429)
_MEANS_DONE = (None, "done", "ok", "success", "succeeded", "completed", "refunded", "cancelled", "canceled")
_MEANS_NOT_YET = ("pending", "processing", "accepted", "queued")

logger = logging.getLogger(__name__)


def send_due() -> None:
    due = Payout.objects.filter(is_due_again(), state=State.SENDING)
    for payout in claim(due.select_related("task").order_by("attempts", "id"), BATCH):
        if payout.is_by_api:
            state, problem = shop_payouts.advance(payout)
        else:
            state, problem = _ask_the_shop(payout)
        with suppress(Refused):  # Its conversation was erased this instant. The next round does without it.
            _record_the_answer(payout.pk, state, problem)


def settle_by_hand(payout_id: int, actor: str, is_done: bool) -> None:
    with _editing(payout_id, State.TO_DO) as payout:
        _finish(payout, actor, is_done)


def _ask_the_shop(payout: Payout) -> tuple[str, str]:
    """Calls the shop's webhook. Returns the payout's next state, and the reason unless it is done."""
    if not settings.SHOP_WEBHOOK_URL:
        return State.TO_DO, "DESK_SHOP_WEBHOOK_URL is no longer set. Check that no earlier try went through."
    request = None
    if payout.task:
        request = Message.objects.filter(conversation=payout.task.conversation_id, seq=payout.task.asked_in).first()
    payload = {
        "event": f"order.{payout.goal}",
        "order": payout.order_number,
        "amount": payout.money.decimal_string,
        "currency": payout.currency,
        "lines": [{"sku": sku, "quantity": count} for sku, count in sorted(payout.lines.items())],
        "reason": request.text[:500] if request else "",
    }
    try:
        return _read_answer(webhooks.post(settings.SHOP_WEBHOOK_URL, payout.key, payload))
    except Exception as error:  # Whatever went wrong, the shop may or may not have done it.
        return State.SENDING, f"The shop did not answer ({type(error).__name__})."


def _read_answer(answer: webhooks.Answer) -> tuple[str, str]:
    """Returns the payout's next state, and the reason unless it is done."""
    if 400 <= answer.status < 500 and answer.status not in _WORTH_ANOTHER_TRY:
        return State.TO_DO, f"The shop refused it with {answer.status}. Check that no earlier try went through."
    if answer.status not in (200, 201, 204):
        return State.SENDING, f"The shop answered {answer.status}."
    try:
        body = {} if answer.body.strip().lower() in ("", "ok") else json.loads(answer.body)
        status = body.get("status")
        if status:
            status = str(status).lower()
    except (ValueError, AttributeError, RecursionError):
        return State.SENDING, "The shop's answer was not a JSON object."
    if status in _MEANS_NOT_YET:
        return State.SENDING, "The shop is still at it."
    if status not in _MEANS_DONE or body.get("error") or any(body.get(name) is False for name in ("ok", "success")):
        return State.TO_DO, "The shop's answer did not say that it is done. Check with the shop."
    return State.DONE, ""


def _record_the_answer(payout_id: int, state: str, problem: str) -> None:
    with _editing(payout_id, State.SENDING) as payout:
        payout.attempts += 1
        payout.worker = ""
        payout.last_error = problem[:300]
        if state == State.DONE:
            _finish(payout, audit.SYSTEM, is_done=True)
            return
        logger.warning("A payout is not done yet.", extra={"fields": {"payout": payout.key, "cause": problem}})
        payout.state = state
        payout.due_at = timezone.now() + pause_after(payout.attempts)
        if payout.task:
            task_state.write(payout.task, task_state.FAILURE, audit.SYSTEM, f"Attempt {payout.attempts}: {problem}")
        is_stuck = payout.attempts == ATTEMPTS_BEFORE_AN_ALERT and problem != shop_payouts.AT_THE_BANK
        if state == State.TO_DO or is_stuck:
            conversation = payout.task.conversation if payout.task else None
            event = "to_do" if state == State.TO_DO else "failing"
            alerts.alert_about_task(conversation, event, f"The {payout} needs a look. {problem}")


@contextmanager
def _editing(payout_id: int, expected_state: str) -> Iterator[Payout]:
    """Locks the payout and its task's conversation, and saves the payout afterwards."""
    task_id = Payout.objects.filter(pk=payout_id).values_list("task_id", flat=True).first()
    with editing_task(task_id) if task_id else transaction.atomic() as task:
        payout = Payout.objects.select_for_update().filter(pk=payout_id, state=expected_state).first()
        if payout is None:
            raise Refused("This has been settled already.", 409)
        payout.task = task
        yield payout
        payout.save()
    broadcast.announce(broadcast.STAFF, broadcast.CHANGED)


def _finish(payout: Payout, actor: str, is_done: bool) -> None:
    if is_done:
        payout.state = State.DONE
        payout.done_at = timezone.now()
    else:
        payout.state = State.DROPPED
        payout.done_at = None
    task = payout.task
    audit.record(
        actor,
        "payout",
        payout.state,
        task.conversation_id if task else None,
        payout.task_id,
        key=payout.key,
        amount=str(payout.money),
    )
    if task is None:
        return
    number = escaped(payout.order_number)
    if not is_done:
        task_state.move(task, Step.DECLINED, actor, "Could not be carried out.", task_state.FAILURE)
        text = _("Sorry, your request about order **{number}** could not be carried out.").format(number=number)
        announce(task, TaskReply(text, (proposals.person_button(),)))
        return
    task_state.move(task, Step.DONE, actor, "Confirmed done.")
    if payout.goal == Task.Goal.REFUND:
        text = _("**{amount}** has been refunded on order **{number}**.")
    elif payout.amount:
        text = _("Order **{number}** is cancelled, and **{amount}** has been refunded.")
    else:
        text = _("Order **{number}** is cancelled.")
    announce(task, TaskReply(text.format(amount=localised.money(payout.money), number=number)))
