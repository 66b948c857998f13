"""Describes a verified order to its customer, and proposes a refund or cancellation."""

import re
import secrets

from catalog.evidence import Money, spoken_date
from catalog.models import Variant
from conversations.assistant.formatting import escaped
from conversations.models import Order, Payout, Task
from conversations.orders import ledger, task_state
from conversations.orders.line_matching import lines_meant
from conversations.orders.rules import Decision, Verdict, decide
from conversations.orders.task_state import Said, Step
from desk import audit
from desk.models import DeskSettings

LINES_SHOWN, LINES_OFFERED = 12, 4
ASK_A_PERSON = {"action": "person", "label": "Ask a person"}


def describe(order: Order) -> Said:
    facts = [
        f"Order **{escaped(order.number)}**, placed on {spoken_date(order.placed_on)}, has the status "
        f"**{escaped(ledger.status_of(order))}**."
    ]
    if order.tracking:
        tracking = order.tracking if re.fullmatch(r"https?://\S+", order.tracking) else escaped(order.tracking)
        facts.append(f"Tracking{f' with {escaped(order.carrier)}' * bool(order.carrier)}: {tracking}")
    elif order.carrier:
        facts.append(f"The carrier is {escaped(order.carrier)}. There is no tracking number yet.")
    refunds = list(ledger.payouts_of(order).filter(amount__gt=0))
    for payout in refunds:
        is_done = payout.state == Payout.State.DONE
        facts.append(
            f"{payout.money} has been refunded."
            if is_done
            else f"A refund of {payout.money} is approved, and not yet confirmed by the shop."
        )
    if order.refunded > sum(each.amount for each in refunds):
        facts.append(f"The shop reports {Money(order.refunded, order.currency)} as refunded in all.")
    if _awaiting_approval(order):
        facts.append("Your request about it is waiting for a supervisor.")
    return Said("\n\n".join([facts[0], _listed({line["sku"]: line["quantity"] for line in order.lines}), *facts[1:]]))


def propose(task: Task, order: Order, request: str, only: str = "") -> Said:
    """Offers the request for confirmation, or declines it at once if the rules would."""
    if _awaiting_approval(order):
        task_state.move(task, Step.ABANDONED, audit.ASSISTANT, "An earlier request about this order awaits approval.")
        return describe(order)
    desk, left = DeskSettings.load(), ledger.lines_left(order)
    may_split = task.goal == Task.Goal.REFUND and ledger.can_be_split(order)
    named = (
        {only: left[only]}
        if only in left
        else lines_meant(request, _names([line["sku"] for line in order.lines]), left)
    )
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
    }
    task_state.move(task, Step.CONFIRMATION, audit.ASSISTANT, f"Proposed {amount} for order {order.number}.")
    number, is_refund = f"**{escaped(order.number)}**", task.goal == Task.Goal.REFUND
    wish = (
        f"a refund of **{amount}** on order {number}"
        if is_refund
        else f"order {number} to be cancelled" + f", with **{amount}** back" * bool(amount.amount)
    )
    choices = [_confirming(task)]
    if may_split and 1 < len(lines) <= LINES_OFFERED:
        choices += (
            task_state.button(task, "only", f"Only {name}", sku=sku) for sku, name in _names(list(lines)).items()
        )
    if lines != left:
        scope = ""
    elif may_split and sum(left.values()) > 1:
        scope = "That is everything left on the order. For only a part, say “just” and the item. "
    else:
        scope = "I can only do this for the whole order. For anything else, ask for a person. "
    text = f"I can ask for {wish}:\n\n{_listed(lines)}\n\n{scope}Nothing happens until you press the button."
    return Said(text, (*choices, task_state.button(task, "stop", "No, leave it")))


def repeat(task: Task) -> Said:
    """Shows the proposal again. Only its button confirms, because a typed "yes" may answer something else."""
    text = f"To go ahead with **{task.money}** on order **{escaped(task.order_number)}**, please press the button."
    return Said(text, (_confirming(task), task_state.button(task, "stop", "No, leave it")))


def decline(task: Task, order: Order, decision: Decision, author: str) -> Said:
    note_decision(task, decision, author, Step.DECLINED)
    verb = "refund" if task.goal == Task.Goal.REFUND else "cancel"
    return Said(
        f"Sorry, I can't {verb} order **{escaped(order.number)}**: {escaped(decision.reason)}.", (ASK_A_PERSON,)
    )


def note_decision(task: Task, decision: Decision, author: str, step: str) -> None:
    line = f"{decision.verdict.capitalize()} by the rule “{decision.rule}”: {decision.reason}."
    task_state.move(task, step, author, line, task_state.DECISION)
    audit.record(
        author,
        "decision",
        decision.verdict,
        task.conversation_id,
        task.pk,
        goal=task.goal,
        rule=decision.rule,
        reason=decision.reason,
    )


def _confirming(task: Task) -> dict[str, str]:
    return task_state.button(task, "confirm", f"Confirm {task.get_goal_display().lower()}", offer=task.offer["id"])


def _awaiting_approval(order: Order) -> bool:
    return Task.objects.filter(step=Step.APPROVAL, offer__order=order.key).exists()


def _names(skus: list[str]) -> dict[str, str]:
    titles = dict(Variant.objects.filter(sku__in=skus).values_list("sku", "entry__title"))
    return {sku: f"{titles[sku]} ({sku})" if sku in titles else sku for sku in skus}


def _listed(lines: ledger.Lines) -> str:
    shown = [f"- {lines[sku]} × {escaped(name)}" for sku, name in _names(list(lines)[:LINES_SHOWN]).items()]
    return "\n".join(shown + [f"- and {len(lines) - LINES_SHOWN} more"] * (len(lines) > LINES_SHOWN))
