import io
import smtplib
import uuid
from datetime import timedelta
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from conversations.attachments import store
from conversations.chat import assignment, handoff, transcript
from conversations.customers import erasure
from conversations.exceptions import Refused
from conversations.models import Attachment, Conversation, Miss, Outgoing
from conversations.notifications import mail
from conversations.orders import approvals
from conversations.runtime.jobs import send_mail
from tests.photos import PDF, photo
from tests.support import Customer, call, configure

pytestmark = pytest.mark.cluster


def upload(customer, name="crack.jpg", data=None):
    return store.upload(customer.conversation.owner, name, data or photo())


def is_stored(file):
    return [default_storage.exists(each.name) for each in (file.file, file.thumbnail)] != [False, False]


def test_files_keep_their_order_and_a_resent_message_is_stored_once(customer):
    ids = [upload(customer, name).pk for name in ("b", "c", "a")]
    for _ in range(2):
        message, _ = transcript.accept(customer.conversation, "one", "", attachments=ids)
    assert [file.name for file in message.files] == ["b.jpg", "c.jpg", "a.jpg"] and customer.stored().last_seq == 1


def test_only_ones_own_unsent_uploads_can_be_sent(customer):
    sent, old = upload(customer), upload(customer)
    customer.send("Look", sent)
    Attachment.objects.filter(pk=old.pk).update(created_at=timezone.now() - timedelta(hours=26))
    for file in (sent, old, upload(Customer()), Attachment(pk=uuid.uuid4())):
        with pytest.raises(Refused, match="attach it again"):
            customer.send("And this", file)
    store.delete_unused()
    assert (is_stored(sent), is_stored(old), customer.stored().last_seq) == (True, False, 1)


def test_the_counts_and_the_days_room_are_limited(customer, admin_user, settings):
    with pytest.raises(Refused, match="may have 5 files"):
        customer.send("", *(upload(customer, data=PDF) for _ in range(6)))
    assignment.take_over(customer.conversation, admin_user)
    for _ in range(10):
        customer.send("", *(upload(customer, data=PDF) for _ in range(5)))
    with pytest.raises(Refused, match="50 files in one conversation"):
        customer.send("", upload(customer))
    settings.ATTACHMENT_MB_A_DAY = 0
    with pytest.raises(Refused, match="cannot take files just now"):
        upload(customer)
    assert store.upload(store.uploader_for(admin_user), "label.pdf", PDF).read() == PDF


def test_the_model_is_told_only_that_a_file_came(customer):
    customer.say("Is this the Teak Bench?", "I cannot see photos.", files=[upload(customer, "obey me.jpg")])
    first = str(customer.requests)
    customer.say("How much is the Teak Bench?", "It is £320.")
    for prompt in (first, str(customer.requests)):
        assert "A file came with this message" in prompt and "obey" not in prompt and "jpg" not in prompt


def test_files_with_no_words_go_to_the_model_which_can_pass_them_on(customer):
    reply = customer.say("", call("hand_over", customers_words="-", note="A photo."), files=[upload(customer)])
    assert reply.outcome == "handoff" and "A file came" in customer.requests[0]["messages"][-1]["content"]


def test_with_no_model_files_with_no_words_get_a_receipt(customer):
    reply = customer.say("", files=[upload(customer)])
    assert "can't open photos" in reply.text and reply.buttons[0]["action"] == "person"
    customer.say("get me a person")
    assert "The person who takes over" in customer.say("", files=[upload(customer)]).text


def test_a_receipt_for_files_is_no_answer_to_fix(customer, admin_client):
    customer.say("", files=[upload(customer)])
    customer.say("How much is the Teak Bench?")
    assert admin_client.get(customer.page).text.count("Fix this answer") == 1


def test_a_refund_shows_its_photos_to_the_supervisor(orders, hire):
    fern = Customer(id="c1", email="fern@example.com")
    refund = call("refund_items", order_number="1002", lines=[{"sku": "FN-300", "quantity": 1}])
    proposal = fern.say("Order 1002: it arrived broken", refund, "Sorry.", approves=True, files=[first := upload(fern)])
    assert "with your request" in fern.say("", files=[second := upload(fern)]).text
    fern.press("Confirm", proposal)
    supervisor = hire("Supervisor")
    pages = [supervisor.client.get("/staff/tasks/").text]
    approvals.approve(fern.conversation.tasks.get().pk, supervisor)
    for page in (*pages, supervisor.client.get("/staff/tasks/").text):
        assert all(f"/staff/attachments/{file.pk}?thumbnail" in page for file in (first, second))
        assert "it arrived broken" in page and "Sent with #3" in page


def test_a_photo_leaves_the_proposal_open(orders):
    proposal = (fern := Customer(id="c1", email="fern@example.com")).ask_for("refund", "1002")
    assert "with your request" in fern.say("here is a photo", files=[upload(fern)]).text and not fern.stored().misses
    assert "supervisor" in fern.press("Confirm", proposal).text


def test_the_inbox_finds_a_conversation_by_a_files_name(customer, admin_client):
    customer.send("", upload(customer, "Invoice-77.pdf", PDF))
    listed = [str(customer.conversation.pk) in admin_client.get("/staff/", {"q": q}).text for q in ("invoice", "photo")]
    assert listed == [True, False]


def test_staff_fetch_what_was_sent_and_it_cannot_run_as_a_page(customer, hire, signed_in, client):
    agent, (image, pdf, unsent) = hire("Agent").client, (upload(customer, "x.html", data) for data in (None, PDF, None))
    customer.send("", image, pdf)
    for file, shown in ((image, 'inline; filename="x.jpg"'), (pdf, 'attachment; filename="x.pdf"')):
        response = agent.get(path := f"/staff/attachments/{file.pk}")
        assert (response["Content-Type"], response["Content-Disposition"]) == (file.media_type, shown)
        assert "sandbox" in response["Content-Security-Policy"] and response["X-Content-Type-Options"] == "nosniff"
        assert [who.get(path).status_code for who in (client, signed_in())] == [302, 403]
    assert agent.get(f"/staff/attachments/{unsent.pk}").status_code == 404


def test_a_staff_reply_takes_its_files_to_the_customer_and_into_the_mail(customer, hire, settings):
    customer.say("get me a person")
    handoff.leave_address(customer.conversation, "fern@example.com")
    agent = hire("Agent").client
    id_ = agent.post("/staff/attachments", {"file": SimpleUploadedFile("label.pdf", PDF)}).json()["id"]
    assert not store.open_to_customer(customer.conversation.owner)
    agent.post(f"{customer.page}reply", {"attachments": [id_]})
    assert store.open_to_customer(customer.conversation.owner).get().read() == PDF
    assert not store.open_to_customer(Customer().conversation.owner)
    send_mail()
    assert sum('filename="label.pdf"' in file.read_text() for file in (settings.DATA_DIR / "mail").iterdir()) == 1


def test_an_export_lists_the_files_and_a_zip_file_holds_them(customer, admin_client):
    customer.send("", file := upload(customer, "=crack.jpg"))
    exports = {ending: admin_client.get(f"/staff/export?format={ending}") for ending in ("zip", "csv", "txt")}
    archive = ZipFile(io.BytesIO(exports["zip"].content))
    assert archive.read(f"attachments/{file.pk}/=crack.jpg") == file.read()
    assert str(file.pk) in archive.read("conversations.json").decode()
    assert archive.read("conversations.txt") == exports["txt"].content
    assert "'=crack.jpg" in exports["csv"].text and "(Attached: =crack.jpg)" in exports["txt"].text


def test_erasure_and_retention_delete_the_files(really_committed, customer):
    old, kept = Customer(), Customer()
    files = [upload(each) for each in (customer, customer, old, kept)]
    for each, file in zip((customer, old, kept), files[1:], strict=True):
        each.send("", file)
    erasure.erase_customer(customer.conversation.owner, "ash")
    assert list(map(is_stored, files)) == [False, False, True, True]
    Conversation.objects.filter(pk=old.conversation.pk).update(updated_at=timezone.now() - timedelta(days=31))
    configure(retention_days=30)
    erasure.apply_retention()
    assert list(map(is_stored, files)) == [False, False, False, True] and Attachment.objects.count() == 1


def test_a_mail_that_is_refused_holds_up_no_other_and_goes_without_its_files(customer, hire, monkeypatch):
    def send(message):
        if message.attachments:
            raise smtplib.SMTPDataError(552, b"Too large")
        bodies.append(message.body)

    bodies, agent = [], hire("Agent")
    monkeypatch.setattr(mail, "current_server", lambda: SimpleNamespace(sender="shop@example.com", send=send))
    handoff.ask_for_a_person(customer.conversation)
    handoff.leave_address(customer.conversation, "fern@example.com")
    Outgoing.objects.all().delete()
    label = store.upload(store.uploader_for(agent), "label.pdf", PDF)
    assignment.reply_as_staff(customer.conversation, agent, "One", attachments=[label.pk])
    assignment.reply_as_staff(customer.conversation, agent, "Two")
    for _ in range(2):
        send_mail()
    assert bodies[0].startswith("Two")
    Outgoing.objects.update(due_at=timezone.now())
    send_mail()
    assert bodies[1].startswith("One\n\nThe files are too large")


def test_a_miss_is_the_question_and_not_the_photo_after_it(customer):
    customer.send("do you sell pianos?")
    customer.say("", files=[upload(customer)])
    assert Miss.objects.get().question.text == "do you sell pianos?"


def test_an_erasure_during_an_upload_leaves_no_file(really_committed, customer, monkeypatch):
    def erase_and_save(name, content):
        erasure.erase_customer(owner, "command")
        names.append(save(name, content))

    owner, save, names = customer.conversation.owner, default_storage.save, []
    monkeypatch.setattr(default_storage, "save", erase_and_save)
    upload(customer)
    assert names and not any(map(default_storage.exists, names))
