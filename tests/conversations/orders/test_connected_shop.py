"""Orders that are looked up in a connected shop, and refunds that are carried out there."""

import threading
from datetime import timedelta
from decimal import Decimal

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db.models import F
from django.utils import timezone

from catalog.models import Shop
from conversations.exceptions import Refused
from conversations.models import Order, Outgoing, Payout, Task
from conversations.orders import approvals, lookups, payouts
from tests.fake_shops.fixtures import connect
from tests.fake_shops.server import HANG_UP, Purchase
from tests.support import Customer, configure

PAYING = {"shopify": "refundCreate", "woocommerce": '"api_refund"'}


@pytest.fixture
def fern(api_shop):
    configure(auto_approval_limit="100 GBP")
    Shop.objects.update(moves_money=True)
    return Customer(id="c1", email="fern@example.com")


def requested(customer, text):
    customer.say(text)
    return customer.press("Confirm")


def sent(minutes_later=0):
    earlier = timedelta(minutes=minutes_later)
    Payout.objects.update(due_at=timezone.now(), sent_at=F("sent_at") - earlier, created_at=F("created_at") - earlier)
    payouts.send_due()
    return Payout.objects.latest("id")


def paid(shop, id_=501):
    return [refund["amount"] for refund in shop.orders[id_].refunds]


@pytest.mark.cluster
def test_an_order_that_was_never_imported_is_tracked_after_proof_as_it_is_now(api_shop):
    customer, stranger = Customer(), Customer()
    asked = customer.say("Where is order 1002?").text
    assert asked.replace("1002", "100") == stranger.say("Where is order 100?").text
    assert [mail.payload["to"] for mail in Outgoing.objects.all()] == ["fern@example.com"]
    requests = len(api_shop.requests)
    assert "isn't right" in customer.say("000000").text and len(api_shop.requests) == requests
    api_shop.orders[502].is_sent = True
    told = customer.say(customer.mailed_code()).text
    assert "Example Post: EP-42 https://post.example/t?n=EP" in told and "2 × Stone Mug" in told
    assert "e-mailed a code" in customer.say("and order 10011?").text


def test_a_signed_in_customer_is_offered_only_the_orders_of_exactly_their_address(fern):
    labels = [button["label"].replace("#", "") for button in fern.say("Where is my order?").buttons]
    assert sorted(labels) == ["Order 1001", "Order 1002"] and "EP-42" in fern.press("1001").text


def test_a_customers_text_is_never_search_syntax(fern, api_shop):
    fern.say("Where is my order?")
    button = fern.last_message().buttons[0] | {"order": '1" OR email:"*'}
    fern.last_message = lambda: type("Sent", (), {"buttons": [button]})
    fern.press("Order")
    assert "e-mailed a code" in fern.conversation.messages.latest("seq").text and not Outgoing.objects.exists()


@pytest.mark.parametrize("fault", ["down", "slow", "refused", "a page"])
def test_a_shop_that_does_not_answer_gets_a_person_and_never_no_such_order(fern, api_shop, monkeypatch, fault):
    fern.say("Where is order 1001?")
    monkeypatch.setattr(lookups, "SECONDS", 0.2)
    answers = {"down": HANG_UP, "refused": (401, "{}", {}), "a page": (200, "<p>Back soon</p>", {})}
    api_shop.before = {"": lambda: answers.get(fault) or threading.Event().wait(1)}
    for customer in (fern, Customer()):
        reply = customer.say("Where is order 1001?")
        assert reply.text.startswith("I can't look that up now") and reply.outcome == "handoff"
        assert customer.stored().state == "waiting"
    assert Shop.objects.get().order_problem


def test_an_imported_order_that_the_shop_no_longer_shows_still_counts_and_only_copies_expire(fern, api_shop, write):
    rows = "order,email,placed_on,status,sku,quantity,total,currency\n"
    rows += "".join(f"{number},fern@example.com,2020-01-01,paid,A,1,5,GBP\n" for number in (900, 1001))
    call_command("import_orders", write("orders.csv", rows), verbosity=0)
    assert "paid" in fern.say("Where is order 900?").text and "EP-42" in fern.say("Where is order 1001?").text
    fern.say("Where is order 1002?")
    Order.objects.update(reported_at=timezone.now() - timedelta(days=2))
    lookups.delete_old_copies()
    assert set(Order.objects.values_list("key", flat=True)) == {"900", "1001"}


def test_no_money_moves_until_the_owner_turns_that_on(api_shop):
    configure(auto_approval_limit="100 GBP")
    requested(Customer(id="c1", email="fern@example.com"), "refund order 1001")
    assert sent().state == "to_do" and paid(api_shop) == []


@pytest.mark.cluster
def test_an_order_is_refunded_in_parts_at_what_was_paid_after_discounts(fern, api_shop):
    requested(fern, "refund 1 x MUG-1 on order 1001")
    assert sent().state == "done" and "£10** has been refunded" in fern.last_message().text
    (first,) = api_shop.orders[501].refunds
    assert first.get("refundLineItems", first.get("line_items"))[0]["quantity"] == 1
    requested(fern, "refund order 1001")
    assert sent().state == "done" and paid(api_shop) == [10, 75]
    assert "Sorry" in fern.say("refund order 1001").text


@pytest.mark.parametrize("is_paid", [True, False])
def test_a_cancellation_refunds_what_was_paid(fern, api_shop, is_paid):
    api_shop.orders[502].is_paid = is_paid
    requested(fern, "cancel order 1002")
    assert sent().state == "done" and api_shop.orders[502].is_cancelled and paid(api_shop, 502) == [85] * is_paid


def test_a_refund_whose_answer_is_lost_is_found_and_not_repeated(fern, api_shop):
    requested(fern, "refund the lamp on order 1001")
    api_shop.after = {PAYING[api_shop.platform]: lambda: HANG_UP}
    assert sent().state == "sending" and "refunded" not in fern.last_message().text
    assert sent().state == "done" and paid(api_shop) == [60] and len(api_shop.asked(PAYING[api_shop.platform])) == 1


def test_a_refund_that_may_not_have_arrived_is_repeated_only_with_an_idempotency_key(fern, api_shop):
    requested(fern, "refund the lamp on order 1001")
    api_shop.before = {PAYING[api_shop.platform]: lambda: (504, "", {})}
    sent()
    api_shop.before = {}
    assert sent().state == "sending" and paid(api_shop) == []
    payout = sent(minutes_later=3)
    assert (payout.state, paid(api_shop)) == (("done", [60]) if api_shop.platform == "shopify" else ("to_do", []))


def test_a_shop_that_is_down_before_the_refund_is_tried_again_and_then_left_to_staff(fern, api_shop):
    requested(fern, "refund the lamp on order 1001")
    api_shop.before = {"": lambda: (503, "", {})}
    assert (sent().state, sent().sent_at) == ("sending", None)
    assert sent(minutes_later=31).state == "to_do"


@pytest.mark.parametrize("change", ["refunded by staff", "sent", "manual payment", "turned off", "disconnected"])
def test_what_has_changed_since_the_approval_goes_to_staff(fern, api_shop, change):
    requested(fern, "cancel order 1002" if change == "sent" else "refund 1 x MUG-1 on order 1002")
    order = api_shop.orders[502]
    order.is_sent, order.is_manual = change == "sent", change == "manual payment"
    order.refunds += [{"amount": Decimal(10), "note": "", "state": "SUCCESS"}] * (change == "refunded by staff")
    before = paid(api_shop, 502)
    Shop.objects.update(moves_money=change != "turned off")
    if change == "disconnected":
        Shop.objects.all().delete()
    assert sent().state == "to_do" and paid(api_shop, 502) == before and not order.is_cancelled
    assert Outgoing.objects.filter(purpose="task alert").exists()


def test_the_order_is_read_again_when_it_is_confirmed_and_when_it_is_approved(fern, api_shop):
    fern.say("cancel order 1002")
    api_shop.orders[502].is_sent = True
    assert "can't cancel" in fern.press("Confirm").text
    configure(auto_approval_limit="")
    requested(fern, "refund order 1001")
    task, user = Task.objects.latest("id"), User.objects.create_user("ash")
    api_shop.before = {"": lambda: HANG_UP}
    with pytest.raises(Refused, match="did not answer"):
        approvals.approve(task.pk, user)
    api_shop.before = {}
    api_shop.orders[501].refunds.append({"amount": Decimal(85), "note": "", "state": "SUCCESS"})
    with pytest.raises(Refused, match="no longer allow"):
        approvals.approve(task.pk, user)
    assert not Payout.objects.exists()


@pytest.mark.parametrize("api_shop", ["shopify"], indirect=True)
def test_the_customer_hears_of_a_refund_only_once_the_payment_has_gone_through(fern, api_shop):
    api_shop.refund_state = "PENDING"
    requested(fern, "refund the lamp on order 1001")
    assert sent().state == sent(minutes_later=600).state == "sending" and paid(api_shop) == [60]
    api_shop.orders[501].refunds[0]["state"] = "FAILURE"
    assert sent().state == "to_do" and "refunded" not in fern.last_message().text


@pytest.mark.parametrize("api_shop", ["shopify"], indirect=True)
def test_a_cancellation_that_shopify_has_only_queued_is_not_sent_again(fern, api_shop):
    api_shop.cancels_at_once = False
    requested(fern, "cancel order 1002")
    assert (sent().state, sent().state, sent(minutes_later=3).state) == ("sending", "sending", "to_do")
    assert len(api_shop.asked("orderCancel")) == 1


@pytest.mark.parametrize("api_shop", ["woocommerce"], indirect=True)
def test_a_woocommerce_order_is_found_by_its_number_and_not_by_an_id_that_equals_it(fern, api_shop):
    api_shop.orders[1001] = Purchase(1001, "7777", "moss@example.com")
    assert "EP-42" in fern.say("Where is order 1001?").text
    api_shop.numbers_are_ids = True
    assert "EP-42" in fern.say("Where is order 501?").text


def test_only_the_shop_that_was_connected_last_has_the_orders(api_shop, fake):
    connect(other := fake("woocommerce"), with_keys=True)
    assert Shop.objects.get(looks_up_orders=True).location == other.url
