import uuid

import pytest

from conversations.chat import assignment, lifecycle
from conversations.exceptions import Refused
from tests.support import Customer

pytestmark = pytest.mark.cluster


def test_a_reopened_conversation_is_the_current_one_and_keeps_its_subject(customer):
    customer.say("How much is the Teak Bench?")
    (later := customer.returning()).say("get me a person")
    lifecycle.reopen(owner := customer.conversation.owner, customer.conversation.pk)
    assert lifecycle.current_conversation(owner) == customer.conversation
    assert "28 kg" in customer.say("how heavy is it?").text and later.stored().state == "waiting"


def test_only_ones_own_can_be_reopened(customer):
    for id_ in (Customer().conversation.pk, uuid.uuid4(), "x", None):
        with pytest.raises(Refused, match="deleted"):
            lifecycle.reopen(customer.conversation.owner, id_)


def test_a_staff_reply_in_another_conversation_is_new_until_that_is_opened(customer, admin_user):
    customer.say("get me a person")
    (later := customer.returning()).say("hello")
    assignment.reply_as_staff(customer.conversation, admin_user, "Here I am.")
    assert list(lifecycle.with_a_new_reply(later.stored())) == [customer.conversation]
    for each in (customer, later):
        lifecycle.reopen(customer.conversation.owner, each.conversation.pk)
    assert not lifecycle.with_a_new_reply(later.stored())


def test_a_reply_stays_new_through_further_conversations(customer, admin_user):
    customer.say("hello")
    lifecycle.start_over(owner := customer.conversation.owner, lambda: customer.returning().conversation)
    assignment.reply_as_staff(customer.conversation, admin_user, "Here I am.")
    customer.returning().say("hello")
    assert list(lifecycle.with_a_new_reply(lifecycle.current_conversation(owner))) == [customer.conversation]
