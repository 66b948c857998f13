"""Photos and files between a customer and two members of staff."""

import httpx
from playwright.sync_api import expect

from tests.photos import PDF, opened, photo
from tests.served.harness import Chat
from tests.served.pages import attach, beside, expect_shown, say, send, serious_faults

HAND_IN = """(element, [type, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], `${type}.png`));
  const event = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  element.dispatchEvent(type === "paste" ? new ClipboardEvent(type, event) : new DragEvent(type, event));
}"""


def hand_in(page, way):
    page.locator("#text").evaluate(HAND_IN, [way, list(photo("PNG"))])


def test_files_go_both_ways_and_the_model_learns_only_that_they_came(page, office, second_office, desk, model):
    model.draft = "I am sorry to hear that."
    attach(page, ("IMG_7.HEIC", photo("HEIF", (600, 400))), ("my receipt.pdf", PDF))
    for way in ("paste", "drop"):
        hand_in(page, way)
    expect(page.locator("#uploads .thumb img")).to_have_count(3)
    page.reload()
    expect_shown(page.locator("#uploads .thumb img").first)
    assert not serious_faults(page)
    say(page, "Is the Teak Bench meant to look like this?")
    expect(page.locator("#log .customer .file")).to_have_count(4)
    told = str(model.prompts)
    assert "4 files" in told and not any(part in told for part in ("IMG_7", "my receipt", "base64"))

    desk.hire("ash", "agent")
    agent, colleague = beside(page, office, desk, "ash"), beside(page, second_office, desk)
    expect_shown(agent.locator("#lines").get_by_role("img", name="IMG_7.jpg"))
    attach(agent, ("label.pdf", PDF))
    hand_in(agent, "drop")
    agent.get_by_role("button", name="Send").click()
    expect_shown(colleague.locator("#lines .message.staff img"))
    expect(agent.locator("#uploads .upload")).to_have_count(0)
    with page.expect_download() as label:
        page.locator("#log .staff").get_by_role("button", name="label.pdf").click()
    assert label.value.path().read_bytes() == PDF and not serious_faults(colleague)
    page.get_by_role("button", name="IMG_7.jpg").click()
    expect(page.locator("#photo img")).to_have_js_property("naturalWidth", 600)


def test_a_failed_upload_holds_the_message_and_a_refused_file_says_why(page, model):
    model.draft = "It is £320."
    held = []
    page.route("**/chat/attachments", lambda route: held.append(route), times=1)
    with page.expect_request("**/chat/attachments"):
        attach(page, ("leg.jpg", photo()))
    expect(page.get_by_role("progressbar")).to_be_visible()
    held[0].abort()
    attach(page, ("page.jpg", b"<html><script>alert(1)</script></html>"))
    expect(page.locator("#uploads .error")).to_contain_text(["Not uploaded", "PDF"])
    send(page, "How much is the Teak Bench?")
    expect(page.locator("#refusal")).to_contain_text("Remove it to send")
    assert not serious_faults(page)
    page.get_by_role("button", name="Remove the file").last.click()
    page.route("**/chat/attachments", lambda route: held.append(route), times=1)
    with page.expect_request("**/chat/attachments"):
        page.get_by_role("button", name="Retry").click()
    page.keyboard.press("Enter")
    expect(page.locator("#upload-wait")).to_contain_text("will be sent")
    expect(page.locator("#text")).not_to_be_editable()
    held[1].continue_()
    expect_shown(page.locator("#log .customer img"))
    expect(page.locator("#log .assistant")).to_contain_text("£320")
    attach(page, *((f"{number}.pdf", PDF) for number in range(6)))
    expect(page.locator("#refusal")).to_contain_text("5 files")


def test_a_file_is_for_its_own_customer_and_staff_and_never_runs_as_a_page(desk, model):
    chat, stranger, model.draft = Chat(desk), Chat(desk), "What is it about?"
    picture, document = chat.send_file("a.html", photo()), chat.send_file("b.html", PDF + b"<script>alert(1)</script>")
    assert not opened(chat.fetch(picture["url"]).content).getexif() and "a.html" not in str(model.prompts)
    headers = chat.fetch(document["url"]).headers
    assert headers["Content-Disposition"] == 'attachment; filename="b.pdf"' and "no-store" in headers["Cache-Control"]
    assert "sandbox" in headers["Content-Security-Policy"] and headers["X-Content-Type-Options"] == "nosniff"
    for path in (picture["url"], picture["url"].replace(chat.id, stranger.id), f"/chat/attachments/{picture['id']}"):
        assert stranger.fetch(path).status_code == 404
    assert chat.fetch(f"/staff/attachments/{picture['id']}").status_code == 302
    assert (
        stranger.desk.request(stranger.path, {"client_id": "a", "attachments": [picture["id"]]}, stranger.token)[0]
        == 409
    )
    too_large = httpx.post(
        desk.url + chat.path.replace("/messages", "/attachments"),
        files={"file": ("a.pdf", PDF + bytes(22 * 2**20))},
        headers={"Authorization": f"Bearer {chat.token}"},
        trust_env=False,
    )
    assert too_large.status_code == 413 and "MB" in too_large.json()["error"]
