"""Recognises a message that changes the request under way: its lines, or its order number. It writes nothing."""

from catalog.text.words import code_of
from conversations.assistant.offline.order_intents import LONGEST_READ, alters_a_request, corrected_number
from conversations.assistant.protocols import Catalogue
from conversations.assistant.task_intent import ABOUT_ORDERS, GO_ON, REFUND, RESEND, REVISE, OrderIntent
from conversations.models import Task
from conversations.orders import ledger, proposals
from conversations.orders.line_matching import names_a_line


def correction_to(task: Task, text: str, intent: OrderIntent | None, catalogue: Catalogue) -> OrderIntent | None:
    """Returns the intent of a message that corrects the task, or None if it does not.

    `intent` is what the message means when it is read without the task's order.
    """
    text = text[:LONGEST_READ]
    goal = intent.goal if intent else ""
    number = intent.order if intent else ""
    if task.goal not in ABOUT_ORDERS or (number and code_of(number) != code_of(task.order_number)):
        return None
    is_proven = task.step == Task.Step.CONFIRMATION
    may_correct = not number and goal not in (*ABOUT_ORDERS, RESEND)
    corrected = corrected_number(text, task.order_number, catalogue, is_proven) if may_correct else ""
    if is_proven and goal in ("", GO_ON, REVISE, REFUND) and _names_a_line_of(task, text):
        goes_on = goal != REFUND or task.goal == REFUND
        if goes_on and (corrected or alters_a_request(text)):
            return OrderIntent(REVISE)
        return None
    return OrderIntent(GO_ON, corrected) if corrected else None


def _names_a_line_of(task: Task, text: str) -> bool:
    order = ledger.find_order(task.order_number)
    return order is not None and names_a_line(text, proposals.names_of([line["sku"] for line in order.lines]))
