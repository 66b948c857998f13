"""The customer's side of a task: each message or button takes it as far as it can go. Call these while `editing`."""

import re

from catalog.text.figures import Kind, find_figures
from catalog.text.words import code_of
from conversations import summaries
from conversations.actions import decisions, ledger, offers, proof, record
from conversations.actions.record import Said, Step
from conversations.assistant import errands
from conversations.assistant.plan import Errand, Outcome
from conversations.assistant.wording import escaped
from conversations.inputs import Refused, checked_address, checked_number
from conversations.models import Conversation, Message, Task
from desk import audit
from desk.audit import ASSISTANT, CUSTOMER

ORDERS_OFFERED, MESSAGES_READ = 4, 6
DOWNLOAD = {"action": "download", "label": "Download it"}
Goal = Task.Goal
_ANOTHER = re.compile(r"other|different|second|new|older|previous", re.I)


def respond(conversation: Conversation, errand: Errand, text: str, seq: int) -> Said:
    if errand.goal == errands.WITHDRAW:
        return _withdraw(conversation)
    task = record.under_way(conversation)
    if errand.goal in Goal.values:
        latest = conversation.tasks.exclude(order_number="").order_by("id").last()
        task = record.begin(conversation, errand.goal, seq, CUSTOMER)
        # "Then cancel it" goes on about the same order.
        if latest and errand.goal != Goal.DOCUMENT and not _ANOTHER.search(text):
            task.order_number = latest.order_number
    if task is None:
        return Said("That request is no longer open. Ask again if you still need it.")
    if errand.goal == errands.STOP:
        return _stop(task)
    if task.goal == Goal.DOCUMENT:
        return _send_the_summary(task, text, errand.goal == errands.RESEND)
    if errand.goal == errands.REVISE:
        task.asked_in = seq
    elif task.step == Step.CONFIRMATION and not errand.order:
        return offers.repeat(task)
    is_another_order = bool(errand.order) and code_of(errand.order) != code_of(task.order_number)
    task.order_number = errand.order[:60] or task.order_number
    return _advance(task, text, needs_new_code=is_another_order or errand.goal == errands.RESEND)


def press(conversation: Conversation, fields: dict[str, str]) -> None:
    task = conversation.tasks.filter(pk=checked_number(fields.get("task"), "task", "the id on a button")).first()
    choice = fields.get("choice")
    if task and choice == "confirm" and task.confirmed_on and fields.get("offer") == task.offer["id"]:
        return  # A second click.
    is_stale = (
        choice == "confirm" and task and (task.step != Step.CONFIRMATION or fields.get("offer") != task.offer["id"])
    )
    if task is None or task.step not in Task.WITH_THE_CUSTOMER or is_stale:
        raise Refused("That button is out of date. Ask again if you still need it.", 409)
    if choice == "stop":
        said = _stop(task)
    elif choice not in ("confirm", "only", "order") or task.goal == Goal.DOCUMENT:
        raise Refused("Send the fields of the button as they are.")
    elif choice == "confirm" and proof.own_orders(conversation).filter(key=task.offer["order"]).exists():
        said = decisions.confirm(task)
    else:
        task.order_number = (
            fields.get("order", task.order_number)[:60] if task.step == Step.ORDER else task.order_number
        )
        said = _advance(task, "", needs_new_code=False, only=fields.get("sku", ""))
    record.tell(conversation, said)


def _stop(task: Task) -> Said:
    record.move(task, Step.ABANDONED, CUSTOMER, "Called it off.")
    return Said("All right, I've dropped that. Nothing has been changed.")


def _withdraw(conversation: Conversation) -> Said:
    if task := conversation.tasks.filter(step=Step.APPROVAL).order_by("id").last():
        audit.record(CUSTOMER, "decision", "withdrawn", conversation.pk, task.pk)
        return _stop(task)
    return Said("That has gone to the shop already, so I can't take it back.", (offers.ASK_A_PERSON,))


def _advance(task: Task, text: str, needs_new_code: bool, only: str = "") -> Said:
    own = proof.own_orders(task.conversation)
    recent = [] if task.order_number else list(own.order_by("-placed_on", "-id")[:ORDERS_OFFERED])
    if not task.order_number and len(recent) != 1:
        record.move(task, Step.ORDER, ASSISTANT)
        choices = tuple(record.button(task, "order", f"Order {order.number}", order=order.number) for order in recent)
        return Said("I can help with that. Which order is it? Its number is in your confirmation e-mail.", choices)
    order = recent[0] if recent else own.filter(key=code_of(task.order_number)).first()
    if order is None:
        unproven = ledger.find_order(task.order_number)
        # The same words whether or not there is such an order.
        sent = f"If order {escaped(task.order_number)} is one of ours, I've e-mailed a code to its address."
        return _ask_for_proof(task, unproven.email if unproven else "", sent, text, needs_new_code)
    task.order_number = order.number
    if task.offer.get("order") != order.key:
        record.write(task, record.STEP, ASSISTANT, f"Order {order.number} is proven to be the customer's.")
    if task.goal == Goal.STATUS:
        record.move(task, Step.DONE, ASSISTANT, "Gave its status.")
        return offers.describe(order)
    return offers.propose(task, order, _request(task, text), only)


def _request(task: Task, latest: str) -> str:
    """What the customer has said to this task, without their other questions meanwhile."""
    said = task.conversation.messages.filter(role=Message.Role.CUSTOMER, seq__gte=task.asked_in)
    to_the_task = said.filter(turn__messages__outcome=Outcome.ACTION).values_list("text", flat=True)
    return "\n".join([*to_the_task[:MESSAGES_READ], latest])


def _ask_for_proof(task: Task, address: str, sent: str, text: str, needs_new_code: bool) -> Said:
    if task.step == Step.PROOF and not needs_new_code:
        left = proof.tries_left(task.conversation)
        if proof.MASKED_CODE in text:
            record.write(task, record.FAILURE, CUSTOMER, "Typed a wrong or expired code.")
        if not left:
            return Said("That code can't be used any more. Say “send a new code”, or ask for a person.")
        problem = (
            "That code isn't right." if proof.MASKED_CODE in text else "I need the six-digit code from the e-mail."
        )
        return Said(f"{problem} You have {left} more {'tries' if left > 1 else 'try'}.")
    purpose = "to get your summary" if task.goal == Goal.DOCUMENT else "to go on with a request about your order"
    if not proof.send_code(task.conversation, address, purpose):
        record.move(task, Step.ABANDONED, ASSISTANT, "Too many codes were asked for.", record.FAILURE)
        return Said("That is too many codes for now. Try again in an hour.", (offers.ASK_A_PERSON,))
    record.move(task, Step.PROOF, ASSISTANT, "Asked for a code.")
    return Said(f"{sent} Type the six digits here within {proof.CODE_MINUTES} minutes, so that I know it is yours.")


def _send_the_summary(task: Task, text: str, needs_new_code: bool) -> Said:
    conversation, typed = task.conversation, _address_in(text)
    if not summaries.has_something_to_say(conversation):
        record.move(task, Step.ABANDONED, ASSISTANT, "There was nothing to put in it.")
        return Said("There is nothing to put in a summary yet. Ask me about a product or a policy first.")
    proven = proof.proven_addresses(conversation)
    asked = conversation.challenges.order_by("id").last() if task.step == Step.PROOF else None
    address = typed or (
        asked.email if asked else proven[0] if proven and ("mail" in text.lower() or task.step == Step.ADDRESS) else ""
    )
    if address in proven:
        summaries.mail(conversation, address)
        record.move(task, Step.DONE, ASSISTANT, "Queued the e-mail.")
        return Said(f"It is on its way to {escaped(address)}.", (DOWNLOAD,))
    if address or asked:
        return _ask_for_proof(
            task, address, f"I've e-mailed a code to {escaped(address)}.", text, needs_new_code or bool(typed)
        )
    record.move(task, Step.ADDRESS, ASSISTANT, "Offered the download.")
    return Said(
        "I can give you a Word document of what we discussed, with today's facts. Download it, or type an "
        "e-mail address to have it sent there.",
        (DOWNLOAD,),
    )


def _address_in(text: str) -> str:
    try:
        return next((checked_address(figure.word) for figure in find_figures(text) if figure.kind is Kind.EMAIL), "")
    except Refused:
        return ""
