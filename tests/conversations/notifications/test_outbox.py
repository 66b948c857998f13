import hashlib
import hmac
from datetime import timedelta

import pytest
from django.utils import timezone

from conversations.chat import assignment, handoff
from conversations.console import attention
from conversations.models import Outgoing
from conversations.notifications import alerts, outbox
from conversations.runtime.jobs import send_mail, send_webhooks
from tests.mailbox import Mailbox
from tests.support import Customer, configure

pytestmark = pytest.mark.cluster


def deliver(job):
    Outgoing.objects.update(due_at=timezone.now())
    job()


def test_a_webhook_is_signed_and_retried_with_the_same_key(customer, receiver, settings):
    settings.WEBHOOK_URL, settings.WEBHOOK_SECRET = receiver.url, "a secret of some length"
    customer.say("Is the Teak Bench any good, <!channel>?")
    customer.say("get me a person")
    receiver.answer = lambda: (503, "")
    deliver(send_webhooks)
    send_webhooks()
    assert len(receiver.calls) == 1 and "503" in Outgoing.objects.get(kind="webhook").last_error
    receiver.answer = lambda: (204, "")
    deliver(send_webhooks)
    (first, _), (second, body) = receiver.calls
    moment, digest = (part.partition("=")[2] for part in second["Factdesk-Signature"].split(","))
    assert digest == hmac.new(b"a secret of some length", f"{moment}.".encode() + body, hashlib.sha256).hexdigest()
    assert first["Idempotency-Key"] == second["Idempotency-Key"] and not Outgoing.objects.filter(kind="webhook")
    event = receiver.events[1]
    assert event["brief"]["entries"][0]["key"] == "FN-300" and "<!channel>" not in event["text"]


def test_mail_waits_for_a_server_that_is_down(customer, settings):
    mailbox = Mailbox()
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", mailbox.port
    settings.SENDS_MAIL, settings.EMAIL_BACKEND = True, "django.core.mail.backends.smtp.EmailBackend"
    configure(alert_emails="desk@example.com", name="Yard\nBcc: x@example.com")
    customer.say("get me a person")
    deliver(send_mail)
    assert Outgoing.objects.get().attempts == 1
    with mailbox.running():
        deliver(send_mail)
    assert [(letter["To"], letter["Bcc"]) for letter in mailbox.letters] == [("desk@example.com", None)]
    assert not Outgoing.objects.exists()


def test_with_no_mail_server_the_admin_says_where_mail_is_written(customer, settings, admin_client):
    customer.say("get me a person")
    deliver(send_mail)
    (letter,) = (settings.DATA_DIR / "mail").iterdir()
    assert "get me a person" in letter.read_text()
    assert str(letter.parent) in admin_client.get("/admin/mail/").text


def test_one_conversations_mails_go_in_order_after_an_outage(customer, admin_user, settings):
    mailbox = Mailbox()
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", mailbox.port
    settings.SENDS_MAIL, settings.EMAIL_BACKEND = True, "django.core.mail.backends.smtp.EmailBackend"
    customer.say("get me a person")
    handoff.leave_address(customer.conversation, "fern@example.com")
    assignment.reply_as_staff(customer.conversation, admin_user, "First")
    for _ in range(2):
        deliver(send_mail)
    with mailbox.running():
        assignment.reply_as_staff(customer.conversation, admin_user, "Second")
        for _ in range(3):
            send_mail()
    letters = [letter.get_payload() for letter in mailbox.letters if letter["To"] == "fern@example.com"]
    assert [letter.split()[0] for letter in letters] == ["First", "Second"]


@pytest.fixture
def smtp(mailbox, settings):
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.SENDS_MAIL = "127.0.0.1", mailbox.port, True
    return mailbox


def test_a_mail_refused_for_good_is_kept_but_not_tried_again(customer, smtp):
    smtp.refusals = {"typo@example.com": "550 No such user", "full@example.com": "452 Try later"}
    for address in ("typo@example.com", "typo@example.com", "full@example.com"):
        alerts.queue_mail(customer.conversation, "staff reply", address, "Hello", "Hello")
        send_mail()
    rows = Outgoing.objects.order_by("id")
    assert [(row.attempts, bool(row.due_at)) for row in rows] == [(1, False), (1, False), (1, True)]
    (notice,) = attention.about_deliveries()
    assert "refused 2 e-mails" in notice.text and not notice.is_a_fault
    outbox.delete_long_refused()
    assert rows.count() == 3
    rows.update(created_at=timezone.now() - timedelta(days=8))
    outbox.delete_long_refused()
    assert rows.get().payload["to"] == "full@example.com"


def test_a_mail_that_the_server_will_not_relay_is_tried_again(customer, smtp):
    smtp.refusals = {"fern@example.com": "554 5.7.1 Relay access denied"}
    alerts.queue_mail(customer.conversation, "staff reply", "fern@example.com", "Hello", "Hello")
    send_mail()
    assert Outgoing.objects.get(attempts=1).due_at


def test_a_codes_mail_is_dropped_with_the_code(orders, smtp):
    late, prompt = Customer(), Customer()
    for customer in (late, prompt):
        customer.say("where is order 1002?")
    late.conversation.outgoing.update(created_at=timezone.now() - timedelta(minutes=11))
    code = prompt.mailed_code()
    send_mail()
    (letter,) = smtp.letters
    assert code in letter.get_payload() and not Outgoing.objects.exists()
