"""A tool that awaits another server, and whose answer is a source that is no catalogue entry."""

import asyncio
from urllib.request import urlopen

import pytest

from conversations.assistant.evidence.sources import looked_up
from conversations.assistant.tools import registry
from conversations.assistant.tools.tool import Result, Tool
from conversations.channels.api import as_json
from tests.support import call, last_of

LOOK_UP = call("gift_card", code="G7")
QUESTION = "What is left on gift card G7?"


@pytest.fixture(autouse=True)
def gift_cards(receiver, monkeypatch):
    receiver.page = "The balance is £41.30."

    class GiftCard(Tool):
        """Looks up a gift card."""

        name = "gift_card"
        code: str

        async def run(self, context):
            if self.code == "slow":
                await asyncio.Event().wait()
            with await asyncio.to_thread(urlopen, receiver.url) as response:
                text = response.read().decode()
            source = looked_up("lookup", f"Gift card {self.code}", text, still_holds=lambda: receiver.page == text)
            return Result("Found.", sources=(source,))

    tools = (*registry.all_tools(), GiftCard)
    monkeypatch.setattr(registry, "all_tools", lambda: tools)


def test_a_draft_is_checked_against_what_was_looked_up(customer):
    reply = customer.say(QUESTION, LOOK_UP, "Your balance is £51.30.", "Your balance is £41.30.", approves=True)
    assert "lookup\n> Gift card G7\n> The balance is £41.30." in last_of(customer.requests[1])
    assert reply.text == "Your balance is £41.30." and len(reply.marks) == 1
    assert "The balance is £41.30." in last_of(customer.requests[-1])


def test_it_has_a_card_and_a_place_in_the_trace_but_is_no_entry(customer, admin_client):
    reply = customer.say(QUESTION, LOOK_UP, "Your balance is £41.30.", approves=True)
    assert [card["title"] for card in reply.sources] == ["Gift card G7"] and as_json(reply)["sources"] == []
    page = admin_client.get(customer.page).text
    assert page.count("Gift card G7") > 1 and "deleted since" not in page and "withdrawn" not in page


def test_it_is_no_source_on_the_next_turn(customer):
    customer.say(QUESTION, LOOK_UP, "Your balance is £41.30.", approves=True)
    assert "41.30" not in customer.say("how much again?", "Your balance is £41.30.", approves=True).text


def test_if_it_no_longer_holds_the_model_drafts_again(customer, receiver):
    def spend():
        if spends_during_the_call.pop(0):
            receiver.page = "The balance is £9."

    spends_during_the_call = [False, True, False, False]
    answers = (LOOK_UP, "Your balance is £41.30.", LOOK_UP, "Your balance is £9.")
    assert customer.say(QUESTION, *answers, approves=True, meanwhile=spend).text == "Your balance is £9."


def test_a_tool_that_hangs_is_given_up_at_the_turns_deadline(customer, settings):
    settings.MODEL_TIMEOUT = 2
    reply = customer.say("How much is the Teak Bench?", call("gift_card", code="slow"))
    assert "£320" in reply.text and reply.turn.trace["tools"] == ["gift_card: Nothing was done. It took too long."]
