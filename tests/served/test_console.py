"""The admin in a browser, as a shop's owner uses it."""

import pytest
from playwright.sync_api import expect

from tests.served.model import calling
from tests.served.pages import send, serious_faults, signed_in
from tests.support import GARDEN

MIXER = "Do you hire out cement mixers?"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def step(page, name):
    page.get_by_role("link", name="Home", exact=True).click()
    page.get_by_role("link", name=name).click()


def save(page):
    press(page, "Save")
    expect(page.locator("main > .note.success")).to_contain_text("Saved.")


def test_from_an_empty_data_folder_to_a_right_answer_in_the_widget(browser, new_desk, model, mailbox, receiver):
    new_desk.start()
    new_desk.passwords["admin"], site = new_desk.password, receiver.url.replace("127.0.0.1", "localhost")
    with browser.new_context(base_url=new_desk.url, timezone_id="Europe/London") as context:
        page = signed_in(context, new_desk, "/staff/")
        page.get_by_role("link", name="Set it up").click()
        expect(page.get_by_text("0 of 7 done")).to_be_visible()

        page.goto("/admin/catalog/item/")
        notice, tools = (page.locator(part).bounding_box() for part in (".desk-notice", ".object-tools"))
        assert notice["y"] + notice["height"] < tools["y"]  # A near miss must not remove the demo.

        step(page, "Upload files")
        page.get_by_label("Files").set_input_files([GARDEN / "items.csv", GARDEN / "policies" / "returns.md"])
        page.get_by_label("Currency").fill("GBP")
        press(page, "Upload and preview")
        press(page, "Apply")
        expect(page.get_by_text("The demo's data was removed.")).to_be_visible()

        step(page, "Describe your shop")
        page.get_by_label("Name of your shop").fill("The Yard")
        press(page, "Use Europe/London, as your browser does")
        save(page)

        step(page, "Choose a model")
        page.get_by_label("Provider").select_option("Another address")
        page.get_by_label("Address").fill(model.env["OPENAI_BASE_URL"])
        page.get_by_label("Key").fill("sk-ours")
        press(page, "List the models")
        page.locator("select[name=model]").select_option("stub")
        model.script, model.draft = [calling("search_catalog", query="gift")], "The Teak Bench is yours for £320."
        press(page, "Test")
        expect(page.locator("#result")).to_contain_text("They work.")
        save(page)

        step(page, "Set up mail")
        page.get_by_label("Provider").select_option(label="Fastmail")
        expect(page.get_by_label("Server", exact=False).first).to_have_value("smtp.fastmail.com")
        for label, value in {"Server": "127.0.0.1", "Port": mailbox.port, "Send from": "help@shop.example"}.items():
            page.get_by_label(label).fill(str(value))
        page.get_by_label("Security").select_option("none")
        page.get_by_label("Send a test mail to").fill("owner@example.com")
        press(page, "Send a test mail")
        expect(page.locator("#result")).to_contain_text("accepted a mail")
        save(page)

        step(page, "Say who is alerted")
        page.get_by_label("E-mail these addresses").fill("owner@example.com")
        save(page)

        step(page, "Enter the address")
        page.get_by_label("The desk's address").fill(f"{new_desk.url}/admin/")
        save(page)

        step(page, "Install the widget")
        page.get_by_label("Sites that may show the widget").fill(site)
        save(page)
        receiver.page = f"<!doctype html><title>Shop</title>{page.locator('#snippet').inner_text()}"
        shop = context.new_page()
        shop.goto(site)
        press(shop, "Chat with The Yard")
        chat = shop.frame_locator("iframe")
        chat.get_by_label("Your message").fill("How much is the Teak Bench?")
        chat.get_by_label("Your message").press("Enter")
        expect(chat.locator("#log .assistant")).to_contain_text(model.draft)

        page.goto("/admin/")
        expect(page.get_by_text("Set-up: every step is done")).to_be_visible()
    assert set(model.keys) == {"Bearer sk-ours"} and len(mailbox.letters) == 1
    assert "Traceback" not in new_desk.log and "sk-ours" not in new_desk.log


def test_an_answer_is_tested_and_fixed(context, desk):
    page = signed_in(context, desk, "/admin/playground/")
    for count, text in enumerate(["Tell me about the Teak Bench", MIXER], 1):
        send(page, text)
        expect(page.locator(".trace")).to_have_count(count)
    expect(page.get_by_label("Your message")).to_have_value("")
    page.get_by_role("slider").fill("3")
    expect(page.get_by_text("The next reply sees 3 of 3. 1 has fallen out.")).to_be_visible()
    assert not serious_faults(page)

    page.goto("/admin/tests/")
    page.get_by_label("Questions").fill(f"Do you gift wrap?\n{MIXER}")
    press(page, "Run the test")
    rows = page.locator(".answers > tbody > tr")
    rows.last.get_by_role("button", name="Right").press("Enter")
    expect(rows.last.get_by_role("button", name="Right", pressed=True)).to_be_focused()
    rows.first.get_by_role("link", name="Fix this answer").click()
    page.get_by_label("Answer", exact=True).fill("Yes, for £18 a day.")
    press(page, "Publish the FAQ")
    expect(page.locator("#result")).to_contain_text("It now rests on")
    page.get_by_role("link", name="Done").click()
    expect(page.get_by_text("0 of 2 unanswered")).to_be_visible()
    assert not serious_faults(page)


def test_what_was_typed_outlives_a_failed_request(context, desk):
    page = signed_in(context, desk, "/admin/playground/")
    context.clear_cookies(name="sessionid")
    send(page, "Hello?")
    expect(page.get_by_role("alert")).to_contain_text("signed out")
    expect(page.get_by_label("Your message")).to_have_value("Hello?")


def test_the_preview_follows_the_form_before_it_is_saved(context, desk):
    page = signed_in(context, desk, "/admin/desk/desksettings/appearance/")
    preview = page.frame_locator("#preview")
    expect(preview.locator(".bubble")).to_contain_text("Hello!")
    page.get_by_label("Greeting").fill("<b>Welcome</b>")
    page.get_by_label("Colour").fill("#ff0000")
    expect(preview.locator(".bubble")).to_have_text("<b>Welcome</b>")
    expect(preview.locator(".avatar")).to_have_css("background-color", "rgb(255, 0, 0)")


def test_a_sales_dates_are_picked_and_shown_whole(context, desk):
    page = signed_in(context, desk, "/admin/catalog/item/?q=Border+Fork")
    page.set_viewport_size({"width": 1280, "height": 800})
    page.get_by_role("link", name="Border Fork").click()
    page.locator("[name=variants-0-sale_price]").fill("9")
    page.locator("[name=variants-0-sale_starts]").fill("2040-03-01")
    page.locator("[name=variants-0-sale_starts_time]").fill("09:30")
    (ends := page.locator("[name=variants-0-sale_ends]")).press_sequentially("03")
    press(page, "Save and continue editing")
    expect(ends).to_be_focused()  # Half a date would be sent as none.
    ends.fill("2040-03-10")
    press(page, "Save and continue editing")
    expect(page.locator(".note.success")).to_be_visible()
    stored = desk.execute("v = Variant.objects.get(sale_price=9); print(v.sale_starts, v.sale_ends)")
    assert stored == "2040-03-01 09:30:00 2040-03-10 23:59:59" and ends.input_value() == "2040-03-10"
    delete = page.locator("[name=variants-0-DELETE]").bounding_box()
    assert ends.bounding_box()["width"] > 120 and delete["x"] + delete["width"] < 1280


@pytest.mark.parametrize("scheme, width", [("light", 1280), ("dark", 360)])
def test_pages_fit_and_are_accessible(context, desk, scheme, width):
    page = signed_in(context, desk, "/admin/")
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 700})
    for path in ("", "catalog/item/", "catalog/item/add/", "model/", "desk/desksettings/widget/"):
        page.goto(f"/admin/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        assert not serious_faults(page), path
