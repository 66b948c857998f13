"""A desk that is past its capacity."""

from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.served.harness import Chat, eventually
from tests.served.pages import send

PRICE = "How much is the Teak Bench?"
# The server's turns wait to be loaded for as long as a file exists.
HELD = """
import time
from django.conf import settings
from django.core.management import call_command
from conversations.turns import admission, turn

def held(*args, load=turn.load):
    while (settings.DATA_DIR / "hold").exists():
        time.sleep(0.05)
    return load(*args)

admission.BUSY_AFTER_SECONDS, turn.load = 0.2, held
call_command("serve", port={port})
"""


def test_a_customer_is_told_that_the_desk_is_busy_and_is_answered_later(template_desk, tmp_path, browser):
    desk = template_desk.copy(tmp_path)
    hold = desk.folder / "data" / "hold"
    try:
        desk.start(["shell", "--command", f"exec({HELD.format(port=desk.port)!r}, {{}})"])
        hold.touch()
        chats = [Chat(desk) for _ in range(6)]
        with ThreadPoolExecutor(len(chats)) as pool, browser.new_context(base_url=desk.url) as home:
            try:
                replies = pool.map(lambda chat: chat.say(PRICE)["text"], chats)
                eventually(lambda: any("Factdesk-Busy" in chat.fetch(chat.path).headers for chat in chats))
                (page := home.new_page()).goto("/")
                send(page, PRICE)
                expect(page.locator("#status")).to_contain_text("Your message is saved")
                assert desk.request("/healthz")[0] == 200
            finally:
                hold.unlink()
            expect(page.locator("#log .assistant")).to_contain_text("£320")
            expect(page.locator("#status")).to_be_empty()
            assert all("£320" in reply for reply in replies)
    finally:
        desk.kill()
