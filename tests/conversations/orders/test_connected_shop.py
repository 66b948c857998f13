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
from conversations.models import Message, Order, Outgoing, Payout, Task
from conversations.orders import approvals, payouts, refreshing, shop_orders, shop_payouts
from tests.fake_shops.fixtures import connect
from tests.fake_shops.server import HANG_UP, Purchase, as_json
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


def test_the_one_order_of_a_customer_who_is_known_by_id_alone_is_read_afresh(fern, api_shop):
    fern.say("Where is order 1002?")
    Order.objects.filter(key="1002").update(customer_id="c9")
    api_shop.orders[502].is_sent = True
    assert "EP-42" in Customer(id="c9").say("Where is my order?").text


def test_a_guest_who_gives_no_number_is_asked_for_it(api_shop):
    assert "Which order is it?" in Customer().say("Where is my order?").text


def test_a_customers_text_is_never_search_syntax(fern, api_shop):
    fern.say("Where is my order?")
    button = fern.last_message().buttons[0] | {"order": '1" OR email:"*'}
    assert "e-mailed a code" in fern.press("Order", Message(buttons=[button])).text and not Outgoing.objects.exists()


@pytest.mark.parametrize("fault", ["down", "slow", "refused", "a page"])
def test_a_shop_that_does_not_answer_gets_a_person_and_never_no_such_order(
    fern, api_shop, monkeypatch, admin_client, fault
):
    fern.say("Where is order 1001?")
    monkeypatch.setattr(refreshing, "SECONDS", 0.2)
    answers = {"down": HANG_UP, "refused": (401, "{}", {}), "a page": (200, "<p>Back soon</p>", {})}
    api_shop.before = {"": lambda: answers.get(fault) or threading.Event().wait(1)}
    for customer in (fern, Customer()):
        reply = customer.say("Where is order 1001?")
        assert reply.text.startswith("I can't look that up now") and reply.outcome == "handoff"
        assert customer.stored().state == "waiting"
    assert "Orders cannot be looked up" in admin_client.get("/admin/").text


def test_an_imported_order_that_the_shop_no_longer_shows_still_counts_and_only_copies_expire(fern, api_shop, write):
    rows = "order,email,placed_on,status,sku,quantity,total,currency\n"
    rows += "".join(f"{number},fern@example.com,2020-01-01,paid,A,1,5,GBP\n" for number in (900, 1001))
    call_command("import_orders", write("orders.csv", rows), verbosity=0)
    assert "paid" in fern.say("Where is order 900?").text and "EP-42" in fern.say("Where is order 1001?").text
    fern.say("Where is order 1002?")
    Order.objects.update(reported_at=timezone.now() - timedelta(days=2))
    shop_orders.delete_old_copies()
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


def test_a_paid_order_is_not_cancelled_without_its_money(fern, api_shop):
    configure(refundable_statuses="fulfilled, completed")
    requested(fern, "cancel order 1002")
    assert sent().state == "to_do" and not api_shop.orders[502].is_cancelled


def test_an_order_that_cannot_be_refunded_by_its_payment_method_is_not_cancelled(fern, api_shop):
    api_shop.orders[502].is_manual = True
    requested(fern, "cancel order 1002")
    assert "manual method" in sent().last_error and not api_shop.orders[502].is_cancelled


def test_another_shops_order_of_the_same_number_is_neither_paid_nor_said_to_be(fern, api_shop, fake):
    requested(fern, "refund order 1002")
    assert sent().state == "done"
    configure(auto_approval_limit="")
    requested(fern, "refund order 1001")
    other = fake("woocommerce")
    other.orders = {id_: Purchase(id_, f"{id_ + 300}", "moss@example.com") for id_ in (701, 702)}
    connect(other, "--refunds", with_keys=True)
    with pytest.raises(Refused, match="no longer on record"):
        approvals.approve(Task.objects.get(step="approval").pk, User.objects.create_user("ash"))
    assert Payout.objects.count() == 1 and not Outgoing.objects.filter(payload__to="moss@example.com")
    assert "refunded" not in Customer(id="c2", email="moss@example.com").say("Where is order 1002?").text


def test_orders_are_looked_up_while_the_shop_is_paused_and_a_refunded_one_is_kept(fern, api_shop):
    Shop.objects.update(enabled=False)
    requested(fern, "refund order 1001")
    assert sent().state == "done"
    del api_shop.orders[501]
    assert "£85 has been refunded" in fern.say("Where is order 1001?").text


def test_the_desks_own_earlier_refund_is_no_obstacle_but_one_that_staff_owe_hides_no_other(fern, api_shop):
    for number in (1001, 1002):
        requested(fern, f"refund the lamp on order {number}")
        requested(fern, f"refund 1 x MUG-1 on order {number}")
    Payout.objects.filter(order_key="1002", amount=60).update(state="to_do")
    api_shop.orders[502].refunds.append({"amount": Decimal(10), "note": "", "state": "SUCCESS"})
    assert sent().state == "to_do" and (paid(api_shop), paid(api_shop, 502)) == ([60, 10], [10])


def test_of_two_processes_only_one_sends(fern, api_shop):
    requested(fern, "refund 1 x MUG-1 on order 1001")
    first, second = Payout.objects.get(), Payout.objects.get()
    api_shop.before = {PAYING[api_shop.platform]: lambda: HANG_UP}
    assert shop_payouts.advance(first)[0] == shop_payouts.advance(second)[0] == "sending"
    assert len(api_shop.asked(PAYING[api_shop.platform])) == 1


def test_an_id_that_now_names_another_order_is_not_refunded(fern, api_shop):
    requested(fern, "refund order 1001")
    api_shop.orders[501].number = "2002"
    assert sent().state == "to_do" and paid(api_shop) == []


@pytest.mark.parametrize("api_shop", ["shopify"], indirect=True)
def test_shopify_pays_only_the_confirmed_amount_and_a_pending_refund_counts(fern, api_shop):
    requested(fern, "refund the lamp on order 1001")
    api_shop.orders[501].lines = [(2, "LAMP-1", "Brass Lamp", 1, Decimal(70), 0)]
    assert "would refund £70" in sent().last_error and paid(api_shop) == []
    api_shop.orders[502].refunds.append({"amount": Decimal(85), "note": "", "state": "PENDING"})
    assert "Sorry" in fern.say("refund order 1002").text


@pytest.mark.parametrize("api_shop", ["shopify"], indirect=True)
def test_a_cancellation_is_not_done_until_its_money_is_back(fern, api_shop):
    requested(fern, "cancel order 1002")
    api_shop.orders[502].is_cancelled = True
    assert "cancelled in Shopify, and not refunded" in sent().last_error


@pytest.mark.parametrize("api_shop", ["woocommerce"], indirect=True)
def test_a_crash_in_wordpress_is_no_refusal_and_a_refund_counts_only_once_it_is_paid(fern, api_shop):
    requested(fern, "refund the lamp on order 1001")
    api_shop.after = {PAYING["woocommerce"]: lambda: as_json({"code": "internal_server_error"}, 500)}
    assert sent().state == "sending"
    api_shop.orders[501].refunds[0]["state"] = "PENDING"
    assert sent().state == "sending"
    api_shop.orders[501].refunds[0]["state"] = "SUCCESS"
    assert sent().state == "done" and paid(api_shop) == [60]


def test_a_refund_that_is_sent_late_is_watched_before_staff_get_it(fern, api_shop):
    requested(fern, "refund the lamp on order 1001")
    api_shop.after = {PAYING[api_shop.platform]: lambda: HANG_UP}
    assert (sent(minutes_later=40).state, sent().state, paid(api_shop)) == ("sending", "done", [60])


FULFILLED = {"key": "_fulfillment_status", "value": "fulfilled"}
TRACKED = {"key": "_wc_shipment_tracking_items", "value": [{"tracking_provider": "dhl", "tracking_number": "EP-77"}]}


@pytest.mark.parametrize("api_shop", ["woocommerce"], indirect=True)
@pytest.mark.parametrize("meta", [FULFILLED, TRACKED], ids=lambda meta: meta["key"])
def test_an_order_that_has_left_is_not_cancelled_though_it_is_still_processing(fern, api_shop, meta):
    api_shop.orders[502].meta = [meta]
    told = fern.say("Where is order 1002?").text
    assert "shipped" in told and "EP-77" in told
    assert not any("Confirm" in button["label"] for button in fern.say("cancel order 1002").buttons)


@pytest.mark.parametrize("api_shop", ["woocommerce"], indirect=True)
def test_an_order_that_leaves_after_the_approval_is_not_cancelled(fern, api_shop):
    requested(fern, "cancel order 1002")
    api_shop.orders[502].meta = [FULFILLED]
    assert sent().state != "done" and not api_shop.orders[502].is_cancelled and paid(api_shop, 502) == []


@pytest.mark.parametrize("api_shop", ["woocommerce"], indirect=True)
def test_an_order_that_has_partly_left_can_be_refunded(fern, api_shop):
    api_shop.orders[502].meta = [FULFILLED | {"value": "partially_fulfilled"}]
    requested(fern, "refund order 1002")
    assert sent().state == "done" and paid(api_shop, 502) == [85]
