from datetime import timedelta
from decimal import Decimal

import pytest
from django.db.models import F

from conversations.chat import assignment, ratings
from conversations.console.reports import report_on
from conversations.models import Conversation
from desk.models import DeskSettings
from tests.support import Customer, configure

pytestmark = pytest.mark.cluster
PRICE = "How much is the Teak Bench?"


def test_a_customer_who_merely_leaves_is_not_counted_as_answered(garden, hire):
    configure(prompt_token_price=2)
    thanks, thumb, leaves, calls = (Customer() for _ in range(4))
    for each in (thanks, thumb, leaves):
        each.say(PRICE, "It is £1.")
    thanks.say("thanks!")
    ratings.give_thumb(thumb.conversation, 2, "up")
    calls.say("get me a person")
    assignment.reply_as_staff(calls.conversation, hire("Agent"), "Hello")
    report = report_on(7, DeskSettings.load())
    assert [report[name] for name in ("conversations", "solved", "left", "handed_over")] == [4, 2, 1, 1]
    assert (report["rejections"], report["most_asked"]) == ([("money", 3)], [("Teak Bench", 3)])
    assert report["reply_tokens"] == 54 and report["cost"] == Decimal(report["prompt_tokens"] + 54) * 2 / 1_000_000


def test_calls_cost_and_drafts_sent_are_of_the_turns_that_called_the_model(customer, hire):
    configure(prompt_token_price=2000)
    customer.say(PRICE)
    assert report_on(7, DeskSettings.load())["a_turn"] is None
    customer.say(PRICE, "It is £320.")
    customer.say(PRICE, "It is £1.")
    report = report_on(7, DeskSettings.load())
    a_turn = report["a_turn"]
    assert (a_turn["calls"], a_turn["sent"], a_turn["drafted"]) == (1.5, 1, 2)
    assert abs(a_turn["cost"] - report["cost"] / 2) <= Decimal("0.002")
    assert "1.5" in hire("Supervisor").client.get("/staff/reports/").text


def test_each_conversation_counts_on_its_own_day_with_the_time_it_waited(garden, hire):
    agent, today = hire("Agent"), DeskSettings.load().today()
    for days_ago, waited in ((0, 120), (2, 600), (7, 6000)):
        (customer := Customer()).say("get me a person")
        Conversation.objects.filter(pk=customer.conversation.pk).update(
            created_at=F("created_at") - timedelta(days=days_ago),
            waiting_since=F("waiting_since") - timedelta(seconds=waited),
        )
        if days_ago < 7:
            assignment.reply_as_staff(customer.conversation, agent, "Hello")
    report = report_on(7, DeskSettings.load())
    days = {(today - each["day"]).days: each["conversations"] for each in report["daily"]}
    assert days == {6: 0, 5: 0, 4: 0, 3: 0, 2: 1, 1: 0, 0: 1}
    assert 360 <= report["first_reply"]["median"] < 600 <= report["first_reply"]["p95"]


@pytest.mark.parametrize("before", [[], [PRICE, "thanks!"]])
def test_thanks_for_an_orders_status_count_as_answered(orders, before):
    customer = Customer(id="c1", email="fern@example.com")
    for text in (*before, "where is order 1002?", "thanks!"):
        customer.say(text)
    report = report_on(7, DeskSettings.load())
    assert (report["solved"], report["left"]) == (1, 0)


def test_the_demos_sample_conversations_are_not_counted(customer, hire):
    customer.say(PRICE, "It is £1.")
    customer.say("get me a person")
    assignment.reply_as_staff(customer.conversation, hire("Agent"), "Hello")
    Conversation.objects.update(is_sample=True, rating=5)
    with_a_sample = report_on(7, DeskSettings.load())
    Conversation.objects.all().delete()
    assert with_a_sample == report_on(7, DeskSettings.load())
