"""Loose typing, with no model: what is offered, what is held back, and what is said of a budget.

The wordings and their labels are model-written.
"""

import pytest

from tests.support import Customer, import_files, keys, misses, play

SQL, AGILE, PYTHON = "SQL for Analysts", "Agile Project Management", "Python from Zero"
VISITING = """# Visiting us

We are on the ring road. {}

## Facilities

Dogs on leads are welcome in the grounds.
""".format("The bus from the station stops at the gate. " * 18)


def offered(reply):
    return [card["key"] for card in reply.suggestions]


def test_ten_loose_turns_end_on_a_right_course(school):
    customer = Customer()
    first = customer.say("hey im after somthing to learn data stuff, got about 15000 rupees max")
    assert set(offered(first)[:3]) == {"AN-110", "AN-140", "AN-220"}
    second = customer.say("hm whats the 2nd one about")
    assert keys(second) == offered(first)[1:2] and "Level" in second.text
    assert "weeks" in customer.say("how long does it take").text
    assert keys(customer.say("and the first?")) == offered(first)[:1]
    assert offered(customer.say("any in hindi"))[0] == "demo-language"
    customer.say("whats the cheapest of those")
    assert keys(customer.say("can i get my money back if i hate it")) == ["demo-refunds"]
    again = customer.say("ok back to data, anything with sql")
    assert (keys(again) or offered(again))[0] == "AN-110"
    assert "₹6,400" in customer.say("how much was it again").text
    assert keys(customer.say("when does that one start"))[0] == "AN-110"


def test_one_word_of_a_longer_message_does_not_decide_the_answer(school):
    story = play(["i make reports all day at work and its all copy paste, want to get better with data"])
    assert story.outcome == "unknown" and offered(story)[0].startswith("AN-")
    assert keys(play(["what do you do with my data"])) == ["demo-privacy"]
    looked_at = ["just got promoted to manager and im kinda lost lol", "the agile one. why two prices?"]
    assert "Schedule" in play([*looked_at, "is it on weekends? i work full time"]).text
    assert "costs" not in play([PYTHON, "is it for total beginers?"]).text
    for aside in ("last thing, can i pay by upi", "one last thing, can i pay by upi"):
        assert keys(play(["design courses", aside])) == ["demo-payment"]
    assert play(["design courses", "do u ppl get us hired at the end"]).outcome == "unknown"


def test_the_chat_so_far_orders_what_is_offered(school):
    question = "got something harder"
    assert "LG-102" in offered(play(["German A1", question]))
    assert "LG-102" not in offered(play([PYTHON, question]))


def test_an_item_is_meant_by_a_word_of_its_name_or_its_description(school):
    assert not misses(
        [
            (SQL, "what about the excel one", ["AN-140"], "₹3,900"),
            ("Smartphone Photography", SQL, "ill go with the phone one, when does it start", ["PH-100"], "Starts on"),
            ("django vs react which is shorter", ["PR-210", "PR-230"], "8 weeks"),
            ("Smartphone Photography", "which is cheaper, this or the visual design one", ["PH-100"], "₹2,900"),
            (AGILE, SQL, "ok back to agile then, how long", ["BZ-240"], "6 weeks"),
            ("design courses", "tell me more abt the first one", ["DS-105"], "typography"),
            (SQL, "no, an analytics course which is self paced", ["AN-140"], "Self-paced"),
            ("Ethical Hacking", "anything shorter than that course?", ["IT-115", "IT-250"], "5 weeks"),
            ("sql", "need something self paced", ["AN-140"], "I looked in Analytics"),
            (AGILE, "what other business courses are there", ["BZ-100", "BZ-150", "BZ-310"], "₹4,800"),
            (AGILE, "ill take it in hindi, how much", ["BZ-240-HI"], "Printed workbook: Hindi"),
        ]
    )


def test_a_word_that_the_description_denies_picks_nothing(engine, write):
    import_files(write("a.csv", "name,price,description\nBreeze,$59,Not waterproof.\nDown,$200,Very warm.\n"))
    assert keys(play(["Down", "how much is the waterproof one"])) != ["Breeze"]
    assert keys(play(["Breeze", "how much is the warm one"])) == ["Down"]


def test_a_count_or_a_compound_is_not_misread(garden):
    assert keys(play(["Teak Bench", "do you have 12 of them"])) == ["FN-300"]
    assert keys(play(["lawnmowers?"])) == ["MW-100", "MW-200", "MW-210", "MW-900"]
    assert keys(play(["mowers cheaper than 300"])) == ["MW-100", "MW-200"]


@pytest.mark.parametrize(
    "budget",
    [
        "cant go above 8k",
        "8k is my limit",
        "could stretch to 8000",
        "budget is 8k ish",
        "ive got about 8 grand",
        "up to 8000",
    ],
)
def test_a_ceiling_in_any_wording_is_kept_to(school, budget):
    assert keys(play([budget, "marketing courses"])) == ["MR-120", "MR-135"]


@pytest.mark.parametrize(
    "message",
    [
        "im 43",
        "I paid 8000",
        "8000 is a bit much",
        "design courses under 8000",
        "my kids are up to 12",
        "I can start at 7",
        "do you take groups of up to 20?",
        "cant go over 100 dollars",
    ],
)
def test_another_amount_is_no_budget(school, message):
    assert keys(play([message, "marketing courses"])) == ["MR-120", "MR-135", "MR-225"]


def test_an_item_over_the_budget_is_said_to_be_once(school):
    (customer := Customer()).say("my budget is 8000")
    assert customer.say("seo vs brand strategy").text.endswith("Over your budget of 8000: **Brand Strategy**.")
    assert "budget" not in customer.say("how long is the second one").text
    assert "Over your budget of 8000: **Brand Strategy**" in customer.say("does it fit my budget").text
    assert customer.say("can I afford the seo one?").text.endswith("costs ₹6,900.")
    unsure = play(["cant go above 10k", PYTHON, "actually i think id rather make websites. wat do u have"])
    assert "PR-210" in offered(unsure) and "Web Apps with Django" in unsure.text.partition("Over your budget")[2]


def test_an_offered_item_has_its_nearest_sentence(school):
    assert f"**{PYTHON}**: ₹8,900. No experience is needed." in play([PYTHON, "any prerequisite for the same?"]).text


def test_an_offered_policy_opens_at_the_section_that_matched(engine, write):
    import_files(write("visiting.md", VISITING))
    unsure = play(["can my spaniel come too"])
    assert unsure.outcome == "unknown" and "**Visiting us**: Facilities" in unsure.text
    assert "Dogs on leads" in play(["can my spaniel come too", unsure.choices[0]]).text
    assert "ring road" in play(["Help topics", "Visiting us"]).text


def test_a_question_beside_a_wish_for_a_person_is_answered_too(garden):
    reply = play(["id rather talk to a person, what is your phone number"])
    assert reply.outcome == "handoff" and "01632 960123" in reply.text
    assert keys(play(["hello, can I talk to a person?"])) == []


def test_only_a_budget_that_was_given_is_mentioned(garden):
    for asides in (["can it seat up to 4?"], ["is it under 300?"], ["my kids are up to 12", "Teak Bench"]):
        assert "budget" not in play(["Teak Bench", *asides]).text
    assert "budget" not in play(["my budget is 400", "tools under 20", "Teak Bench"]).text
    assert keys(play(["is delivery free on orders up to 50?"])) == ["shipping"]
    both = play(["budget 100. how much is the Teak Bench? how much is MW-200?"])
    assert both.text.count("Over your budget of 100") == 2


def test_a_price_by_the_month_is_not_compared_with_a_budget(engine, write):
    import_files(write("a.csv", "name,price\nSeason Pass,$300 per year\nDay Pass,$9\n"))
    assert "budget" not in play(["my budget is $50 a month", "Season Pass"]).text


def test_the_subject_is_not_lost_to_a_chance_word(garden):
    assert not misses(
        [
            ("Holiday Drip Kit", "Teak Bench", "how much is it? its for holiday", ["FN-300"], "£320"),
            ("Teak Bench", "I want to buy another one, how much is it", ["FN-300"], "£320"),
        ]
    )
    asked = "about the Mole Robot Mower, is the battery included, can I talk to a person"
    assert "heron-battery" not in keys(play(["Heron Cordless Mower", asked]))


def test_a_pair_is_not_answered_as_one(school):
    half = play(["sql vs excel"])
    assert half.outcome == "unknown" and "AN-140" in offered(half)
    looked_at = ["SEO in Practice", "Social Video Storytelling"]
    assert not misses(
        [
            (*looked_at, "how much for both that and seo", ["MR-135", "MR-120"], "₹14,300"),
            ("marketing courses", *looked_at, "whichever is cheaper of those two", ["MR-120"], "₹6,900"),
            ("design courses", "Product Design Lab", "the cheaper design one?", ["DS-105"], "₹5,600"),
        ]
    )


def test_a_search_that_was_kept_to_a_category_says_so_when_it_finds_nothing(school):
    assert play([PYTHON, "bit steep, ive only got 7k"]).text.startswith("I looked in Programming. None of those")


def test_a_clear_topic_outweighs_another_pages_words(engine, write):
    shipping = "# Shipping\n\nIf your parcel is lost or comes back to us, tell us and we send it again."
    returns = "# Returns\n\nUnused goods may be exchanged or refunded for 30 days."
    import_files(write("shipping.md", shipping), write("returns.md", returns))
    assert keys(play(["can i send it back"])) == ["returns"]


def test_an_everyday_word_or_number_names_nothing_and_sets_no_budget(engine, write):
    rows = "Impact Driver,Drills,$89\nMiter Box,Saws,$19\nCS15 7-1/4 Circular Saw,Saws,$69\nPull Saw,Saws,$32\n"
    import_files(write("a.csv", f"name,category,price\n{rows}"))
    assert "Miter Box" not in keys(play(["Impact Driver", "so thats ready to go out of the box or"]))
    assert play(["saws", "mine are 5 1/4 tall"]).outcome == "unknown"
    assert len(keys(play(["about 20 little holes from pictures", "saws"]))) == 3


def test_half_of_a_categorys_name_puts_those_items_first(engine, write):
    rows = "Round Table,Tables & Desks,$449\nStanding Desk,Tables & Desks,$499\n"
    import_files(write("a.csv", f"name,category,price\n{rows}"))
    assert keys(play(["got any desks?"])) == ["Standing Desk", "Round Table"]
    assert keys(play(["Tables & Desks"])) == ["Round Table", "Standing Desk"]


def test_a_word_beside_a_cue_or_a_budget_is_not_lost(school):
    assert keys(play(["programming courses", "is the first one ok for a total newbie"])) == ["PR-101"]
    raised = play([SQL, "budget is now 15000. any dashboard course?"])
    assert (keys(raised) or offered(raised))[0] == "AN-220"
    assert keys(play(["Linux Essentials", "How much is the Java course?", "how much is it?"])) != ["IT-115"]
    assert keys(play(["Public Speaking Clinic", "when's the next batch"])) == ["BZ-150"]
