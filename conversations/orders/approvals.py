"""Approves or declines a confirmed request. The rules are evaluated again at each step, with the order locked."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from catalog.models import Shop
from conversations.chat.language import speaking
from conversations.chat.transcript import editing
from conversations.customers.redaction import mask_secrets
from conversations.exceptions import Refused
from conversations.models import Order, Payout, Task
from conversations.notifications import alerts
from conversations.orders import ledger, proposals, refreshing, shop_orders, task_state
from conversations.orders.rules import Decision, Verdict, decide
from conversations.orders.samples import rules_for
from conversations.orders.task_state import Step, TaskReply
from desk import audit
from desk.db.locks import one_at_a_time
from desk.models import DeskSettings


@contextmanager
def editing_task(task_id: int) -> Iterator[Task]:
    """Locks the task's conversation, and activates its language."""
    conversation_id = Task.objects.filter(pk=task_id).values_list("conversation_id", flat=True).first()
    if conversation_id is None:
        raise Refused("There is no such task.", 404)
    with editing(conversation_id) as conversation, speaking(conversation):
        yield conversation.tasks.get(pk=task_id)


def confirm(task: Task) -> TaskReply:
    task.confirmed_on = DeskSettings.load().today()
    task_state.write(task, task_state.STEP, audit.CUSTOMER, "Confirmed with the button.")
    order, decision = _evaluate(task)
    if decision.verdict is Verdict.DECLINED:
        return proposals.decline(task, order, decision, audit.SYSTEM)
    if decision.verdict is Verdict.APPROVED:
        return _carry_out(task, order, decision, audit.SYSTEM)
    proposals.note_decision(task, decision, audit.SYSTEM, Step.APPROVAL)
    alerts.alert_about_task(
        task.conversation, "needs_approval", f"{_title(task)} needs approval.", "conversations.approve_task"
    )
    return TaskReply(
        _("Thank you. A supervisor has to approve this. I'll tell you here, and by e-mail, what they decide.")
    )


def _refresh_order(task: Task) -> None:
    shop = Shop.with_orders()
    if shop is None:
        return
    emails = Order.objects.filter(key=task.offer["order"]).exclude(email="").values_list("email", flat=True)
    if not shop_orders.refresh(shop, task.order_number, list(emails), refreshing.SECONDS):
        raise Refused("The shop did not answer, so the order could not be checked. Try again shortly.", 503)


def approve(task_id: int, user: User) -> None:
    if undecided := Task.objects.filter(pk=task_id, step=Step.APPROVAL).first():
        _refresh_order(undecided)  # Before the transaction, which must not wait for the shop.
    with editing_task(task_id) as task:
        _require_undecided(task)
        order, decision = _evaluate(task)
        is_allowed = decision.verdict is not Verdict.DECLINED
        audit.record(
            user.username,
            "approval",
            "approved" if is_allowed else "overruled",
            task.conversation_id,
            task.pk,
            rule=decision.rule,
        )
        if is_allowed:
            approved = Decision(Verdict.APPROVED, "supervisor's approval", decision.reason, decision.is_goodwill)
            announce(task, _carry_out(task, order, approved, user.username))
        else:
            announce(task, proposals.decline(task, order, decision, audit.SYSTEM))
    if not is_allowed:
        raise Refused(f"The rules no longer allow it, so it was declined: {decision.english_reason}.", 409)


def turn_down(task_id: int, user: User) -> None:
    with editing_task(task_id) as task:
        _require_undecided(task)
        task_state.move(task, Step.DECLINED, user.username, "Declined by a supervisor.", task_state.DECISION)
        audit.record(user.username, "approval", "declined", task.conversation_id, task.pk)
        text = _("Sorry, a supervisor has declined your request about order {number}.").format(number=task.order_number)
        announce(task, TaskReply(text, (proposals.person_button(),)))


def annotate(task_id: int, user: User, text: str, is_next_action: bool) -> None:
    line = " ".join(mask_secrets(text).split())[: task_state.LINE_LENGTH]
    with editing_task(task_id) as task:
        if is_next_action:
            task.next_action = line
            line = f"Next: {line}"
        task_state.write(task, task_state.NOTE, user.username, line)


def call_off(task_id: int, user: User) -> None:
    with editing_task(task_id) as task:
        if task.step not in Task.WITH_THE_CUSTOMER:
            raise Refused("The customer has confirmed this, so it can only be decided.", 409)
        task_state.move(task, Step.ABANDONED, user.username, "Called it off.")


def announce(task: Task, reply: TaskReply) -> None:
    """Tells the customer in the chat and by e-mail, as they may have left the chat."""
    task_state.tell(task.conversation, reply)
    if (order := ledger.order_of(task)) and order.email:
        alerts.queue_mail(
            task.conversation,
            "task outcome",
            order.email,
            _("Your order {number}").format(number=order.number),
            f"{reply.without_markdown}\n\n{DeskSettings.load().name}",
        )


def _require_undecided(task: Task) -> None:
    if task.step != Step.APPROVAL:
        raise Refused("This has been decided already.", 409)


def _evaluate(task: Task) -> tuple[Order, Decision]:
    """Applies the rules. The refund window ends at the customer's confirmation, however slow the approval."""
    order = ledger.order_of(task)
    if order is None:
        reason = pgettext_lazy("reason for declining", "it is no longer on record")
        return Order(number=task.order_number), Decision(Verdict.DECLINED, "order status", reason)
    one_at_a_time(order.email)  # Goodwill is counted over all the orders of an address.
    order = Order.objects.select_for_update().get(pk=order.pk)
    desk = rules_for(order)
    assert task.money is not None and task.confirmed_on is not None
    decision = decide(ledger.case_of(order, task.goal, task.money, task.confirmed_on, desk), desk)
    if decision.verdict is Verdict.DECLINED:
        return order, decision
    if ledger.amount_for(order, task.goal, task.offer["lines"], desk) != task.money:
        reason = pgettext_lazy("reason for declining", "the order has changed since you asked. Please ask again")
        return order, Decision(Verdict.DECLINED, "amount already refunded", reason)
    return order, decision


def _carry_out(task: Task, order: Order, decision: Decision, author: str) -> TaskReply:
    proposals.note_decision(task, decision, author, Step.EXECUTION)
    shop = order.shop if order.shop and order.shop.moves_money else None
    is_sent = bool(shop or settings.SHOP_WEBHOOK_URL) and not order.is_sample
    Payout.objects.create(
        task=task,
        order_key=order.key,
        order_number=order.number,
        goal=task.goal,
        lines=task.offer["lines"],
        amount=task.offer["amount"],
        currency=order.currency,
        is_goodwill=decision.is_goodwill,
        is_sample=order.is_sample,
        state=Payout.State.SENDING if is_sent else Payout.State.TO_DO,
        shop=shop,
        is_by_api=bool(shop),
        remote_id=order.remote_id,
        refunded_before=order.refunded,
    )
    if not is_sent:
        alerts.alert_about_task(
            task.conversation, "to_do", f"{_title(task)} is approved, and must be carried out by hand."
        )
    return TaskReply(
        _("Your request is approved, and has gone to the shop. I'll tell you here, and by e-mail, once it is done.")
    )


def _title(task: Task) -> str:
    return f"A {task.get_goal_display().lower()} of {task.money} on order {task.order_number}"
