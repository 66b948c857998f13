"""Moves an order task on with each message or button press of the customer.

Call `refresh_for_message` or `refresh_for_button` outside a transaction, then `respond` or `press` inside `editing`
and `speaking`.
"""

import re

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from catalog.text.words import code_of
from conversations.assistant import task_intent
from conversations.assistant.formatting import escaped
from conversations.assistant.offline import keywords
from conversations.assistant.outcome import Outcome
from conversations.assistant.task_intent import OrderIntent
from conversations.chat import handoff
from conversations.customers import verification
from conversations.exceptions import Refused
from conversations.models import Conversation, Message, Order, Task
from conversations.orders import approvals, ledger, proposals, refreshing, shop_orders, summary_task, task_state
from conversations.orders.line_matching import lines_after, lines_meant
from conversations.orders.proof import ask_for_proof
from conversations.orders.task_state import Step, TaskReply
from conversations.validators import checked_number
from desk import audit
from desk.audit import ASSISTANT, CUSTOMER

MESSAGES_READ = 6
Goal = Task.Goal
_ANOTHER = re.compile(r"other|different|second|new|older|previous", re.I)
_NEED_NO_ORDER = (task_intent.WITHDRAW, task_intent.STOP)
_ORDER_CHOICES = ("confirm", "only", "order")
_OUT_OF_DATE = gettext_lazy("That button is out of date. Ask again if you still need it.")


def refresh_for_message(conversation: Conversation, intent: OrderIntent, text: str) -> frozenset[str]:
    """Reads from the shop the order that `respond` will need, if it will need one."""
    if intent.goal in Goal.values:
        if intent.goal == Goal.DOCUMENT:
            return refreshing.NOTHING
        return refreshing.refresh(conversation, intent.order[:60] or _number_carried_over(conversation, text))
    task = task_state.under_way(conversation)
    if task is None or task.goal == Goal.DOCUMENT or intent.goal in _NEED_NO_ORDER or _only_repeats(task, intent):
        return refreshing.NOTHING
    if not _needs_new_code(task, intent) and _awaits_a_code(task):  # A wrong code is no reason to ask the shop.
        return refreshing.NOTHING
    return refreshing.refresh(conversation, intent.order[:60] or task.order_number)


def respond(
    conversation: Conversation, intent: OrderIntent, text: str, seq: int, refreshed: frozenset[str]
) -> TaskReply:
    if intent.goal == task_intent.WITHDRAW:
        return _withdraw(conversation)
    task = task_state.under_way(conversation)
    if intent.goal in Goal.values:
        number = "" if intent.goal == Goal.DOCUMENT else _number_carried_over(conversation, text)
        task = task_state.begin(conversation, intent.goal, seq, CUSTOMER)
        task.order_number = number
    if task is None:
        return TaskReply(_("That request is no longer open. Ask again if you still need it."))
    if intent.goal == task_intent.STOP:
        return _stop(task)
    if task.goal == Goal.DOCUMENT:
        return summary_task.respond(task, text, intent.goal == task_intent.RESEND)
    if _only_repeats(task, intent):
        return proposals.repeat(task)
    needs_new_code = _needs_new_code(task, intent)
    task.order_number = intent.order[:60] or task.order_number
    return _advance(task, text, refreshed, needs_new_code, revises=intent.goal == task_intent.REVISE)


def _only_repeats(task: Task, intent: OrderIntent) -> bool:
    """Whether the message leaves an open proposal as it is, so that the proposal is shown again."""
    return task.step == Step.CONFIRMATION and not intent.order and intent.goal != task_intent.REVISE


def _needs_new_code(task: Task, intent: OrderIntent) -> bool:
    is_another_order = bool(intent.order) and code_of(intent.order) != code_of(task.order_number)
    return is_another_order or intent.goal == task_intent.RESEND


def _awaits_a_code(task: Task) -> bool:
    if task.step != Step.PROOF:
        return False
    return not verification.own_orders(task.conversation).filter(key=code_of(task.order_number)).exists()


def _number_carried_over(conversation: Conversation, text: str) -> str:
    """The last task's order, which a new request such as "then cancel it" goes on about. Empty if there is none."""
    latest = conversation.tasks.exclude(order_number="").order_by("id").last()
    if latest and not _ANOTHER.search(text) and _may_carry_over(latest):
        return latest.order_number
    return ""


def _may_carry_over(task: Task) -> bool:
    """Whether the task's order was proven to be the customer's. Any other number may have been mistyped."""
    proven_order = verification.own_orders(task.conversation).filter(key=code_of(task.order_number))
    return bool(task.offer) or task.step in (Step.DONE, Step.DECLINED) or proven_order.exists()


def refresh_for_button(conversation: Conversation, fields: dict[str, str]) -> frozenset[str]:
    """Reads from the shop the order that `press` will need, if it will need one."""
    task = _task_of_button(conversation, fields)
    if task is None or task.step not in Task.WITH_THE_CUSTOMER or task.goal == Goal.DOCUMENT:
        return refreshing.NOTHING
    if fields.get("choice") not in _ORDER_CHOICES or _awaits_a_code(task):
        return refreshing.NOTHING
    return refreshing.refresh(conversation, _number_of_button(task, fields))


def press(conversation: Conversation, fields: dict[str, str], refreshed: frozenset[str]) -> None:
    task = _task_of_button(conversation, fields)
    choice = fields.get("choice")
    if task is None:
        raise Refused(_OUT_OF_DATE, 409)
    is_this_offer = fields.get("offer") == task.offer.get("id")
    if choice == "confirm" and task.confirmed_on and is_this_offer:
        return  # A second click.
    is_open_offer = task.step == Step.CONFIRMATION and is_this_offer
    if task.step not in Task.WITH_THE_CUSTOMER or (choice == "confirm" and not is_open_offer):
        raise Refused(_OUT_OF_DATE, 409)

    if choice == "stop":
        reply = _stop(task)
    elif choice not in _ORDER_CHOICES or task.goal == Goal.DOCUMENT:
        raise Refused("Send the fields of the button as they are.")
    elif choice == "confirm" and not refreshing.is_current(task.order_number, refreshed):
        reply = _call_a_person(task)
    elif choice == "confirm" and verification.own_orders(conversation).filter(key=task.offer["order"]).exists():
        reply = approvals.confirm(task)
    else:
        task.order_number = _number_of_button(task, fields)
        reply = _advance(task, "", refreshed, needs_new_code=False, only_sku=fields.get("sku", ""))
    task_state.tell(conversation, reply)


def _task_of_button(conversation: Conversation, fields: dict[str, str]) -> Task | None:
    return conversation.tasks.filter(pk=checked_number(fields.get("task"), "task", "the id on a button")).first()


def _number_of_button(task: Task, fields: dict[str, str]) -> str:
    """The order number that a press is about. A button can choose it only while the task asks for one."""
    if task.step == Step.ORDER:
        return fields.get("order", task.order_number)[:60]
    return task.order_number


def _stop(task: Task) -> TaskReply:
    task_state.move(task, Step.ABANDONED, CUSTOMER, "Called it off.")
    return TaskReply(_("All right, I've dropped that. Nothing has been changed."))


def _withdraw(conversation: Conversation) -> TaskReply:
    if task := conversation.tasks.filter(step=Step.APPROVAL).order_by("id").last():
        audit.record(CUSTOMER, "decision", "withdrawn", conversation.pk, task.pk)
        return _stop(task)
    return TaskReply(_("That has gone to the shop already, so I can't take it back."), (proposals.person_button(),))


def _advance(
    task: Task, text: str, refreshed: frozenset[str], needs_new_code: bool, only_sku: str = "", revises: bool = False
) -> TaskReply:
    """Takes the task as far as it can go: to the question which order, to the proof, or to the status or a proposal."""
    conversation = task.conversation
    own_orders = verification.own_orders(conversation)
    needs_the_order = needs_new_code or not _awaits_a_code(task)
    if needs_the_order and not refreshing.is_current(task.order_number, refreshed):
        return _call_a_person(task)
    if not task.order_number:
        recent = list(own_orders.order_by("-placed_on", "-id")[: shop_orders.RECENT])
        if len(recent) != 1:
            return _ask_which_order(task, recent)
        if not refreshing.is_current(recent[0].number, refreshed):
            return _call_a_person(task)
        task.order_number = recent[0].number
    order = own_orders.filter(key=code_of(task.order_number)).first()
    if order is None:
        unproven = ledger.find_order(task.order_number)
        # The same words whether or not there is such an order.
        notice = _("If order {number} is one of ours, I've e-mailed a code to its address.").format(
            number=escaped(task.order_number)
        )
        return ask_for_proof(task, unproven.email if unproven else "", notice, text, needs_new_code)
    task.order_number = order.number
    if task.offer.get("order") != order.key:
        task_state.write(task, task_state.STEP, ASSISTANT, f"Order {order.number} is proven to be the customer's.")
    if task.goal == Goal.STATUS:
        task_state.move(task, Step.DONE, ASSISTANT, "Gave its status.")
        return proposals.describe(order)
    return proposals.propose(task, order, _lines_wanted(task, order, text, only_sku, revises))


def _ask_which_order(task: Task, recent: list[Order]) -> TaskReply:
    task_state.move(task, Step.ORDER, ASSISTANT)
    choices = tuple(
        task_state.button(task, "order", _("Order {number}").format(number=order.number), order=order.number)
        for order in recent
    )
    return TaskReply(_("I can help with that. Which order is it? Its number is in your confirmation e-mail."), choices)


def _lines_wanted(task: Task, order: Order, text: str, only_sku: str, revises: bool) -> ledger.Lines:
    """The lines that the customer asks about, or none for the whole order.

    Once there is an offer, a message changes that and not the first request.
    """
    left = ledger.lines_left(order)
    names = proposals.names_of([line["sku"] for line in order.lines])
    if only_sku in left:
        return {only_sku: left[only_sku]}
    if task.offer.get("order") != order.key:
        return lines_meant(_request_text(task, text), names, left)
    offered = {sku: min(count, left.get(sku, 0)) for sku, count in task.offer["lines"].items()}
    if revises:
        return lines_after(keywords.in_english(text), names, left, offered)
    return offered


def _call_a_person(task: Task) -> TaskReply:
    task_state.move(task, Step.ABANDONED, ASSISTANT, "The shop did not answer.", task_state.FAILURE)
    if task.conversation.state == Conversation.State.STAFF:
        return TaskReply(_("I can't look that up now."))
    text = _("I can't look that up now, so I've asked a person to help.")
    return TaskReply(f"{text} {handoff.call_a_person(task.conversation)}", has_called_a_person=True)


def _request_text(task: Task, latest: str) -> str:
    """The customer's messages that belong to this task, without their other questions."""
    messages = task.conversation.messages.filter(role=Message.Role.CUSTOMER, seq__gte=task.asked_in)
    to_the_task = messages.filter(turn__messages__outcome=Outcome.ACTION).values_list("text", flat=True)
    return "\n".join(map(keywords.in_english, [*to_the_task[:MESSAGES_READ], latest]))
