"""From a proposal to its end: the button, the decision and the execution, shown on refunds and cancellations."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal
from threading import Barrier

import pytest
from django.contrib.auth.models import User
from django.db import DatabaseError, connection, transaction
from django.forms import model_to_dict
from django.utils import timezone

from conversations.chat import assignment
from conversations.customers import erasure
from conversations.exceptions import Refused
from conversations.inbox.fact_lookup import doubtful_figures
from conversations.models import Order, OrderChange, Outgoing, Task
from conversations.orders import approvals, execution
from conversations.orders.policy_check import disagreements
from desk.models import AuditEvent, DeskSettings
from tests.support import Customer, configure, report_order

LOPPERS, SEEDS = {"TL-040": 1}, {"SD-001": 2}


@pytest.fixture
def fern(fern):
    """Order 1001 has been delivered, and 1005 is the same but not yet sent."""
    lines = (("SD-001", 2, "4.98"), ("TL-040", 1, "44.50"))
    report_order("1001", lines=lines)
    report_order("1005", "paid", lines)
    return fern


def test_a_refund_that_the_shop_reports_before_confirming_it_counts_once(fern):
    fern.request("refund", "1001", LOPPERS)
    Order.objects.update(refunded=Decimal("44.50"), reported_at=timezone.now())
    execution.mark_as_done(OrderChange.objects.get().pk, "ash", is_received=False)
    assert "£4.98" in fern.ask_for("refund", "1001", SEEDS).text


@pytest.mark.cluster
def test_an_order_is_never_refunded_twice_even_from_two_conversations(fern):
    (again := Customer(id="c1", email="fern@example.com")).ask_for("refund", "1001")
    fern.request("refund", "1001")
    assert "already" in again.press("Confirm").text and "already" in fern.ask_for("refund", "1001").text
    assert OrderChange.objects.count() == 1


def test_goodwill_is_counted_per_period(fern):
    configure(goodwill_refunds=1)
    assert "approved" in fern.request("refund", "1003").text and "Sorry" in fern.ask_for("refund", "1004").text
    OrderChange.objects.update(created_at=timezone.now() - timedelta(days=366))
    assert "approved" in fern.request("refund", "1004").text


def test_asking_in_parts_does_not_get_round_the_limit(fern):
    configure(auto_approval_limit="45 GBP")
    assert "approved" in fern.request("refund", "1001", LOPPERS).text
    assert "supervisor" in fern.request("refund", "1001", SEEDS).text


def test_approval_needs_a_supervisor_and_evaluates_the_rules_again(fern, hire):
    assert "supervisor" in fern.request("refund", "1002").text
    path, supervisor = f"/staff/tasks/{Task.objects.get().pk}/decide", hire("Supervisor")
    assert hire("Agent").client.post(path, {"approve": "yes"}).status_code == 403
    Order.objects.update(refunded=20)
    assert "no longer allow" in supervisor.client.post(path, {"approve": "yes"}, follow=True).text
    assert not OrderChange.objects.exists() and "has changed since" in fern.last_message().text


@pytest.mark.cluster
def test_two_supervisors_approving_at_once_make_one_payout(really_committed, fern):
    fern.request("refund", "1002")
    task, together = Task.objects.get(), Barrier(2)

    def approve(user):
        together.wait()
        try:
            return approvals.approve(task.pk, user) or "approved"
        except Refused as refusal:
            return str(refusal)
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        results = sorted(pool.map(approve, [User.objects.create_superuser(name) for name in ("ash", "elm")]))
    assert results == ["This has been decided already.", "approved"]
    assert OrderChange.objects.count() == AuditEvent.objects.filter(action="approval").count() == 1


@pytest.mark.parametrize(
    ("answer", "state"),
    [
        ((200, "{}"), "done"),
        ((204, ""), "done"),
        ((202, ""), "sending"),
        ((200, '{"status": "pending"}'), "sending"),
        ((200, "<h1>Sign in</h1>"), "sending"),
        ((500, ""), "sending"),
        ((200, '{"status": "failed"}'), "to_do"),
        ((422, ""), "to_do"),
    ],
)
def test_only_a_clear_yes_from_the_shop_is_done(fern, receiver, settings, answer, state):
    settings.SHOP_WEBHOOK_URL, receiver.answer = receiver.url, lambda: answer
    fern.request("cancel", "1005")
    execution.send_due()
    execution.send_due()
    assert (OrderChange.objects.get().state, len(receiver.calls)) == (state, 1)
    assert ("has been refunded" in fern.last_message().text) == (state == "done")


@pytest.mark.cluster
def test_an_approved_refund_is_still_paid_after_an_erasure(fern, receiver, settings):
    settings.SHOP_WEBHOOK_URL = receiver.url
    fern.request("refund", "1001", reason="My bad back")
    erasure.erase_customer(fern.conversation.owner, "ash")
    execution.send_due()
    assert OrderChange.objects.get().state == "done" and (
        receiver.events[0]["amount"],
        receiver.events[0]["reason"],
    ) == (
        "49.48",
        "",
    )


def test_the_admin_warns_when_the_written_policy_disagrees(orders, admin_client):
    assert not disagreements(DeskSettings.load())
    configure(refund_window_days=3)
    page = admin_client.get("/admin/desk/desksettings/1/change/").text
    assert "The order rules allow 3 days, but “Returns” says 28 days." in page


@pytest.mark.cluster
def test_the_audit_log_is_append_only_and_can_be_filtered(fern, hire):
    fern.request("refund", "1002")
    approvals.approve(task := Task.objects.get().pk, supervisor := hire("Supervisor", "ash"))
    for change in (lambda: AuditEvent.objects.update(actor="x"), AuditEvent.objects.all().delete):
        with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
            change()

    def actions(query):
        return [event.action for event in supervisor.client.get(f"/staff/audit/?{query}").context["events"]]

    assert actions("") == ["decision", "approval", "decision", *["order import"] * 3, "catalogue import"]
    assert actions(f"task={task}") == actions(f"conversation={fern.conversation.pk}") == actions("")[:3]
    assert actions("actor=ash") == actions("outcome=approved") == actions("")[:2] and actions("task=x") == []


@pytest.mark.parametrize("limit", ["", "100 USD"])
def test_with_no_limit_in_the_orders_currency_a_supervisor_decides(fern, limit):
    configure(auto_approval_limit=limit)
    assert "supervisor" in fern.request("refund", "1001", LOPPERS).text and not OrderChange.objects.exists()


@pytest.mark.parametrize("change", ["deleted", "repriced"])
def test_an_order_that_changes_while_it_waits_for_approval_is_not_refunded(fern, admin_user, change):
    fern.request("refund", "1002")
    order = Order.objects.get(number="1002")
    if change == "deleted":
        order.delete()
    else:
        order.lines[0]["total"], order.total = "400", 400
        order.save()
    with pytest.raises(Refused, match="no longer allow"):
        approvals.approve(Task.objects.get().pk, admin_user)
    assert Task.objects.get().step == Task.Step.DECLINED and not OrderChange.objects.exists()


def test_staff_can_call_off_a_request_only_until_it_is_confirmed(fern, admin_user):
    fern.ask_for("refund", "1002")
    approvals.call_off(Task.objects.get().pk, admin_user)
    fern.request("refund", "1002")
    with pytest.raises(Refused, match="can only be decided"):
        approvals.call_off(Task.objects.latest("id").pk, admin_user)
    assert [task.step for task in Task.objects.order_by("id")] == [Task.Step.ABANDONED, Task.Step.APPROVAL]


@pytest.mark.parametrize(("status", "step"), [("paid", "approval"), ("pending", "execution")])
def test_after_the_window_a_cancellation_pays_nothing_without_a_supervisor(fern, status, step):
    Order.objects.filter(number="1003").update(status=status)
    assert "Sorry" in fern.ask_for("refund", "1003").text
    fern.request("cancel", "1003")
    assert Task.objects.get(goal="cancel").step == step and not OrderChange.objects.exclude(amount=0).exists()


def test_an_approval_is_mailed_as_promised(fern, admin_user):
    assert "by e-mail" in fern.request("refund", "1002").text
    approvals.approve(Task.objects.get().pk, admin_user)
    assert "is approved" in Outgoing.objects.get(payload__to="fern@example.com").payload["body"]


def test_staff_are_not_warned_of_the_amount_of_the_customers_own_request(fern):
    fern.request("refund", "1001")
    warnings = doubtful_figures(fern.stored(), "You get £49.48 back, and not £49.84.")
    assert [each["figure"] for each in warnings] == ["£49.84"]


@pytest.mark.cluster
def test_only_the_button_confirms_and_refunded_is_said_only_when_done(fern, hire):
    offer = fern.ask_for("refund", "1001", LOPPERS)
    assert "£44.50" in offer.text and "press the button" in fern.say("yes").text and not OrderChange.objects.exists()
    approved = fern.press("Confirm", offer)
    assert fern.press("Confirm", offer) == approved and "refunded" not in approved.text
    assert "£44.50 is still to be refunded" in fern.say("where is order 1001?").text
    agent, change = hire("Agent"), OrderChange.objects.get(state="to_do", amount=Decimal("44.50"))
    for _ in range(2):
        agent.client.post(f"/staff/payouts/{change.pk}/settle", {"done": "yes"})
    assert fern.conversation.messages.filter(text__contains="has been refunded").count() == 1
    assert "£4.98" in fern.ask_for("refund", "1001").text


def test_a_new_proposal_takes_the_place_of_the_last_for_the_same_action_only(fern):
    whole, cancellation = fern.ask_for("refund", "1001"), fern.ask_for("cancel", "1005")
    assert "£49.48" in whole.text and "£2.49" in fern.ask_for("refund", "1001", {"SD-001": 1}).text
    with pytest.raises(Refused, match="out of date"):
        fern.press("Confirm", whole)
    assert "approved" in fern.press("Confirm", cancellation).text


def test_a_request_can_be_withdrawn_until_it_is_approved(fern):
    fern.request("refund", "1002")
    fern.press("Withdraw")
    assert Task.objects.get().step == "abandoned"
    proposal = fern.ask_for("refund", "1001")
    fern.press("Confirm")
    assert "can't take it back" in fern.press("No, leave it", proposal).text


def test_what_waits_for_a_supervisor_cannot_be_asked_for_again(fern):
    configure(automatic_actions="")
    fern.request("refund", "1001", LOPPERS)
    with pytest.raises(Refused, match="waiting for a supervisor"):
        fern.ask_for("return", "1001", LOPPERS)
    assert "supervisor" in fern.request("return", "1001", SEEDS).text


def test_on_a_new_desk_only_a_cancellation_is_automatic(fern):
    configure(automatic_actions=DeskSettings().automatic_actions)
    assert "supervisor" in fern.request("refund", "1001", SEEDS).text
    assert "supervisor" in fern.request("return", "1001", LOPPERS).text
    assert "is approved" in fern.request("cancel", "1005").text


def test_a_refund_of_goods_that_are_still_to_be_sent_is_never_automatic(fern):
    assert "supervisor" in fern.request("refund", "1005", SEEDS).text
    assert "still to be sent" in Task.objects.get().lines[-1]["text"]


@pytest.mark.parametrize(("name", "number", "says"), [("cancel", "1002", "shipped"), ("refund", "1003", "28 days")])
def test_the_card_offers_only_what_the_rules_allow_and_an_old_button_gets_their_figure(fern, name, number, says):
    assert name not in [button.get("form") for button in fern.say(f"where is order {number}?").buttons]
    assert says in fern.ask_for(name, number).text


def test_giving_up_needs_a_reason_and_is_never_called_refunded_or_declined(fern, hire):
    fern.request("refund", "1001", LOPPERS)
    agent, path = hire("Agent").client, f"/staff/payouts/{OrderChange.objects.get().pk}/settle"
    assert "reason is empty" in agent.post(path, {"drop": "yes"}, headers={"HX-Request": "true"}).text
    agent.post(path, {"drop": "yes", "reason": "Your card has expired."})
    assert fern.last_message().text.endswith("could not be carried out. Your card has expired.")
    assert OrderChange.objects.get().state == "dropped" and "Could not be done" in agent.get(fern.page).text


def test_the_reason_reaches_the_supervisor_and_the_shop(fern, hire, receiver, settings):
    settings.SHOP_WEBHOOK_URL, supervisor = receiver.url, hire("Supervisor")
    fern.request("refund", "1002", reason="It arrived broken")
    assert "It arrived broken" in supervisor.client.get("/staff/tasks/").text
    approvals.approve(Task.objects.get().pk, supervisor)
    execution.send_due()
    assert [(event["amount"], event["reason"]) for event in receiver.events] == [("320.00", "It arrived broken")]


def test_the_record_stays_bounded_and_outlives_the_buffer_and_a_hand_over(fern, hire):
    configure(memory_type="none")
    proposal = fern.ask_for("refund", "1002")
    task, agent, sizes = Task.objects.get(), hire("Agent", "ash"), []
    for number in range(100, 140):
        approvals.annotate(task.pk, agent, f"Line {number}", is_next_action=True)
        sizes.append(len(json.dumps(model_to_dict(Task.objects.get()), default=str)))
    assignment.reply_as_staff(fern.conversation, agent, "Hello")
    assignment.hand_back(fern.conversation, agent)
    assert sizes[4] == sizes[-1] and "Next: Line 139" in agent.client.get(fern.page).text
    assert "supervisor" in fern.press("Confirm", proposal).text


def test_something_else_reaches_staff_with_the_order_the_item_and_the_wish(fern, hire):
    configure(alert_emails="desk@example.com")
    fern.say("I was charged twice for order 1002")
    fern.press("Something else")
    with pytest.raises(Refused, match="Say what has happened"):
        fern.press("Send")
    assert fern.press("Send", sku="FN-300", problem="A leg is cracked", wish="A new leg").outcome == "handoff"
    told = "Teak Bench (FN-300): A leg is cracked – Wants: A new leg"
    assert f"Order 1002. {told}" in Outgoing.objects.get().payload["body"]
    assert told in hire("Agent").client.get(fern.page).text and fern.stored().state == "waiting"


def test_a_form_that_is_posted_without_its_fields_is_for_all_of_the_order(fern):
    fern.say("where is order 1001?")
    fern.press("Refund without a return")
    assert "£49.48" in fern.press("Continue").text
