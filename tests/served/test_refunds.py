import json
import threading

import pytest
from playwright.sync_api import expect

from tests.photos import photo
from tests.served.harness import Chat, eventually
from tests.served.pages import attach, conversation_id, expect_shown, say, serious_faults, signed_in
from tests.support import orders_csv


@pytest.fixture
def shop(serving, receiver):
    with serving(DESK_SHOP_WEBHOOK_URL=receiver.url) as desk:
        desk.receiver = receiver
        (desk.folder / "orders.csv").write_text(orders_csv())
        desk.manage("import_orders", desk.folder / "orders.csv")
        yield desk


def test_a_refund_from_the_request_to_the_shops_confirmation(shop, browser):
    may_answer = threading.Event()
    shop.receiver.answer = lambda: may_answer.wait(60) and (200, "{}")
    with browser.new_context(base_url=shop.url) as home, browser.new_context(base_url=shop.url) as office:
        (page := home.new_page()).goto("/")
        staff = signed_in(office, shop, "/staff/tasks/")
        attach(page, ("leg.jpg", photo()))
        say(page, "My name is Fern. I want a refund for order 1002, it wobbles")
        expect(say(page, shop.mailed_code("fern@example.com"))).to_contain_text("£320")
        page.get_by_role("button", name="Confirm refund").click()
        expect(staff.locator("#approvals")).to_contain_text("it wobbles")
        expect_shown(staff.locator("#approvals").get_by_role("img", name="leg.jpg"))
        assert not serious_faults(staff)
        staff.get_by_role("button", name="Approve").click()
        expect(page.locator("#log")).to_contain_text("Your request is approved")
        assert "refunded" not in page.locator("#log").inner_text()
        may_answer.set()
        expect(page.locator("#log")).to_contain_text("£320 has been refunded")
        (event,) = shop.receiver.events
        assert (event["order"], event["amount"], event["lines"]) == (
            "1002",
            "320.00",
            [{"sku": "FN-300", "quantity": 1}],
        )

        staff.goto(f"/staff/conversations/{conversation_id(page)}/")
        expect(staff.locator("#tasks")).to_contain_text("Confirmed done.")
        for path in (staff.url, "/staff/audit/", "/staff/learning/"):
            staff.goto(path)
            assert not serious_faults(staff), path
        with page.expect_download() as summary:
            say(page, "send me this").get_by_role("button", name="Download it").click()
        assert summary.value.path().read_bytes().startswith(b"PK")
        assert shop.execute("print(Task.objects.get(goal='document').step)") == "done"

        page.get_by_role("button", name="What we remember").click()
        with page.expect_download() as notes:
            page.get_by_role("dialog").get_by_role("button", name="Download").click()
        assert json.loads(notes.value.path().read_text())["notes"][0]["text"] == "Fern" and not serious_faults(page)
        page.get_by_role("button", name="Erase all").click()
        expect(page.get_by_text("We have no notes about you.")).to_be_visible()


def test_a_server_killed_at_each_step_makes_exactly_one_refund(shop):
    def crash():
        shop.kill()
        shop.start()

    def die_before_hearing_the_answer():
        shop.receiver.answer = lambda: (200, "{}")
        shop.kill()
        return 200, "{}"

    shop.receiver.answer, chat = lambda: (503, ""), Chat(shop)
    chat.say("I want a refund for order 1002")
    crash()
    confirm = chat.say(shop.mailed_code("fern@example.com"))["buttons"][0]
    crash()
    assert chat.act(**confirm)[0] == 200
    crash()
    assert chat.act(**confirm)[0] == 200
    shop.kill()
    shop.execute(
        "from conversations.orders.approvals import approve; approve(Task.objects.get().pk, User.objects.get())"
    )
    shop.start()
    eventually(lambda: shop.receiver.calls)
    shop.kill()
    shop.receiver.answer = die_before_hearing_the_answer
    shop.launch()
    shop.process.wait(120)
    shop.start()
    eventually(lambda: "has been refunded" in chat.messages()[-1]["text"])
    crash()
    assert (
        len(shop.receiver.calls) >= 3 and len({headers["Idempotency-Key"] for headers, _ in shop.receiver.calls}) == 1
    )
    assert sum("has been refunded" in message["text"] for message in chat.messages()) == 1
    assert (
        shop.execute("print(Payout.objects.get().state, AuditEvent.objects.filter(action='payout').count())")
        == "done 1"
    )
