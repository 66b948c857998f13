"""Orders that are looked up in a connected shop, and refunds and other changes that are carried out there."""

import threading
from collections import Counter
from datetime import timedelta
from decimal import Decimal

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db.models import F
from django.utils import timezone

from catalog.models import Shop
from conversations.exceptions import Refused
from conversations.models import Message, Order, OrderChange, Outgoing, Task
from conversations.orders import approvals, execution, refreshing, shop_execution, shop_orders
from tests.fake_shops.fixtures import connect, synced
from tests.fake_shops.server import HANG_UP, Purchase, Variant, as_json
from tests.support import Customer, call, configure

LAMP, MUG = {"LAMP-1": 1}, {"MUG-1": 1}
PAYING = {"shopify": "refundCreate", "woocommerce": '"api_refund"'}


@pytest.fixture
def fern(api_shop):
    configure(auto_approval_limit="100 GBP", automatic_actions="cancel, refund, return, swap, address")
    Shop.objects.update(moves_money=True)
    return Customer(id="c1", email="fern@example.com")


def sent(minutes_later=0):
    earlier = timedelta(minutes=minutes_later)
    OrderChange.objects.update(
        due_at=timezone.now(), sent_at=F("sent_at") - earlier, created_at=F("created_at") - earlier
    )
    execution.send_due()
    return OrderChange.objects.latest("id")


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
    numbers = [button["order"].replace("#", "") for button in fern.say("Where is my order?").buttons]
    assert sorted(numbers) == ["", "1001", "1002"] and "EP-42" in fern.press("1001").text


def test_the_one_order_of_a_customer_who_is_known_by_id_alone_is_read_afresh(fern, api_shop):
    fern.say("Where is order 1002?")
    Order.objects.filter(key="1002").update(customer_id="c9")
    api_shop.orders[502].is_sent = True
    assert "EP-42" in Customer(id="c9").say("Where is my order?").text


def test_a_guest_who_gives_no_number_is_asked_for_it(api_shop):
    assert "Type the order's number" in Customer().say("Where is my order?").text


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
    configure(auto_approval_limit="100 GBP", automatic_actions="refund")
    Customer(id="c1", email="fern@example.com").request("refund", "1001")
    assert sent().state == "to_do" and paid(api_shop) == []


@pytest.mark.cluster
def test_an_order_is_refunded_in_parts_at_what_was_paid_after_discounts(fern, api_shop):
    fern.request("refund", "1001", MUG)
    assert sent().state == "done" and "£10** has been refunded" in fern.last_message().text
    (first,) = api_shop.orders[501].refunds
    assert first.get("refundLineItems", first.get("line_items"))[0]["quantity"] == 1
    fern.request("refund", "1001")
    assert sent().state == "done" and paid(api_shop) == [10, 75]
    assert "Sorry" in fern.ask_for("refund", "1001").text


@pytest.mark.parametrize("is_paid", [True, False])
def test_a_cancellation_refunds_what_was_paid(fern, api_shop, is_paid):
    api_shop.orders[502].is_paid = is_paid
    fern.request("cancel", "1002")
    assert sent().state == "done" and api_shop.orders[502].is_cancelled and paid(api_shop, 502) == [85] * is_paid


def test_a_refund_whose_answer_is_lost_is_found_and_not_repeated(fern, api_shop):
    fern.request("refund", "1001", LAMP)
    api_shop.after = {PAYING[api_shop.platform]: lambda: HANG_UP}
    assert sent().state == "sending" and "refunded" not in fern.last_message().text
    assert sent().state == "done" and paid(api_shop) == [60] and len(api_shop.asked(PAYING[api_shop.platform])) == 1


def test_a_refund_that_may_not_have_arrived_is_repeated_only_with_an_idempotency_key(fern, api_shop):
    fern.request("refund", "1001", LAMP)
    api_shop.before = {PAYING[api_shop.platform]: lambda: (504, "", {})}
    sent()
    api_shop.before = {}
    assert sent().state == "sending" and paid(api_shop) == []
    change = sent(minutes_later=3)
    assert (change.state, paid(api_shop)) == (("done", [60]) if api_shop.platform == "shopify" else ("to_do", []))


def test_a_shop_that_is_down_before_the_refund_is_tried_again_and_then_left_to_staff(fern, api_shop):
    fern.request("refund", "1001", LAMP)
    api_shop.before = {"": lambda: (503, "", {})}
    assert (sent().state, sent().sent_at) == ("sending", None)
    assert sent(minutes_later=31).state == "to_do"


@pytest.mark.parametrize("change", ["refunded by staff", "sent", "manual payment", "turned off", "disconnected"])
def test_what_has_changed_since_the_approval_goes_to_staff(fern, api_shop, change):
    (order := api_shop.orders[502]).is_sent = change != "sent"
    fern.request(*(("cancel", "1002") if change == "sent" else ("refund", "1002", MUG)))
    order.is_sent, order.is_manual = True, change == "manual payment"
    order.refunds += [{"amount": Decimal(10), "note": "", "state": "SUCCESS"}] * (change == "refunded by staff")
    before = paid(api_shop, 502)
    Shop.objects.update(moves_money=change != "turned off")
    if change == "disconnected":
        Shop.objects.all().delete()
    assert sent().state == "to_do" and paid(api_shop, 502) == before and not order.is_cancelled
    assert Outgoing.objects.filter(purpose="task alert").exists()


def test_the_order_is_read_again_when_it_is_confirmed_and_when_it_is_approved(fern, api_shop):
    fern.ask_for("cancel", "1002")
    api_shop.orders[502].is_sent = True
    assert "can't do that" in fern.press("Confirm").text
    configure(auto_approval_limit="")
    fern.request("refund", "1001")
    task, user = Task.objects.latest("id"), User.objects.create_user("ash")
    api_shop.before = {"": lambda: HANG_UP}
    with pytest.raises(Refused, match="did not answer"):
        approvals.approve(task.pk, user)
    api_shop.before = {}
    api_shop.orders[501].refunds.append({"amount": Decimal(85), "note": "", "state": "SUCCESS"})
    with pytest.raises(Refused, match="no longer allow"):
        approvals.approve(task.pk, user)
    assert not OrderChange.objects.exists()


@pytest.mark.parametrize("api_shop", ["shopify"], indirect=True)
def test_the_customer_hears_of_a_refund_only_once_the_payment_has_gone_through(fern, api_shop):
    api_shop.refund_state = "PENDING"
    fern.request("refund", "1001", LAMP)
    assert sent().state == sent(minutes_later=600).state == "sending" and paid(api_shop) == [60]
    api_shop.orders[501].refunds[0]["state"] = "FAILURE"
    assert sent().state == "to_do" and "refunded" not in fern.last_message().text


@pytest.mark.parametrize("api_shop", ["shopify"], indirect=True)
def test_a_cancellation_that_shopify_has_only_queued_is_not_sent_again(fern, api_shop):
    api_shop.cancels_at_once = False
    fern.request("cancel", "1002")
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


def test_a_paid_order_is_not_cancelled_without_its_money(fern, api_shop, hire):
    configure(refundable_statuses="fulfilled, completed")
    fern.request("cancel", "1002")
    approvals.approve(Task.objects.latest("id").pk, hire("Supervisor"))
    assert sent().state == "to_do" and not api_shop.orders[502].is_cancelled


def test_an_order_that_cannot_be_refunded_by_its_payment_method_is_not_cancelled(fern, api_shop):
    api_shop.orders[502].is_manual = True
    fern.request("cancel", "1002")
    assert "manual method" in sent().last_error and not api_shop.orders[502].is_cancelled


def test_another_shops_order_of_the_same_number_is_neither_paid_nor_said_to_be(fern, api_shop, fake):
    fern.request("cancel", "1002")
    assert sent().state == "done"
    configure(auto_approval_limit="")
    fern.request("refund", "1001")
    other = fake("woocommerce")
    other.orders = {id_: Purchase(id_, f"{id_ + 300}", "moss@example.com") for id_ in (701, 702)}
    connect(other, "--refunds", with_keys=True)
    with pytest.raises(Refused, match="no longer on record"):
        approvals.approve(Task.objects.get(step="approval").pk, User.objects.create_user("ash"))
    assert OrderChange.objects.count() == 1 and not Outgoing.objects.filter(payload__to="moss@example.com")
    assert "refunded" not in Customer(id="c2", email="moss@example.com").say("Where is order 1002?").text


def test_orders_are_looked_up_while_the_shop_is_paused_and_a_refunded_one_is_kept(fern, api_shop):
    Shop.objects.update(enabled=False)
    fern.request("refund", "1001")
    assert sent().state == "done"
    del api_shop.orders[501]
    assert "£85 has been refunded" in fern.say("Where is order 1001?").text


def test_the_desks_own_earlier_refund_is_no_obstacle_but_one_that_staff_owe_hides_no_other(fern, api_shop):
    api_shop.orders[502].is_sent = True
    for number in ("1001", "1002"):
        fern.request("refund", number, LAMP)
        fern.request("refund", number, MUG)
    OrderChange.objects.filter(order_key="1002", amount=60).update(state="to_do")
    api_shop.orders[502].refunds.append({"amount": Decimal(10), "note": "", "state": "SUCCESS"})
    assert sent().state == "to_do" and (paid(api_shop), paid(api_shop, 502)) == ([60, 10], [10])


def test_of_two_processes_only_one_sends(fern, api_shop):
    fern.request("refund", "1001", MUG)
    first, second = OrderChange.objects.get(), OrderChange.objects.get()
    api_shop.before = {PAYING[api_shop.platform]: lambda: HANG_UP}
    assert shop_execution.advance(first)[0] == shop_execution.advance(second)[0] == "sending"
    assert len(api_shop.asked(PAYING[api_shop.platform])) == 1


def test_an_id_that_now_names_another_order_is_not_refunded(fern, api_shop):
    fern.request("refund", "1001")
    api_shop.orders[501].number = "2002"
    assert sent().state == "to_do" and paid(api_shop) == []


@pytest.mark.parametrize("api_shop", ["shopify"], indirect=True)
def test_shopify_pays_only_the_confirmed_amount_and_a_pending_refund_counts(fern, api_shop):
    fern.request("refund", "1001", LAMP)
    api_shop.orders[501].lines = [(2, "LAMP-1", "Brass Lamp", 1, Decimal(70), 0)]
    assert "would refund £70" in sent().last_error and paid(api_shop) == []
    api_shop.orders[502].refunds.append({"amount": Decimal(85), "note": "", "state": "PENDING"})
    assert "Sorry" in fern.ask_for("refund", "1002").text


@pytest.mark.parametrize("api_shop", ["shopify"], indirect=True)
def test_a_cancellation_is_not_done_until_its_money_is_back(fern, api_shop):
    fern.request("cancel", "1002")
    api_shop.orders[502].is_cancelled = True
    assert "cancelled in Shopify, and not refunded" in sent().last_error


@pytest.mark.parametrize("api_shop", ["woocommerce"], indirect=True)
def test_a_crash_in_wordpress_is_no_refusal_and_a_refund_counts_only_once_it_is_paid(fern, api_shop):
    fern.request("refund", "1001", LAMP)
    api_shop.after = {PAYING["woocommerce"]: lambda: as_json({"code": "internal_server_error"}, 500)}
    assert sent().state == "sending"
    api_shop.orders[501].refunds[0]["state"] = "PENDING"
    assert sent().state == "sending"
    api_shop.orders[501].refunds[0]["state"] = "SUCCESS"
    assert sent().state == "done" and paid(api_shop) == [60]


def test_a_refund_that_is_sent_late_is_watched_before_staff_get_it(fern, api_shop):
    fern.request("refund", "1001", LAMP)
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
    assert "Sorry" in fern.ask_for("cancel", "1002").text


@pytest.mark.parametrize("api_shop", ["woocommerce"], indirect=True)
def test_an_order_that_leaves_after_the_approval_is_not_cancelled(fern, api_shop):
    fern.request("cancel", "1002")
    api_shop.orders[502].meta = [FULFILLED]
    assert sent().state != "done" and not api_shop.orders[502].is_cancelled and paid(api_shop, 502) == []


@pytest.mark.parametrize("api_shop", ["woocommerce"], indirect=True)
def test_an_order_that_has_partly_left_can_be_refunded(fern, api_shop):
    api_shop.orders[502].meta = [FULFILLED | {"value": "partially_fulfilled"}]
    fern.request("refund", "1002")
    assert sent().state == "done" and paid(api_shop, 502) == [85]


SHOPIFY = pytest.mark.parametrize("api_shop", ["shopify"], indirect=True)
WOOCOMMERCE = pytest.mark.parametrize("api_shop", ["woocommerce"], indirect=True)
ELSEWHERE = {"line1": "9 Quay Street", "city": "Truro", "postcode": "TR1 2AB"}


@pytest.fixture
def aprons(fern, api_shop):
    """Both of Fern's orders are of two small aprons at £28. The large costs £31, and the tiny £25."""
    api_shop.goods[3].variants[1].stock = 5
    api_shop.goods[3].variants.append(Variant(33, "APR-T", "25.00", "T"))
    synced()
    for id_ in (501, 502):
        api_shop.orders[id_].lines = [(3, "APR-S", "Linen Apron - S", 2, Decimal(56), 0)]
        api_shop.orders[id_].total = Decimal(61)
    return fern


def swap(customer, number, new_sku):
    return customer.request("swap", number, {"APR-S": 1}, **{"variant:APR-S": new_sku})


def received():
    execution.receive(OrderChange.objects.latest("id").pk, "ash")
    return sent()


def test_the_address_is_changed_in_the_shop_and_the_recipient_and_phone_stay(fern, api_shop):
    assert "Fern Moss, 4 Mill Lane, Ludlow, SY8 1AA, GB" in fern.say("Where is order 1002?").text
    fern.request("address", "1002", **ELSEWHERE)
    assert sent().state == "done"
    assert api_shop.orders[502].address.items() >= (ELSEWHERE | {"last": "Moss", "phone": "01632 960001"}).items()


def test_an_address_is_not_changed_once_the_parcel_has_left(fern, api_shop):
    fern.request("address", "1002", **ELSEWHERE)
    api_shop.orders[502].is_sent = True
    assert sent().state == "to_do" and api_shop.orders[502].address["city"] == "Ludlow"


def test_a_return_is_refunded_when_the_goods_are_back_and_not_before(fern, api_shop):
    configure(return_fee="4 GBP")
    fern.request("return", "1001", LAMP)
    assert (sent().state, paid(api_shop)) == ("goods", [])
    assert (received().state, paid(api_shop)) == ("done", [56])
    assert "£56 has been refunded" in fern.say("Where is order 1001?").text
    assert "£21" in fern.ask_for("return", "1001").text  # The mugs and the postage, less the fee.


def test_a_return_that_was_refunded_in_the_shop_meanwhile_is_left_to_staff(fern, api_shop):
    fern.request("return", "1001", LAMP)
    sent()
    api_shop.orders[501].refunds.append({"amount": Decimal(60), "note": "", "state": "SUCCESS"})
    assert (received().state, paid(api_shop)) == ("to_do", [60])


@SHOPIFY
@pytest.mark.parametrize("is_refunded_there", [True, False])
def test_a_return_that_staff_process_in_shopify_is_paid_once(fern, api_shop, is_refunded_there):
    fern.request("return", "1001", LAMP)
    sent()
    execution.look_for_returned_goods()
    (order := api_shop.orders[501]).returns[0]["is_processed"] = True
    if is_refunded_there:
        order.refunds.append({"amount": Decimal(60), "note": "", "state": "SUCCESS", "return": 0})
    assert sent().state == "goods"
    execution.look_for_returned_goods()
    assert (sent().state, paid(api_shop)) == ("done", [60])


@SHOPIFY
@pytest.mark.parametrize("lost", ["returnCreate", "returnProcess"])
def test_a_return_whose_answer_is_lost_is_opened_and_paid_once(fern, api_shop, lost):
    api_shop.after = {lost: lambda: HANG_UP}
    fern.request("return", "1001", MUG)
    sent()
    assert sent(minutes_later=3).state == "goods"
    received()
    assert (sent(minutes_later=3).state, paid(api_shop), len(api_shop.orders[501].returns)) == ("done", [10], 1)


@SHOPIFY
def test_what_is_in_a_return_of_the_shops_own_cannot_be_returned_again(fern, api_shop):
    api_shop.orders[501].returns.append({"lines": Counter({2: 1}), "note": "", "new": [], "is_processed": False})
    assert "expects 1 × Brass Lamp" in fern.say("Where is order 1001?").text
    assert "**£20** once" in fern.ask_for("return", "1001").text


@SHOPIFY
@pytest.mark.parametrize(("new_sku", "refunds", "invoices"), [("APR-T", [3], 0), ("APR-L", [], 1)])
@pytest.mark.parametrize("lost", ["nothing", "orderEditCommit"])
def test_an_order_is_edited_once_and_its_difference_settled(aprons, api_shop, new_sku, refunds, invoices, lost):
    api_shop.after = {lost: lambda: HANG_UP}
    swap(aprons, "1002", new_sku)
    sent()
    assert (sent(minutes_later=3).state, paid(api_shop, 502), api_shop.orders[502].invoices) == (
        "done",
        refunds,
        invoices,
    )
    card = aprons.say("Where is order 1002?").text
    assert "- 1 × Linen Apron - S" in card and f"- 1 × Linen Apron - {new_sku[-1]}" in card
    assert len(api_shop.asked("orderEditCommit")) == 1


@SHOPIFY
def test_an_edit_is_not_committed_at_another_amount(aprons, api_shop):
    swap(aprons, "1002", "APR-T")
    api_shop.goods[3].variants[2].price = "27.00"
    assert "was not edited" in sent().last_error and not api_shop.asked("orderEditCommit")


@SHOPIFY
@pytest.mark.parametrize(("new_sku", "refunds", "invoices"), [("APR-T", [3], 0), ("APR-L", [], 1), ("APR-S", [], 0)])
def test_an_exchange_is_released_when_the_goods_are_back(aprons, api_shop, new_sku, refunds, invoices):
    swap(aprons, "1001", new_sku)
    order = api_shop.orders[501]
    assert sent().state == "goods" and order.returns[0]["new"][0][1] == new_sku and not order.returns[0]["is_processed"]
    assert (received().state, paid(api_shop), order.invoices) == ("done", refunds, invoices)


@SHOPIFY
@pytest.mark.parametrize(("number", "scope"), [("1001", "write_returns"), ("1002", "write_order_edits")])
def test_a_missing_scope_makes_a_to_do_that_names_it(aprons, api_shop, number, scope):
    api_shop.scopes.remove(scope)
    swap(aprons, number, "APR-T")
    assert (sent().state, scope in sent().last_error) == ("to_do", True)


@WOOCOMMERCE
def test_woocommerce_leaves_a_swap_to_staff(aprons, api_shop):
    swap(aprons, "1002", "APR-T")
    assert sent().state == "to_do" and paid(api_shop, 502) == []


@WOOCOMMERCE
@pytest.mark.parametrize(("listed", "difference"), [("incl", "**£3** back"), ("excl", "**£3.25** more")])
def test_woocommerces_tax_is_added_only_if_its_prices_are_listed_without(aprons, api_shop, listed, difference):
    api_shop.settings["tax"]["woocommerce_tax_display_shop"] = listed
    assert difference in aprons.ask_for("swap", "1002", {"APR-S": 1}, **{"variant:APR-S": "APR-T"}).text


@WOOCOMMERCE
def test_woocommerce_gets_no_reason_that_it_would_show_to_the_customer(fern, api_shop):
    fern.request("refund", "1001", LAMP)
    assert sent().state == "done" and api_shop.orders[501].refunds[0]["note"] == ""


@SHOPIFY
def test_an_order_is_found_by_the_number_on_shopifys_thank_you_page(api_shop):
    (guest := Customer()).say("Where is my order XPAV501CT?")
    assert "EP-42" in guest.say(guest.mailed_code()).text


@SHOPIFY
def test_a_parcels_state_decides_whether_it_can_be_returned(fern, api_shop):
    api_shop.orders[501].parcel_state = "IN_TRANSIT"
    assert "(in transit)" in fern.say("order 1001").text and "still on its way" in fern.ask_for("return", "1001").text
    api_shop.orders[501].parcel_state = "DELIVERED"
    assert "Delivered on" in fern.say("order 1001").text and "£85" in fern.ask_for("return", "1001").text


@SHOPIFY
def test_an_app_that_may_not_read_addresses_still_reads_orders(fern, api_shop):
    api_shop.shows_addresses = False
    assert "EP-42" in fern.say("Where is order 1001?").text


def test_the_model_reads_the_order_as_the_shop_has_it_now_and_gets_none_while_it_is_down(fern, api_shop):
    fern.say("Any news?", call("read_orders"), "It went with EP-42.", approves=True)
    assert fern.last_message().text == "It went with EP-42."
    api_shop.before = {"": lambda: HANG_UP}
    assert fern.say("And now?", call("read_orders")).text.startswith("I can't look that up now")


def refund_by_an_app(shop, amount):
    shop.orders[501].refunds.append({"amount": Decimal(amount), "note": "", "state": "SUCCESS"})


def test_the_order_is_read_again_when_staff_have_the_goods(fern, api_shop, receiver, settings):
    Shop.objects.update(moves_money=False)
    settings.SHOP_WEBHOOK_URL = receiver.url
    fern.request("return", "1001", LAMP)
    sent()
    refund_by_an_app(api_shop, 60)
    assert received().state == "to_do"
    assert [event["event"] for event in receiver.events] == ["order.return"]


@SHOPIFY
def test_a_refund_that_was_at_the_bank_does_not_hide_that_of_a_returns_app(fern, api_shop):
    api_shop.refund_state = "PENDING"
    fern.request("refund", "1001", LAMP)
    execution.send_due()
    api_shop.refund_state = "SUCCESS"
    fern.request("return", "1001", MUG)
    execution.send_due()
    api_shop.orders[501].refunds[0]["state"] = "SUCCESS"
    sent()
    refund_by_an_app(api_shop, 10)
    assert (received().state, paid(api_shop)) == ("to_do", [60, 10])


@SHOPIFY
def test_another_return_of_the_same_item_does_not_release_the_desks(fern, api_shop):
    fern.request("return", "1001", MUG)
    sent()
    returns = api_shop.orders[501].returns
    returns.append({"lines": Counter(returns[0]["lines"]), "note": "", "new": [], "is_processed": True})
    execution.look_for_returned_goods()
    assert (sent().state, paid(api_shop)) == ("goods", [])


@SHOPIFY
def test_an_exchange_is_invoiced_although_the_answer_to_processing_it_was_lost(aprons, api_shop):
    swap(aprons, "1001", "APR-L")
    sent()
    api_shop.after = {"returnProcess": lambda: HANG_UP}
    received()
    api_shop.after = {}
    assert sent(3).state == "done" and api_shop.orders[501].invoices == 1


@pytest.mark.parametrize("change", [{"region": "SHR"}, {"line1": "4/ Mill Lane"}])
def test_a_small_change_of_address_reaches_the_shop(fern, api_shop, change):
    address = {"name": "Fern Moss", "line1": "4 Mill Lane", "city": "Ludlow", "postcode": "SY8 1AA"}
    fern.request("address", "1002", **address | change)
    assert sent().state == "done" and api_shop.orders[502].address.items() >= change.items()
