"""The model and the mail server, chosen in the admin."""

import pytest

from conversations.llm.endpoint import current_endpoint
from conversations.models import Conversation, Outgoing
from conversations.runtime.jobs import send_mail
from desk.models import AuditEvent, MailSettings, ModelSettings
from tests.mailbox import Mailbox
from tests.served.model import calling, refusal
from tests.support import configure

KEY = "sk-0123456789"


@pytest.fixture
def choose(admin_client, model):
    def choose(action, **fields):
        chosen = {"provider": "other", "address": model.env["OPENAI_BASE_URL"], "model": "stub"}
        return admin_client.post("/admin/model/", {"action": action} | chosen | fields, follow=True).text

    return choose


@pytest.fixture
def mail(admin_client, mailbox):
    def mail(action, **fields):
        chosen = {"host": "127.0.0.1", "port": mailbox.port, "security": "none", "sender": "Yard <help@shop.example>"}
        chosen |= {"username": "yard", "to": "owner@example.com"}
        return admin_client.post("/admin/mail/", {"action": action} | chosen | fields, follow=True).text

    return mail


def stored():
    return str([list(table.objects.values()) for table in (ModelSettings, MailSettings, AuditEvent)])


def test_the_key_is_encrypted_audited_and_never_shown(choose, model):
    assert KEY not in choose("save", key=KEY) + choose("list", key=KEY) + stored()
    assert current_endpoint().key == KEY and AuditEvent.objects.get().detail["key"] == "replaced"
    choose("save", model="another")
    assert (current_endpoint().key, current_endpoint().model) == (KEY, "another")
    choose("remove")
    assert current_endpoint() is None and not ModelSettings.load().key


def test_a_saved_key_goes_to_no_other_address(choose, model):
    choose("save", key=KEY)
    assert '<option value="another">' in choose("list") and model.keys == [f"Bearer {KEY}"]
    elsewhere = model.env["OPENAI_BASE_URL"].replace("/v1", "/v2")
    assert "saved key was not sent" in choose("list", address=elsewhere) and KEY not in model.keys[1]
    assert "earlier key was removed" in choose("save", address=elsewhere) and current_endpoint().key == ""


@pytest.mark.parametrize(
    "fields, cause",
    [
        ({"address": "llm.example"}, "Write the whole address"),
        ({"address": "http://[::1/v1"}, "Write the whole address"),
        ({"address": "https://me:secret@llm.example/v1"}, "with no password"),
        ({"key": "sk-12 34"}, "Copy it again"),
        ({"key": "sk-12…"}, "Copy it again"),
        ({"model": ""}, "choose one"),
    ],
)
def test_a_bad_choice_is_refused_with_its_cause(choose, fields, cause):
    assert cause in choose("save", **fields) and current_endpoint() is None


def test_the_test_runs_a_turn_and_reports_tools_and_cost_without_saving(really_committed, garden, choose, model):
    configure(prompt_token_price=2, reply_token_price=10)
    model.script, model.draft = [calling("search_catalog", query="gift cards")], "[chat] Hello!"
    page, calls = choose("test"), len(model.requests)
    assert "They work." in page and "Tell me about" in model.prompts[0][-1]["content"]
    assert model.requests[0]["tool_choice"] == "required" and model.prompts[1][-1]["role"] == "tool"
    assert f"{calls * 330} tokens" in page and f"cost {calls * (321 * 2 + 9 * 10) / 1000:.2f}" in page
    assert current_endpoint() is None and not Conversation.objects.exists()
    assert "did not use one" in choose("test")


def test_a_refused_key_is_explained_and_not_repeated(really_committed, garden, choose, model):
    model.script = [refusal(401, f"{KEY} is not a key.")]
    page = choose("test", key=KEY)
    assert "refused the key" in page and KEY not in page


def test_variables_win_and_the_pages_say_so(choose, mail, configured_model, settings):
    settings.SENDS_MAIL = True
    assert "win over this page" in choose("save") and "wins over this page" in mail("save", password="x")
    assert current_endpoint().model == "big" and not (ModelSettings.objects.exists() or MailSettings.objects.exists())


def test_a_test_mail_is_sent_before_saving_and_alerts_after(customer, mail, mailbox):
    assert "refused the username or password" in mail("test", password="wrong") and not mailbox.letters
    assert "accepted a mail to owner@example.com" in mail("test", password="right horse")
    assert "right horse" not in mail("save", password="right horse") + stored()
    configure(alert_emails="desk@example.com")
    customer.say("get me a person")
    send_mail()
    assert [letter["To"] for letter in mailbox.letters] == ["owner@example.com", "desk@example.com"]
    assert mailbox.letters[1]["From"] == "Yard <help@shop.example>" and not Outgoing.objects.exists()


def test_a_saved_password_goes_to_no_other_server(mail, mailbox):
    mail("save", password="right horse")
    assert "accepted a mail to" in mail("test")
    with Mailbox().running() as other:
        assert "not sent to a changed server" in mail("test", port=other.port)
        assert "accepted a mail to" in mail("test", port=other.port, username="")
    assert not other.sign_ins


def test_bad_mail_settings_are_refused_with_their_cause(mail):
    assert "does not offer this kind of security" in mail("test", password="x", security="starttls")
    assert "No connection could be made" in mail("test", password="x", port=Mailbox().port)
    assert "valid email address" in mail("save", password="x", sender="a@shop.example\nBcc: b@example.com")
    assert "unaccented" in mail("save", password="pässword") and not MailSettings.objects.exists()


def test_a_senders_name_may_have_a_comma(mail, mailbox):
    mail("save", username="", sender="Yard, Ltd <help@shop.example>")
    mail("test", username="", sender=MailSettings.load().sender)
    assert mailbox.letters[0]["From"] == '"Yard, Ltd" <help@shop.example>'


def test_a_mail_server_that_fails_is_shown_at_once(customer, mail, admin_client):
    mail("save", username="", port=Mailbox().port)
    customer.say("get me a person")
    send_mail()
    assert "The last mail was not sent. No connection could be made." in admin_client.get("/admin/").text
