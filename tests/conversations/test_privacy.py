import io
import shutil
from datetime import timedelta
from pathlib import Path

import docx
import pytest
from django.db import connection
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from conversations import erasure, outbox, summaries, workspace
from conversations.insights.clusters import cluster_new_misses
from conversations.insights.scenarios import save_as_scenario
from conversations.masking import mask_secrets
from conversations.models import Cluster, Conversation, CustomerNote, Message, Outgoing, Scenario, Turn
from desk.models import AuditEvent
from tests.support import Customer, configure, set_price

PRICE = "How much is the Teak Bench?"


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("card 4242424242424242.", "card •••• 4242."),
        ("4242-4242-4242-4241 12/29 123", "•••• 4241 •••••• ••••••"),
        (
            "4111,1111,1111,1111\nexpires 12-27 and the back says 123",
            "•••• 1111\nexpires •••••• and the back says ••••••",
        ),
        ("my password is hunter and it fails", "my password is •••••• and it fails"),
        ("order 1042 3782 822463 10005 cvv: 1234", "order 1042 •••• 0005 cvv: ••••••"),
        ("４２４２ ４２４２ ４２４２ ４２４２", "•••• ４２４２"),
        ("pay GB82 WEST 1234 5698 7654 32 please", "pay •••••• please"),
        ("my password is hunter2 and it fails", "my password is •••••• and it fails"),
        ("password: tulip", "password: ••••••"),
        ("my PIN is 4821", "my PIN is ••••••"),
        *(
            (text, text)
            for text in (
                "barcode 4006381333931",
                "my password is not working",
                "my pin code is 411001",
                "call +44 20 7946 0958 about 2027-01-02",
                "tracking 9400111899223197428490",
            )
        ),
    ],
)
def test_secrets_are_masked_and_other_numbers_are_not(typed, stored):
    assert mask_secrets(typed) == stored


@given(
    st.integers(0, 10**14 - 1), st.sampled_from(["", " ", "-", ".", "\u00a0"]), st.sampled_from(["", "no. 12, ", "x"])
)
def test_any_valid_card_number_is_masked(middle, gap, before):
    digits = f"4{middle:014}"
    digits += str(-sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(digits)) % 10)
    typed = gap.join(digits[place : place + 4] for place in range(0, 16, 4))
    assert mask_secrets(f"{before}{typed}!") == f"{before}•••• {digits[-4:]}!"


def test_a_cards_last_digits_are_not_taken_for_a_price(customer):
    customer.say(PRICE)
    reply = customer.say("my card is 4111 1111 1111 1111").text
    assert "doesn't match" not in reply and "I have hidden" in reply


def test_a_card_number_reaches_neither_storage_nor_the_model(customer):
    trace = customer.say(f"{PRICE} My card is 4000 0566 5566 5556", draft="It is £320.").turn.trace
    assert "0566" not in str([trace, *Message.objects.values(), *Conversation.objects.values()])


def test_erasing_a_customer_leaves_their_words_nowhere_and_the_audit_log_whole(
    really_committed, customer, admin_client, admin_user, settings
):
    (other := Customer()).say(PRICE)
    for each in (customer, customer.returning()):
        outbox.deliver_due("mail")
        each.say(f"My name is Quillon. {PRICE}", draft="It is £1.")
        each.say("do you sell quillon pianos?")
        each.say("get me a person")
        workspace.add_note(each.conversation, admin_user, "Quillon is in a hurry")
        save_as_scenario(each.conversation)
    cluster_new_misses()
    events = list(AuditEvent.objects.values())
    assert admin_client.post(f"{customer.page}erase").status_code == 302
    assert list(Conversation.objects.all()) == [other.conversation] and Turn.objects.count() == 1
    assert not any(model.objects.exists() for model in (CustomerNote, Cluster, Outgoing, Scenario))
    assert (
        not list((settings.DATA_DIR / "mail").iterdir()) and list(AuditEvent.objects.values())[: len(events)] == events
    )
    if connection.vendor == "sqlite":
        copy = shutil.copy(connection.settings_dict["NAME"], settings.DATA_DIR / "copy")
        assert b"quillon" not in Path(copy).read_bytes().lower()


def test_retention_deletes_old_conversations_but_not_one_with_a_refund_under_way(orders):
    old, recent, owed = Customer(), Customer(), Customer(id="c1", email="fern@example.com")
    owed.say("refund order 1002")
    owed.press("Confirm")
    Conversation.objects.exclude(pk=recent.conversation.pk).update(updated_at=timezone.now() - timedelta(days=31))
    erasure.apply_retention()
    assert old.stored()
    configure(retention_days=30)
    erasure.apply_retention()
    assert set(Conversation.objects.all()) == {recent.conversation, owed.conversation}


def test_the_summary_has_todays_facts_and_goes_only_to_a_confirmed_address(customer, settings):
    assert "nothing to put" in customer.say("send me this").text
    customer.say(PRICE)
    customer.say("what is your returns policy?")
    assert customer.say("send me this").buttons[0]["action"] == "download"
    customer.say("fern@example.com")
    assert [mail.purpose for mail in Outgoing.objects.all()] == ["code"]
    assert "on its way to fern@example.com" in customer.say(customer.mailed_code()).text
    set_price("FN-300", 350)
    text = "\n".join(
        part.text for part in docx.Document(io.BytesIO(summaries.document(customer.conversation))).paragraphs
    )
    assert "£350" in text and "£320" not in text and "28 days" in text and str(timezone.now().year) in text
    outbox.deliver_due("mail")
    assert sum('filename="summary.docx"' in file.read_text() for file in (settings.DATA_DIR / "mail").iterdir()) == 1
