from datetime import timedelta

import pytest
from django.utils import timezone

from conversations.models import Challenge, Outgoing
from tests.support import Customer

pytestmark = pytest.mark.cluster
WHERE = "where is order 1002?"


def test_an_address_whose_codes_are_used_up_is_told_once_and_the_chat_reveals_nothing(orders):
    replies = {Customer().say(WHERE).text for _ in range(13)}
    assert replies == {Customer().say("where is order 9999?").text.replace("9999", "1002")}
    assert "ask for a person" in replies.pop()
    mails = Outgoing.objects.filter(payload__to="fern@example.com")
    assert mails.filter(purpose="code").count() == 10
    assert "Too many codes" in mails.exclude(purpose="code").get().payload["body"]
    Challenge.objects.filter(pk=Challenge.objects.earliest("id").pk).update(created_at=timezone.now() - timedelta(1))
    (owner := Customer()).say(WHERE)
    assert "EP-42" in owner.say(owner.mailed_code()).text


def test_strangers_cannot_use_up_the_codes_of_a_browser_that_has_proven_the_address(orders):
    (owner := Customer()).say(WHERE)
    owner.say(owner.mailed_code())
    for _ in range(12):
        Customer().say(WHERE)
    (owner := owner.returning()).say(WHERE)
    assert "EP-42" in owner.say(owner.mailed_code()).text
