"""Staff look an order up and propose an action on it. They then confirm it as a customer would."""

from uuid import UUID

from django.contrib.auth.models import User

from catalog.models import Shop
from conversations.chat.transcript import editing
from conversations.exceptions import Refused
from conversations.models import Conversation, Order
from conversations.orders import actions, ledger, lookup, proposals, refreshing, rules, shop_orders, task_state
from conversations.orders.actions import forms
from conversations.orders.actions.refusal import Refusal
from conversations.orders.ledger import Ledger
from conversations.validators import first_address_in

NO_ANSWER = "The shop did not answer, so its orders cannot be shown. Try again shortly."
NUMBERS_FOLLOWED = 3


def orders_beside(conversation: Conversation) -> list[Order]:
    """The orders that the conversation's tasks name, proven or not, and then the customer's own latest."""
    named = conversation.tasks.exclude(order_number="").order_by("-id").values_list("order_number", flat=True)
    numbers = list(dict.fromkeys(named))[:NUMBERS_FOLLOWED]
    if not (refreshing.refresh(conversation) and all(map(refreshing.refresh_stored, numbers))):
        raise Refused(NO_ANSWER, 503)
    orders = [ledger.numbered(Order.objects.all(), number) for number in numbers]
    return list(dict.fromkeys(filter(None, [*orders, *lookup.latest_orders(conversation)])))


def search(text: str) -> list[Order]:
    """The order of this number, or the latest orders of this e-mail address."""
    email = first_address_in(text)
    if not email:
        if not refreshing.refresh_stored(text):
            raise Refused(NO_ANSWER, 503)
        order = ledger.numbered(Order.objects.all(), text)
        return [order] if order else []
    shop = Shop.with_orders()
    if shop and not shop_orders.refresh(shop, "", [email], refreshing.SECONDS):
        raise Refused(NO_ANSWER, 503)
    return list(Order.objects.filter(email=email).order_by("-placed_on", "-id")[: shop_orders.RECENT])


def propose(conversation_id: UUID, values: forms.Values, user: User) -> None:
    chosen = next((action for action in actions.FOR_STAFF if action.name == values.get("form")), None)
    orders = search(values.get("order", "")[: lookup.LONGEST_NUMBER])
    if chosen is None or len(orders) != 1:
        raise Refused("There is no such order or action.", 404)
    (order,) = orders
    with editing(conversation_id) as conversation:
        action = chosen(Ledger(order))
        try:
            terms = action.terms_for(action.read_form(values))
            action.check_no_rival(terms)
        except Refusal as refusal:
            raise Refused(f"That cannot be done: {refusal.english_reason}.", 409) from None
        task = task_state.begin(
            conversation,
            action.goal,
            0,
            reason=forms.reason_in(values),
            opened_by=user.username,
            is_private=lookup.own_order(conversation, order.number) is None,
        )
        proposals.open_proposal(task, action, terms, user.username)
        decision = rules.for_staff(action, terms, user)
        outlook = "Take note" if decision.is_approved else "It then needs a supervisor"
        task.next_action = f"Confirm it. {outlook}: {decision.reason}."[: task_state.LINE_LENGTH]
        task.save()
