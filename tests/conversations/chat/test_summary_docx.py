import io

import docx
from django.utils import timezone

from conversations.chat import summary_docx
from conversations.models import Outgoing
from conversations.runtime.jobs import send_mail
from tests.support import set_price

PRICE = "How much is the Teak Bench?"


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
        part.text for part in docx.Document(io.BytesIO(summary_docx.document(customer.conversation))).paragraphs
    )
    assert "£350" in text and "£320" not in text and "28 days" in text and str(timezone.now().year) in text
    for _ in Outgoing.objects.all():  # A round sends one mail of a conversation to each address.
        send_mail()
    assert sum('filename="summary.docx"' in file.read_text() for file in (settings.DATA_DIR / "mail").iterdir()) == 1
