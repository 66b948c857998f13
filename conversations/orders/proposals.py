"""Describes a verified order to its customer, and proposes a refund or cancellation."""

import re
import secrets

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from catalog.models import Variant
from catalog.records import Money
from conversations.assistant import localised
from conversations.assistant.formatting import escaped
from conversations.models import Order, Payout, Task
from conversations.orders import ledger, task_state
from conversations.orders.rules import Decision, Verdict, decide
from conversations.orders.samples import rules_for
from conversations.orders.statuses import status_text
from conversations.orders.task_state import Step, TaskReply
from desk import audit

LINES_SHOWN = 12
LINES_OFFERED = 4


def person_button() -> dict[str, str]:
    return {"action": "person", "label": _("Ask a person")}


def describe(order: Order) -> TaskReply:
    facts = [
        _("Order **{number}**, placed on {date}, has the status **{status}**.").format(
            number=escaped(order.number),
            date=localised.day(order.placed_on),
            status=escaped(status_text(ledger.status_of(order))),
        )
    ]
    if order.tracking:
        parts = order.tracking.split()
        tracking = " ".join(part if re.fullmatch(r"https?://[^\s\[\]<>]+", part) else escaped(part) for part in parts)
        line = _("Tracking with {carrier}: {tracking}") if order.carrier else _("Tracking: {tracking}")
        facts.append(line.format(carrier=escaped(order.carrier), tracking=tracking))
    elif order.carrier:
        line = _("The carrier is {carrier}. There is no tracking number yet.")
        facts.append(line.format(carrier=escaped(order.carrier)))
    refunds = list(ledger.payouts_of(order).filter(amount__gt=0))
    for payout in refunds:
        if payout.state == Payout.State.DONE:
            line = _("{amount} has been refunded.")
        else:
            line = _("A refund of {amount} is approved, and not yet confirmed by the shop.")
        facts.append(line.format(amount=localised.money(payout.money)))
    if order.refunded > sum(payout.amount for payout in refunds):
        reported = localised.money(Money(order.refunded, order.currency))
        facts.append(_("The shop reports {amount} as refunded in all.").format(amount=reported))
    if _awaiting_approval(order):
        facts.append(_("Your request about it is waiting for a supervisor."))
    contents = _bullet_list({line["sku"]: line["quantity"] for line in order.lines})
    return TaskReply("\n\n".join([facts[0], contents, *facts[1:]]))


def propose(task: Task, order: Order, named: ledger.Lines) -> TaskReply:
    """Offers the named lines, else the whole order, for confirmation. If the rules would decline that, it says so."""
    if _awaiting_approval(order):
        task_state.move(task, Step.ABANDONED, audit.ASSISTANT, "An earlier request about this order awaits approval.")
        return describe(order)
    desk = rules_for(order)
    left = ledger.lines_left(order)
    may_split = task.goal == Task.Goal.REFUND and ledger.can_be_split(order)
    lines = named if named and may_split else left
    amount = ledger.amount_for(order, task.goal, lines, desk)
    decision = decide(ledger.case_of(order, task.goal, amount, desk.today(), desk), desk)
    if decision.verdict is Verdict.DECLINED:
        return decline(task, order, decision, audit.ASSISTANT)
    task.offer = {
        "id": secrets.token_hex(4),
        "order": order.key,
        "lines": lines,
        "amount": amount.decimal_string,
        "currency": amount.currency,
        "email": order.email,
        "is_sample": order.is_sample,
    }
    if order.remote_id:
        task.offer["remote_id"] = order.remote_id
    task_state.move(task, Step.CONFIRMATION, audit.ASSISTANT, f"Proposed {amount} for order {order.number}.")
    buttons = [_confirm_button(task)]
    if may_split and 1 < len(lines) <= LINES_OFFERED:
        for sku, name in names_of(list(lines)).items():
            buttons.append(task_state.button(task, "only", _("Only {item}").format(item=name), sku=sku))
    buttons.append(_stop_button(task))
    if lines != left:
        scope = ""
    elif may_split and sum(left.values()) > 1:
        # Translators: The quoted word must be among the typed words for "just".
        scope = _("That is everything left on the order. For only a part, say “just” and the item.")
    else:
        scope = _("I can only do this for the whole order. For anything else, ask for a person.")
    ending = " ".join(filter(None, [scope, _("Nothing happens until you press the button.")]))
    return TaskReply("\n\n".join([_offer_text(task, order, amount), _bullet_list(lines), ending]), tuple(buttons))


def _offer_text(task: Task, order: Order, amount: Money) -> str:
    if task.goal == Task.Goal.REFUND:
        text = _("I can ask for a refund of **{amount}** on order **{number}**:")
    elif amount.amount:
        text = _("I can ask for order **{number}** to be cancelled, with **{amount}** back:")
    else:
        text = _("I can ask for order **{number}** to be cancelled:")
    return text.format(amount=localised.money(amount), number=escaped(order.number))


def repeat(task: Task) -> TaskReply:
    """Shows the proposal again. Only its button confirms, because a typed "yes" may answer something else."""
    assert task.money is not None
    text = _("To go ahead with **{amount}** on order **{number}**, please press the button.").format(
        amount=localised.money(task.money), number=escaped(task.order_number)
    )
    return TaskReply(text, (_confirm_button(task), _stop_button(task)))


def decline(task: Task, order: Order, decision: Decision, author: str) -> TaskReply:
    note_decision(task, decision, author, Step.DECLINED)
    if task.goal == Task.Goal.REFUND:
        text = _("Sorry, I can't refund order **{number}**: {reason}.")
    else:
        text = _("Sorry, I can't cancel order **{number}**: {reason}.")
    return TaskReply(
        text.format(number=escaped(order.number), reason=escaped(str(decision.reason))), (person_button(),)
    )


def note_decision(task: Task, decision: Decision, author: str, step: str) -> None:
    line = f"{decision.verdict.capitalize()} by the rule “{decision.rule}”: {decision.english_reason}."
    task_state.move(task, step, author, line, task_state.DECISION)
    audit.record(
        author,
        "decision",
        decision.verdict,
        task.conversation_id,
        task.pk,
        goal=task.goal,
        rule=decision.rule,
        reason=decision.english_reason,
    )


def _confirm_button(task: Task) -> dict[str, str]:
    label = _("Confirm refund") if task.goal == Task.Goal.REFUND else _("Confirm cancellation")
    return task_state.button(task, "confirm", label, offer=task.offer["id"])


def _stop_button(task: Task) -> dict[str, str]:
    return task_state.button(task, "stop", _("No, leave it"))


def _awaiting_approval(order: Order) -> bool:
    return Task.objects.filter(step=Step.APPROVAL, offer__order=order.key).exists()


def names_of(skus: list[str]) -> dict[str, str]:
    """Maps each SKU to "Title (SKU)", or to itself if the catalogue does not have it."""
    titles = dict(Variant.objects.filter(sku__in=skus).values_list("sku", "entry__title"))
    return {sku: f"{titles[sku]} ({sku})" if sku in titles else sku for sku in skus}


def _bullet_list(lines: ledger.Lines) -> str:
    shown = [f"- {lines[sku]} × {escaped(name)}" for sku, name in names_of(list(lines)[:LINES_SHOWN]).items()]
    if (rest := len(lines) - LINES_SHOWN) > 0:
        shown.append("- " + ngettext("and {count} more", "and {count} more", rest).format(count=rest))
    return "\n".join(shown)
