"""The demo shop, as a new user tries it with no model."""

import pytest

from catalog import demo
from tests.support import Customer, keys, misses, play

HACKING = "Tell me about Ethical Hacking"


@pytest.fixture
def school(engine):
    demo.load()
    engine.index.catch_up()


def test_a_course_is_picked_from_the_whole_list_or_through_its_category(school):
    asked = ["Which courses are there?", "How much is the second one?", "when does it start?"]
    assert not misses([(*asked[:2], ["PR-210"], "₹15,500"), (*asked, ["PR-210"], "starts on")])
    categories = (customer := Customer()).say("what do you sell?")
    assert categories.choices[3] == "Design" and "4. Design" in categories.text
    assert keys(customer.say("the fourth")) == keys(play([HACKING, "Design"])) == ["DS-105", "DS-215", "DS-260"]


def test_a_conversation_keeps_its_subject(school):
    german = ["hi, I want to learn German", "I'm a complete beginner", "what days is it on?"]
    assert not misses(
        [
            (*german[:2], ["LG-101"], "German A1"),
            (*german, ["LG-101"], "Mondays and Wednesdays"),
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
    assert keys(play(["I want to learn coding but I've never done it before"]))[0] == "PR-101"
    others = play(["anything but python"])
    assert "23 matches" in others.text and "Python" not in others.text
    assert "25 matches" in play(["what is in stock?"]).text
