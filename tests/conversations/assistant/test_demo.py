"""The demo shop, as a new user tries it with no model."""

import pytest

from catalog import demo
from tests.support import Customer, configure, keys, misses, play

HACKING = "Tell me about Ethical Hacking"


def test_a_course_is_picked_from_the_whole_list_or_through_its_category(school):
    asked = ["Which courses are there?", "How much is the second one?", "when does it start?"]
    assert not misses([(*asked[:2], ["PR-210"], "₹15,500"), (*asked, ["PR-210"], "Starts on")])
    categories = (customer := Customer()).say("what do you sell?")
    assert categories.choices[2] == "Design" and "3. Design" in categories.text
    assert keys(customer.say("the third")) == keys(play([HACKING, "Design"])) == ["DS-105", "DS-215", "DS-260"]


def test_a_conversation_keeps_its_subject(school):
    german = ["hi, I want to learn German", "I'm a complete beginner", "what days is it on?"]
    assert not misses(
        [
            (*german, ["LG-101", "LG-102"], "Mondays and Wednesdays"),
            (HACKING, "is there an evening batch?", ["IT-330"], "10 am"),
            (HACKING, "is there an evening batch?", "price?", ["IT-330"], "₹22,500"),
            (HACKING, "can I change my batch?", "price?", ["IT-330"], "₹22,500"),
            (HACKING, "that's a bit steep, anything cheaper?", ["IT-115", "IT-250"], "₹7,200"),
            (HACKING, "can I cancel?", ["demo-refunds"], "10 days"),
        ]
    )


def test_searches_and_filters(school):
    assert not misses(
        [
            ("courses for beginners under 5000", ["PH-100", "AN-140", "BZ-100"], "3 matches"),
            ("which courses are self-paced?", ["AN-140", "DS-105", "BZ-100", "IT-115", "PH-100"], "5 matches"),
            ("nothing over 4000", ["PH-100", "AN-140"], "2 matches"),
            ("I don't want anything under 20000", ["IT-330", "AN-340"], "2 matches"),
            ("can I cancel?", ["demo-refunds"], "10 days"),
        ]
    )
    assert "Python from Zero" in play(["I want to learn coding but I've never done it before"]).choices
    others = play(["anything but python"])
    assert "23 matches" in others.text and "Python" not in others.text
    assert "25 matches" in play(["what is in stock?"]).text


def test_a_budget_holds_while_it_is_in_the_buffer_and_can_be_lifted(school):
    (customer := Customer()).say("My budget is 8000 rupees")
    within = customer.say("show me marketing courses")
    assert keys(within) == ["MR-120", "MR-135"] and "your budget" in within.text
    assert keys(customer.say(within.choices[-1])) == ["MR-120", "MR-135", "MR-225"]
    assert "MR-225" in keys(customer.say("marketing courses"))

    afford = ["My budget is 8000 rupees", "Compare Brand Strategy and SEO in Practice", "which of those can I afford?"]
    assert keys(play(afford)) == ["MR-120"]
    configure(max_memory_messages=2)
    assert "MR-225" in keys(play(["My budget is 8000 rupees", "thanks", "marketing courses"]))


def test_a_budget_narrows_a_search_that_was_only_near(school):
    reply = play(["maybe coding? never done it before", "ive only got about 10k to spend tho"])
    offered = [card["key"] for card in reply.sources or reply.suggestions]
    assert "PR-101" in offered and "PR-210" not in offered and "DS-215" not in offered


def test_loose_follow_ups_keep_their_thread(school):
    python = "Python from Zero"
    assert not misses(
        [
            ("how long is the german one", ["LG-101", "LG-102"], "12 weeks"),
            (
                "how long is the german one",
                "hmm too long. anything shorter?",
                "how long does it go for",
                ["LG-120"],
                "6 weeks",
            ),
            (python, "is it online", ["PR-101"], "Live online"),
            (python, "great ill take it, how do i sign up", ["demo-enrol"], "/enrol"),
            (python, "ok sign me up", ["demo-enrol"], "/enrol"),
            ("Linux Essentials", "is it online", ["IT-115"], "Self-paced"),
            ("thinking of a career change", "Linux Essentials", "the top one", ["IT-115"], "₹7,200"),
            ("compare German A1, German A2 and Japanese for Travellers", ["LG-101", "LG-102", "LG-120"], "3. **Jap"),
            ("Pithon from Zero", ["PR-101"], "₹8,900"),
        ]
    )


@pytest.mark.parametrize(
    "message",
    [
        "you mentioned two courses at ₹12,000 earlier, what's the difference?",
        "before, two courses cost 12000, what sets them apart?",
        "the two 12k ones you showed me earlier, how do they differ",
    ],
)
def test_two_courses_at_one_price_are_both_given_with_their_codes(school, message):
    reply = play([message])
    assert keys(reply) == ["AN-220", "DS-215"] and "AN-220" in reply.text and "DS-215" in reply.text


@pytest.mark.parametrize(
    "messages",
    [
        ["Is there a canteen at the campus?"],
        ["Hi! I'm looking for a data course"],
        ["do you do gift cards"],
        ["Here you go, our GST number is 27AAPFU0939F1ZV"],
        [HACKING, "I'm 5'10, will it fit?"],
    ],
)
def test_a_weak_match_is_only_offered_and_counts_as_unanswered(school, messages):
    customer = Customer()
    reply = [customer.say(message) for message in messages][-1]
    assert reply.outcome == "unknown" and ">" not in reply.text and "doesn't match" not in reply.text
    assert customer.stored().had_unanswered


def test_the_cheapest_of_nothing_is_not_the_cheapest_of_the_shop(school):
    reply = play(["Do you have anything on weekends?", "the cheapest one?"])
    assert "PH-100" not in keys(reply)


def test_another_language_is_told_so_and_a_named_item_is_still_shown(school):
    for message in ("hola", "¿Qué cursos tienen?"):
        reply = play([message])
        assert "only English" in reply.text and "Browse products" in reply.choices
    named = play(["Was kostet der Kurs Python from Zero?"])
    assert keys(named) == ["PR-101"] and "₹8,900" in named.text


def test_the_demo_says_that_it_has_no_model_and_a_real_shop_does_not(school, client):
    assert "/model/" in client.get("/").text
    demo.remove()
    assert "no language model" not in client.get("/").text
