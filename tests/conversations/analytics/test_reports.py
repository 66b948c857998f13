from datetime import date

from conversations.analytics.reports import report_on
from conversations.chat import ratings, transcript
from desk.models import DeskSettings
from tests.support import Customer, configure

PRICE = "How much is the Teak Bench?"


def test_a_customer_who_merely_leaves_is_not_counted_as_answered(garden, hire):
    configure(prompt_token_price=2)
    thanks, thumb, leaves, calls = (Customer() for _ in range(4))
    for each in (thanks, thumb, leaves):
        each.say(PRICE, draft="It is £1.")
    thanks.say("thanks!")
    ratings.give_thumb(thumb.conversation, 2, "up")
    calls.say("get me a person")
    transcript.reply_as_staff(calls.conversation, hire("Agent"), "Hello")
    report = report_on(7, DeskSettings.load())
    assert [report[name] for name in ("conversations", "solved", "left", "handed_over")] == [4, 2, 1, 1]
    assert (report["rejections"], report["most_asked"]) == ([("money", 3)], [("Teak Bench", 3)])
    assert (
        report["cost"] > 0 and report["first_reply"]["median"] < 60 and report["daily"][-1]["day"] >= date(2025, 1, 1)
    )
