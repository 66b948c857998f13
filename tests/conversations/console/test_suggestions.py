import pytest

from catalog.models import Faq
from conversations.chat import assignment, ratings
from conversations.console.learning import suggestions
from conversations.console.learning.grouping import group_new_misses
from conversations.models import Miss, MissGroup
from tests.support import Customer

pytestmark = pytest.mark.cluster
PARKING = [
    "Is there parking?",
    "where can I park my car?",
    "do you have a car park",
    "is parking available for customers?",
    "can I park nearby?",
]


@pytest.fixture
def suggestion(garden, hire):
    for text in [
        *PARKING[:4],
        *(f"do you sell {thing}?" for thing in ("pianos", "saddles", "perfume", "laptops", "socks")),
    ]:
        (customer := Customer()).say(text)
        customer.say(text)
    group_new_misses()
    assert not suggestions.open_suggestions()
    (customer := Customer()).say(PARKING[4])
    assignment.reply_as_staff(customer.conversation, hire("Agent"), "Yes, parking at the gate costs £3.")
    group_new_misses()
    (suggestion,) = suggestions.open_suggestions()
    return suggestion


def test_five_conversations_make_a_suggestion_that_a_person_turns_into_an_faq(suggestion, hire):
    assert {question.text for question in suggestion["examples"]} == set(PARKING) and not Faq.objects.filter(
        title__contains="park"
    )
    supervisor, path = hire("Supervisor"), f"/staff/learning/{suggestion['group'].pk}"
    form = {"question": "Is there parking?", "answer": suggestion["answers"][0].text}
    assert hire("Agent").client.post(path, form).status_code == 403
    assert "Too early to say" in supervisor.client.post(path, form, follow=True).text
    customer = Customer()
    assert "£3" in customer.say("do you have parking?").text
    assert "No misses since" in supervisor.client.get("/staff/learning/").text
    ratings.give_thumb(customer.conversation, 2, "down")
    group_new_misses()
    assert "Still missing" in supervisor.client.get("/staff/learning/").text


def test_guidance_enters_the_prompt_but_may_hold_no_figure(suggestion, hire):
    supervisor, path = hire("Supervisor"), f"/staff/learning/{suggestion['group'].pk}"
    assert "not evidence" in supervisor.client.post(path, {"guidance": "Say it is £3."}, follow=True).text
    supervisor.client.post(path, {"guidance": "Mention that presents are welcome."})
    assert "presents are welcome" in Customer().prompt_for("How much is the Teak Bench?")[0]["content"]
    assert MissGroup.objects.exclude(verdict="").get().verdict == "guidance"


def test_a_rejected_draft_is_a_miss_and_a_thumb_taken_back_is_not(customer):
    customer.say("How much is the Teak Bench?", "It is £1.")
    for thumb in ("down", "none"):
        ratings.give_thumb(customer.conversation, 2, thumb)
    assert [miss.kind for miss in Miss.objects.all()] == ["rejected"]


def test_the_question_is_added_to_an_faq_that_has_the_answer(suggestion, hire):
    supervisor, path = hire("Supervisor"), f"/staff/learning/{suggestion['group'].pk}"
    faq = Faq.objects.get(key="collection")
    assert f'<option value="{faq.pk}">Can I collect my order?' in supervisor.client.get("/staff/learning/").text
    assert (
        "has been deleted" in supervisor.client.post(path, {"question": PARKING[0], "faq": 999_999}, follow=True).text
    )
    supervisor.client.post(path, {"question": PARKING[0], "faq": faq.pk})
    assert Faq.objects.get(pk=faq.pk).keywords == PARKING[0] and not suggestions.open_suggestions()
    assert "Ludlow" in Customer().say("is there any parking").text
