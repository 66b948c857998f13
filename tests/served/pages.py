"""What people do in a browser."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def send(page, text):
    page.get_by_label("Your message").fill(text)
    page.keyboard.press("Enter")


def say(page, text):
    replies = page.locator("#log .assistant")
    count = replies.count()
    send(page, text)
    expect(replies).to_have_count(count + 1)
    return replies.nth(count)


def conversation_id(page):
    return page.locator("#chat").get_attribute("data-conversation")


def seqs(page):
    return page.locator("#log .message").evaluate_all("messages => messages.map(message => +message.dataset.seq)")


def signed_in(context, desk, path, name="admin"):
    page = context.new_page()
    page.goto(path)
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(desk.passwords[name])
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: "login" not in url)
    return page


def serious_faults(page):
    faults = Axe().run(page).response["violations"]
    return [(each["id"], each["nodes"][0]["html"]) for each in faults if each["impact"] in ("serious", "critical")]
