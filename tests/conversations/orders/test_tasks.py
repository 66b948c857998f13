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
from conversations.models import Challenge, Conversation, Order, Outgoing, Payout, Task
from conversations.orders import approvals, payouts
from conversations.orders.policy_check import disagreements
from desk.models import AuditEvent, DeskSettings
from tests.support import Customer, call, configure


@pytest.fixture
def fern(orders):
    return Customer(id="c1", email="fern@example.com")


def requested(customer, text):
    customer.say(text)
    return customer.press("Confirm")


@pytest.mark.parametrize(
    ("messages", "amount"),
    [
        (["Refund order 1001 except the loppers"], "4.98"),
        (["refund order 1001 but keep SD-001"], "44.50"),
        (["Refund order 1001, it took too long"], "49.48"),
        (["Refund the seeds from order 1001, I am keeping the loppers"], "4.98"),
        (["refund 1 x SD-001 on order 1001"], "2.49"),
        (["I want a refund", "how much are the tomato seeds?", "the loppers on 1001"], "44.50"),
        (["refund the loppers on order 1001", "no, all of it"], "49.48"),
        (["I want a refund for the loppers in order 1001", "the seeds too"], "49.48"),
        (["I want a refund for the loppers in order 1001", "and the seeds as well"], "49.48"),
        (["refund the loppers on order 1001", "plus one of the seeds"], "46.99"),
        (["refund the loppers on order 1001", "the seeds instead"], "4.98"),
        (["refund the loppers on order 1001", "sorry, I meant SD-001"], "4.98"),
        (["refund the loppers on order 1001", "yes, just do it"], "44.50"),
        (["refund the loppers on order 1001", "it cost me 1000 to fix the fence"], "44.50"),
        (["refund the loppers on order 1001", "and how much are the seeds"], "44.50"),
        (["refund order 1001", "and I'll keep the seeds"], "44.50"),
    ],
)
def test_the_proposal_has_the_lines_that_were_meant(fern, messages, amount):
    for text in messages:
        fern.say(text)
    assert Task.objects.get().offer["amount"] == amount


def test_a_refund_that_the_shop_reports_before_confirming_it_counts_once(fern):
    requested(fern, "refund the loppers on order 1001")
    Order.objects.update(refunded=Decimal("44.50"), reported_at=timezone.now())
    payouts.settle_by_hand(Payout.objects.get().pk, "ash", is_done=True)
    assert "£4.98" in fern.say("refund the seeds on order 1001").text


def test_a_request_can_be_withdrawn_until_it_is_approved(fern):
    requested(fern, "refund order 1002")
    fern.say("I don't want the refund any more")
    assert Task.objects.get().step == "abandoned"
    requested(fern, "refund order 1001")
    assert "can't take it back" in fern.say("cancel my refund for order 1001").text


@pytest.mark.cluster
def test_erasure_finds_a_conversation_by_any_address_that_it_proved(orders):
    customer = Customer()
    for number in ("1002", "2001"):
        customer.say(f"where is order {number}?")
        customer.say(f"the number is {customer.mailed_code()}")
    assert (
        erasure.owners_with("fern@example.com") == erasure.owners_with("Moss@example.com") == [customer.stored().owner]
    )


def test_with_no_orders_the_policy_answers(customer):
    assert customer.say("I want a refund for order 1042").outcome == "answered"


def test_nothing_shows_whether_an_order_exists_until_it_is_proven(orders):
    def exchange(number):
        customer = Customer()
        replies = [customer.say(text) for text in (f"Where is order {number}?", "000000", "resend the code")]
        replies.append(customer.say(f"Und {number}?", call("read_orders", order_number=number)))
        return [(reply.text.replace(number, ""), reply.outcome, reply.buttons) for reply in replies]

    assert exchange("1002") == exchange("9999")
    assert {mail.payload["to"] for mail in Outgoing.objects.all()} == {"fern@example.com"}


def test_the_right_code_opens_that_addresss_orders_only_and_is_not_stored(orders):
    (customer := Customer()).say("track my order")
    customer.say("it's 1002")
    assert "EP-42" in customer.say(f"the code is {(code := customer.mailed_code())}.").text
    assert not customer.conversation.messages.filter(text__contains=code).exists()
    assert "Loppers" in customer.say("and order 1001?").text
    assert "e-mailed a code" in customer.say("and order 2001?").text
    Conversation.objects.update(proven_at=timezone.now() - timedelta(hours=3))
    assert "e-mailed a code" in customer.say("where is order 1002?").text


@pytest.mark.parametrize("spoiled_by", ["tries", "time", "another conversation"])
def test_a_code_is_short_lived_has_five_tries_and_is_one_conversations(orders, spoiled_by):
    (customer := Customer()).say("where is order 1002?")
    code = customer.mailed_code()
    if spoiled_by == "tries":
        for step in range(1, 6):
            customer.say(f"{(int(code) + step) % 10**6:06}")
    elif spoiled_by == "time":
        Challenge.objects.update(created_at=timezone.now() - timedelta(minutes=11))
    else:
        (customer := Customer()).say("where is order 9999?")
    assert "EP-42" not in customer.say(code).text and not customer.stored().proven_email


def test_an_address_cannot_be_flooded_with_codes(orders):
    for customer in (Customer() for _ in range(4)):
        for _ in range(5):
            reply = customer.say("I want a refund for order 1002")
    assert "too many codes" in reply.text
    assert sorted(Outgoing.objects.values_list("purpose", flat=True)) == ["code"] * 10 + ["no more codes"]


@pytest.mark.cluster
def test_only_the_button_confirms_and_refunded_is_said_only_when_done(fern, hire):
    offer = fern.say("I'd like a refund for the loppers in order 1001, they are blunt")
    assert "£44.50" in offer.text and "press the button" in fern.say("yes").text and not Payout.objects.exists()
    approved = fern.press("Confirm")
    assert fern.press("Confirm", offer) == approved and "refunded" not in approved.text
    assert "not yet confirmed" in fern.say("where is my refund?").text
    agent, payout = hire("Agent"), Payout.objects.get(state="to_do", amount=Decimal("44.50"))
    for _ in range(2):
        agent.client.post(f"/staff/payouts/{payout.pk}/settle", {"done": "yes"})
    assert fern.conversation.messages.filter(text__contains="has been refunded").count() == 1
    assert "£4.98" in fern.say("refund the rest of order 1001").text


def test_a_part_can_be_chosen_by_count_button_or_in_words(fern):
    assert "£2.49" in fern.say("please refund one of the tomato seeds from order 1001").text
    whole = fern.say("actually refund order 1001")
    assert "£49.48" in whole.text and "£4.98" in fern.press("Only Tomato").text
    assert "£44.50" in fern.say("no, just the loppers").text
    with pytest.raises(Refused, match="out of date"):
        fern.press("Confirm", whole)


@pytest.mark.parametrize(
    ("request_", "rule", "says"),
    [("cancel order 1002", "order status", "shipped"), ("refund order 1003", "refund window", "28 days")],
)
def test_the_rules_decline_with_their_own_figures(fern, request_, rule, says):
    assert says in fern.say(request_).text and AuditEvent.objects.get(action="decision").detail["rule"] == rule


@pytest.mark.cluster
def test_an_order_is_never_refunded_twice_even_from_two_conversations(fern):
    (again := Customer(id="c1", email="fern@example.com")).say("cancel order 1001")
    requested(fern, "refund order 1001")
    assert "already" in again.press("Confirm").text and "already" in fern.say("refund order 1001").text
    assert Payout.objects.count() == 1


def test_goodwill_is_counted_per_period(fern):
    configure(goodwill_refunds=1)
    assert "approved" in requested(fern, "refund order 1003").text and "Sorry" in fern.say("refund order 1004").text
    Payout.objects.update(created_at=timezone.now() - timedelta(days=366))
    assert "approved" in requested(fern, "refund order 1004").text


def test_asking_in_parts_does_not_get_round_the_limit(fern):
    configure(auto_approval_limit="45 GBP")
    assert "approved" in requested(fern, "refund the loppers in order 1001").text
    assert "supervisor" in requested(fern, "refund the seeds in order 1001").text


def test_approval_needs_a_supervisor_and_evaluates_the_rules_again(fern, hire):
    assert "supervisor" in requested(fern, "refund order 1002").text
    path, supervisor = f"/staff/tasks/{Task.objects.get().pk}/decide", hire("Supervisor")
    assert hire("Agent").client.post(path, {"approve": "yes"}).status_code == 403
    Order.objects.update(refunded=20)
    assert "no longer allow" in supervisor.client.post(path, {"approve": "yes"}, follow=True).text
    assert not Payout.objects.exists() and "£20 of it is refunded" in fern.last_message().text


@pytest.mark.cluster
def test_two_supervisors_approving_at_once_make_one_payout(really_committed, fern):
    requested(fern, "refund order 1002")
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
    assert Payout.objects.count() == AuditEvent.objects.filter(action="approval").count() == 1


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
    requested(fern, "cancel order 1001")
    payouts.send_due()
    payouts.send_due()
    assert (Payout.objects.get().state, len(receiver.calls)) == (state, 1)
    assert ("has been refunded" in fern.last_message().text) == (state == "done")


@pytest.mark.cluster
def test_an_approved_refund_is_still_paid_after_an_erasure(fern, receiver, settings):
    settings.SHOP_WEBHOOK_URL = receiver.url
    requested(fern, "refund order 1001 because of my bad back")
    erasure.erase_customer(fern.conversation.owner, "ash")
    payouts.send_due()
    assert Payout.objects.get().state == "done" and (receiver.events[0]["amount"], receiver.events[0]["reason"]) == (
        "49.48",
        "",
    )


@pytest.mark.slow
def test_the_record_stays_bounded_and_outlives_the_buffer_and_a_hand_over(fern, hire):
    configure(memory_type="none")
    fern.say("refund order 1002")
    task, agent, sizes = Task.objects.get(), hire("Agent", "ash"), []
    for number in range(100, 140):
        fern.say("yes")
        approvals.annotate(task.pk, agent, f"Line {number}", is_next_action=True)
        sizes.append(len(json.dumps(model_to_dict(Task.objects.get()), default=str)))
    assignment.reply_as_staff(fern.conversation, agent, "Hello")
    assignment.hand_back(fern.conversation, agent)
    assert sizes[4] == sizes[-1] and "Next: Line 139" in agent.client.get(fern.page).text
    assert "supervisor" in requested(fern, "yes").text


def test_the_admin_warns_when_the_written_policy_disagrees(orders, admin_client):
    assert not disagreements(DeskSettings.load())
    configure(refund_window_days=3)
    page = admin_client.get("/admin/desk/desksettings/1/change/").text
    assert "The refund rules allow 3 days, but “Returns” says 28 days." in page


@pytest.mark.cluster
def test_the_audit_log_is_append_only_and_can_be_filtered(fern, hire):
    requested(fern, "refund order 1002")
    approvals.approve(task := Task.objects.get().pk, supervisor := hire("Supervisor", "ash"))
    for change in (lambda: AuditEvent.objects.update(actor="x"), AuditEvent.objects.all().delete):
        with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
            change()

    def actions(query):
        return [event.action for event in supervisor.client.get(f"/staff/audit/?{query}").context["events"]]

    assert actions("") == ["decision", "approval", "decision", "order import", "catalogue import"]
    assert actions(f"task={task}") == actions(f"conversation={fern.conversation.pk}") == actions("")[:3]
    assert actions("actor=ash") == actions("outcome=approved") == actions("")[:2] and actions("task=x") == []


@pytest.mark.parametrize("limit", ["", "100 USD"])
def test_with_no_limit_in_the_orders_currency_a_supervisor_decides(fern, limit):
    configure(auto_approval_limit=limit)
    assert "supervisor" in requested(fern, "refund the loppers in order 1001").text and not Payout.objects.exists()


@pytest.mark.parametrize("change", ["deleted", "repriced"])
def test_an_order_that_changes_while_it_waits_for_approval_is_not_refunded(fern, admin_user, change):
    requested(fern, "refund order 1002")
    order = Order.objects.get(number="1002")
    if change == "deleted":
        order.delete()
    else:
        order.lines[0]["total"], order.total = "400", 400
        order.save()
    with pytest.raises(Refused, match="no longer allow"):
        approvals.approve(Task.objects.get().pk, admin_user)
    assert Task.objects.get().step == Task.Step.DECLINED and not Payout.objects.exists()


def test_staff_can_call_off_a_request_only_until_it_is_confirmed(fern, admin_user):
    fern.say("refund order 1002")
    approvals.call_off(Task.objects.get().pk, admin_user)
    requested(fern, "refund order 1002")
    with pytest.raises(Refused, match="can only be decided"):
        approvals.call_off(Task.objects.latest("id").pk, admin_user)
    assert [task.step for task in Task.objects.order_by("id")] == [Task.Step.ABANDONED, Task.Step.APPROVAL]


def test_a_refund_that_staff_cannot_make_is_never_called_refunded(fern, hire):
    requested(fern, "refund the loppers in order 1001")
    hire("Agent").client.post(f"/staff/payouts/{Payout.objects.get().pk}/settle", {"drop": "yes"})
    assert "could not be carried out" in fern.last_message().text and Payout.objects.get().state == "dropped"


@pytest.mark.parametrize(("status", "step"), [("paid", "approval"), ("pending", "execution")])
def test_after_the_window_a_cancellation_pays_nothing_without_a_supervisor(fern, status, step):
    Order.objects.filter(number="1003").update(status=status)
    assert "Sorry" in fern.say("I want a refund for order 1003").text
    requested(fern, "cancel order 1003")
    assert Task.objects.get(goal="cancel").step == step and not Payout.objects.exclude(amount=0).exists()


@pytest.mark.parametrize("identity", [{}, {"id": "c1", "email": "fern@example.com"}])
def test_a_number_that_was_never_proven_is_not_carried_over(orders, identity):
    customer = Customer(**identity)
    for text in ("I want a refund for order 1020", "never mind", "where is my order?"):
        reply = customer.say(text)
    assert "1020" not in reply.text and Task.objects.latest("id").step == "order" and Challenge.objects.count() == 1


def test_a_proven_number_is_carried_over(fern):
    fern.say("where is order 1001?")
    assert "£49.48" in fern.say("cancel my order").text


@pytest.mark.parametrize(
    ("correction", "number"),
    [
        ("Sorry, wrong number. It is 1002", "1002"),
        ("oops typo, 1002", "1002"),
        ("sorry, I meant 100234", "100234"),
        ("my mistake, it's 2001", "2001"),
        ("do you have anything under 1000?", "1020"),
        ("the code is 100234", "1020"),
    ],
)
def test_a_mistyped_order_number_can_be_corrected(orders, correction, number):
    (customer := Customer()).say("I want a refund for order 1020")
    customer.say(correction)
    assert Task.objects.get().order_number == number


@pytest.mark.parametrize(
    "text",
    [
        "please refund the seeds as well",
        "I want to return the seeds too",
        "just add the seeds too",
        "and the seeds in order 1001 too",
        "can you add the seeds?",
    ],
)
def test_a_line_is_added_to_the_same_request(fern, text):
    fern.say("I want a refund for the loppers in order 1001")
    assert "£49.48" in fern.say(text).text and Task.objects.get().asked_in == 1


def test_a_question_during_a_proposal_is_answered(fern):
    fern.say("I want a refund for the loppers in order 1001")
    assert "£320" in fern.say("and how much is the Teak Bench").text


def test_the_reason_outlasts_a_change_to_the_request(fern, hire, receiver, settings):
    settings.SHOP_WEBHOOK_URL, supervisor = receiver.url, hire("Supervisor")
    configure(auto_approval_limit="")
    fern.say(reason := "I want a refund for order 1001 because it arrived broken")
    requested(fern, "just the loppers")
    assert reason in supervisor.client.get("/staff/tasks/").text
    approvals.approve(Task.objects.get().pk, supervisor)
    payouts.send_due()
    assert [(event["amount"], event["reason"]) for event in receiver.events] == [("44.50", reason)]


def test_an_approval_is_mailed_as_promised(fern, admin_user):
    assert "by e-mail" in requested(fern, "refund order 1002").text
    approvals.approve(Task.objects.get().pk, admin_user)
    assert "is approved" in Outgoing.objects.get(payload__to="fern@example.com").payload["body"]


def test_an_open_request_stays_beside_the_transcript(fern, admin_client):
    requested(fern, "refund order 1002")
    for _ in range(5):
        fern.say("where is order 1002?")
    assert [task.goal for task in admin_client.get(fern.page).context["tasks"]][:2] == ["refund", "status"]


def test_staff_are_not_warned_of_the_amount_of_the_customers_own_request(fern):
    requested(fern, "refund order 1001")
    warnings = doubtful_figures(fern.stored(), "You get £49.48 back, and not £49.84.")
    assert [each["figure"] for each in warnings] == ["£49.84"]
