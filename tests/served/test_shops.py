"""An owner connects a shop in the browser, and customers are answered from it."""

import re
import threading

import pytest
from playwright.sync_api import expect

from tests.fake_shops.fixtures import FAKES
from tests.served.harness import Chat, eventually
from tests.served.pages import fill_in, say, serious_faults, signed_in


@pytest.fixture
def desk(template_desk, tmp_path):
    desk = template_desk.copy(tmp_path, DESK_FEED_NETWORKS="127.0.0.1")
    desk.env["DESK_PUBLIC_URL"] = desk.url
    try:
        desk.start()
        yield desk
    finally:
        desk.kill()
    assert "Traceback" not in desk.log


def connect_in_the_browser(admin, shop, way):
    admin.goto("/admin/catalog/shop/")
    admin.get_by_role("link", name="Connect a shop").click()
    admin.get_by_label("Address:").fill(shop.url)
    admin.get_by_role("radio", name=way).check()
    if keys := getattr(shop, "keys", None):
        admin.get_by_label("Client ID or consumer key").fill(keys.key)
        admin.get_by_label("Secret").fill(keys.secret)
    assert not serious_faults(admin)
    admin.get_by_role("button", name="Read and preview").click()
    expect(admin.locator("#import")).to_contain_text("Not applied yet", timeout=60_000)
    assert not serious_faults(admin)
    admin.get_by_role("button", name="Apply").click()
    admin.get_by_role("link", name="The shop's state and settings").wait_for()
    expect(admin.locator("#import")).to_contain_text("up to date by itself", timeout=60_000)


def test_a_web_address_from_pasting_it_to_a_new_price(desk, context, page):
    with FAKES["site"]() as shop:
        admin = signed_in(context, desk, "/admin/")
        connect_in_the_browser(admin, shop, "Its web address alone")
        expect(say(page, "How much is the Stone Mug?")).to_contain_text("£12")
        shop.set_price(1, "14.00")
        admin.get_by_role("link", name="The shop's state and settings").click()
        admin.get_by_role("button", name="Read now").click()
        expect(admin.locator("#shop-status")).to_contain_text("1 changed", timeout=60_000)
        assert not serious_faults(admin)
        expect(say(page, "and how much is it now?")).to_contain_text("£14")


@pytest.mark.parametrize(("name", "paying"), [("shopify", "refundCreate"), ("woocommerce", '"api_refund"')])
def test_keys_from_pasting_them_to_a_refund_that_survives_a_kill(desk, context, page, name, paying):
    with FAKES[name]() as shop:
        admin = signed_in(context, desk, "/admin/")
        connect_in_the_browser(admin, shop, re.compile(name, re.I))
        eventually(lambda: len(shop.webhooks) == 4)
        shop.set_price(1, "14.00")
        shop.send_webhook(1)
        eventually(lambda: "£14" in Chat(desk).say("How much is the Stone Mug?")["text"], seconds=20)
        expect(say(page, "How much is the Stone Mug?")).to_contain_text("£14")

        say(page, "Where is order 1001?")
        tracked = say(page, desk.mailed_code("fern@example.com"))
        expect(tracked.get_by_role("link")).to_have_attribute("href", re.compile(r"^https://post\.example/t\?n=EP.42$"))

        admin.get_by_role("link", name="The shop's state and settings").click()
        admin.get_by_label("Carry out approved changes").check()
        admin.get_by_role("button", name="Save", exact=True).click()
        expect(admin.locator("#shop-status")).to_contain_text("Carried out in the shop")
        desk.manage("configure", "auto_approval_limit=100 GBP", "automatic_actions=refund")
        is_killed = threading.Event()
        shop.after = {paying: lambda: is_killed.wait(60) and None}
        fill_in(page, "Refund without a return", {"Brass Lamp": "1"})
        page.get_by_role("button", name="Confirm refund").click()
        eventually(lambda: shop.orders[501].refunds)
        desk.kill()
        is_killed.set()
        desk.start()
        expect(page.locator("#log")).to_contain_text("£60 has been refunded", timeout=60_000)
        assert len(shop.asked(paying)) == len(shop.orders[501].refunds) == 1
        assert shop.keys.secret not in desk.log
