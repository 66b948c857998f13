"""The orders beside a conversation, and what staff may do to them."""

import pytest

from conversations.exceptions import Refused
from conversations.models import OrderChange, Outgoing, Task
from conversations.orders import approvals
from tests.support import Customer, configure

HTMX = {"HX-Request": "true"}


def act(user, customer, **values):
    """Proposes an action and confirms it. Returns the error, if there is one."""
    if error := user.client.post(f"{customer.page}orders/act", values, headers=HTMX).text:
        return error
    return user.client.post(f"/staff/tasks/{Task.objects.latest('id').pk}/confirm", headers=HTMX).text


def test_an_agent_sees_the_customers_orders_and_can_look_up_another(fern, hire, signed_in):
    agent = hire("Agent").client
    own = agent.get(f"{fern.page}orders").text
    assert "EP-42" in own and "Refund an amount" in own and "2001" not in own and "Not proven" not in own
    for text in ("#2001", "Moss@example.com"):
        assert "Not proven to be this customer" in agent.get(f"{fern.page}orders", {"q": text}).text
    assert "No order has that number" in agent.get(f"{fern.page}orders", {"q": "9"}).text
    assert signed_in("view_conversation").get(f"{fern.page}orders").status_code == 403


@pytest.mark.parametrize(
    ("role", "amounts", "steps"),
    [
        ("Agent", ["12.50", "7.50", "0.01"], ["execution", "execution", "approval"]),
        ("Supervisor", ["320"], ["execution"]),
    ],
)
def test_any_amount_is_refunded_within_the_limit_of_the_role(fern, hire, role, amounts, steps):
    configure(agent_limit="20 GBP")
    user = hire(role)
    assert not any(act(user, fern, order="1002", form="amount", amount=amount) for amount in amounts)
    assert list(Task.objects.order_by("id").values_list("step", flat=True)) == steps
    assert f"Refund **£{amounts[0]}** on order **1002**" in fern.conversation.messages.first().text


@pytest.mark.parametrize(
    ("amount", "cause"),
    [
        ("320.01", "at most £320"),
        ("0", "above zero"),
        ("-5", "in digits"),
        ("1,50", "in digits"),
        ("1.005", "decimals"),
    ],
)
def test_not_even_a_supervisor_refunds_a_bad_amount(fern, hire, amount, cause):
    assert cause in act(hire("Supervisor"), fern, order="1002", form="amount", amount=amount)


def test_a_replacement_counts_against_the_limit_and_uses_up_its_line(fern, hire):
    configure(agent_limit="100 GBP")
    act(hire("Agent"), fern, order="1002", form="replace", **{"quantity:FN-300": 1})
    assert Task.objects.get().step == "approval" and not fern.conversation.messages.exists()
    approvals.approve(Task.objects.get().pk, hire("Supervisor"))
    assert OrderChange.objects.get().amount == 0 and "already" in fern.ask_for("refund", "1002").text


@pytest.mark.parametrize(("role", "step"), [("Agent", "approval"), ("Supervisor", "goods")])
def test_only_a_supervisor_makes_an_exception_to_the_window(fern, hire, role, step):
    configure(agent_limit="100 GBP")
    act(hire(role), fern, order="1003", form="return", **{"quantity:SD-002": 1})
    assert Task.objects.get().step == step


def test_nobody_cancels_what_has_been_sent(fern, hire):
    assert "its status is “shipped”" in act(hire("Supervisor"), fern, order="1002", form="cancel")


def test_the_chat_says_nothing_of_an_order_that_is_not_proven(orders, hire):
    (stranger := Customer()).say("hello")
    act(hire("Supervisor"), stranger, order="1001", form="cancel")
    assert stranger.conversation.messages.count() == 2 and "1001" not in str(stranger.prompt_for("and?"))
    assert "£49.48" in Outgoing.objects.get(payload__to="fern@example.com").payload["body"]


def test_a_customer_cannot_confirm_what_staff_proposed_nor_staff_what_the_customer_did(fern, hire):
    (supervisor := hire("Supervisor")).client.post(f"{fern.page}orders/act", {"order": "1001", "form": "cancel"})
    task = Task.objects.get()
    with pytest.raises(Refused, match="out of date"):
        fern.post({"action": "task", "task": str(task.pk), "choice": "confirm", "offer": task.offer["id"]})
    fern.ask_for("refund", "1002")
    assert supervisor.client.post(f"/staff/tasks/{task.pk + 1}/confirm", headers=HTMX).status_code == 409


def test_a_second_click_does_it_once(fern, hire):
    act(supervisor := hire("Supervisor"), fern, order="1002", form="amount", amount="5")
    supervisor.client.post(f"/staff/tasks/{Task.objects.get().pk}/confirm")
    assert OrderChange.objects.count() == 1
