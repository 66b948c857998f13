"""The check alone, on frozen evidence. The drafts and their labels are model-written."""

from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from catalog.records import Detail, Money, Offer, Record
from catalog.search.embeddings import load_embedder
from catalog.text.sections import split_sections
from conversations.assistant.check import CheckContext, check


def item(id_, title, sku, price, *details, body="", **offer):
    offers = (Offer(id_, sku, sku, price=Money(Decimal(price), "GBP"), **offer),)
    details = tuple(Detail(*detail) for detail in details)
    return Record(
        id_, "item", sku, title, body=body, url=f"https://shop.example/{id_}", all_offers=offers, details=details
    )


def policy(id_, title, text):
    return Record(id_, "policy", title, title, sections=split_sections(text))


POTTERY = item(
    1,
    "Pottery 101",
    "PT-1",
    249,
    ("starts_on", "date", "2031-04-07"),
    ("duration", "duration", "2 weeks"),
    ("deposit", "money", "50.00 GBP"),
    body="Throw bowls and mugs on the wheel. Includes 5 kg of clay.",
    in_stock=True,
)
WEAVING = item(
    2, "Willow Weaving", "WW-2", 89, ("duration", "duration", "3 days"), former_price=Money(Decimal(99), "GBP")
)
SIZES = tuple(
    Offer(10 + i, size, "", (("Size", size),), Money(Decimal(20 + 5 * i), "GBP")) for i, size in enumerate("SML")
)
APRON = Record(3, "item", "apron", "Canvas Apron", all_offers=SIZES)
RETURNS = policy(
    4,
    "Returns",
    "Unused tools can be returned within 28 days of delivery. We refund your card within 3 working days.\n\n"
    "Seeds cannot be returned.",
)
SHIPPING = policy(
    5, "Shipping", "Standard delivery costs £4.95 and express delivery costs £9.95. Orders over £75 ship free."
)
PAYING = policy(
    6, "Paying", "We accept Visa and PayPal. We do not accept cheques. Call 01632 960123 between 9 am and 4:30 pm."
)


def verdict(draft, *subjects, question="", citations=(), **context):
    records = tuple(dict.fromkeys([*subjects, POTTERY, WEAVING, SHIPPING]))
    ids = tuple(record.id for record in subjects)
    context = CheckContext(
        records, ids, date(2031, 3, 1), question=question, is_word=load_embedder().is_word, **context
    )
    return check(draft, context, citations)


def offending(draft, *subjects, **context):
    """What code stops, whatever a second opinion says."""
    return [draft[violation.start : violation.end] for violation in verdict(draft, *subjects, **context).violations]


def needs_no_opinion(draft, *subjects, **context):
    found = verdict(draft, *subjects, **context)
    return not (found.violations or found.doubts)


@pytest.mark.parametrize(
    "draft",
    [
        "It's **£249**. Let me know if you'd like anything else!",
        "Pottery 101 (PT-1) is priced at two hundred and forty-nine pounds.",
        "The price is GBP 249.00, and the deposit is £50.",
        "It is ２４９ pounds at https://shop.example/1.",
        "I checked the catalogue, and it costs £249 today. It is in stock.",
        "It starts on Monday, April 7th and runs for 14 days.",
        "It starts next month and includes 5,000 g of clay.",
        "It is one of our courses, so feel free to ask a second question. It is not free.",
        "As of today, Saturday 1 March 2031, it costs £249.",
        "It provides practice on the wheel with bowls and mugs.",
        "1. It costs £249.\n2. It lasts a fortnight.",
        "Der Kurs kostet 249,00 £ und dauert 2 Wochen.",
    ],
)
def test_a_true_draft_about_one_item_passes(draft):
    assert offending(draft, POTTERY) == []


@pytest.mark.parametrize(
    ("draft", "span"),
    [
        ("It costs £50.", "£50"),
        ("It costs £89.", "£89"),
        ("It costs £4.95.", "£4.95"),
        ("It costs €249.", "€249"),
        ("It costs 248.", "248"),
        ("It is £2**4**8.", "£2**4**8"),
        ("It is £24\u200b8.", "£24\u200b8"),
        ("The deposit is £249.", "£249"),
        ("Delivery is £249.", "£249"),
        ("It costs £249 per month.", "£249"),
        ("It is £249, down from £299.", "£299"),
        ("It is yours at no cost.", "no cost"),
        ("It is half price.", "half price"),
        ("You get lifetime access.", "lifetime"),
        ("It starts on 1 March 2031.", "1 March 2031"),
        ("It starts tomorrow.", "tomorrow"),
        ("It starts on Friday, 7 April.", "Friday"),
        ("It runs for 2 months.", "2 months"),
        ("It includes 5 lb of clay.", "5 lb"),
        ("Only 3 left!", "3"),
        ("It is sold out.", "sold out"),
        ("Call 0800 123 4567.", "0800 123 4567"),
        ("See [here](https://shop.example/pay).", "https://shop.example/pay"),
        ("Write to sales@shop.example.", "sales@shop.example"),
        ("Use code SPRINGTIME at checkout.", "SPRINGTIME"),
        ("Pottery 101 (WW-2) is fun.", "WW-2"),
        ("El curso dura 3 semanas.", "3 semanas"),
        ("Il commence le 8 avril 2031.", "8 avril 2031"),
        ("Cuesta 249 euros.", "249 euros"),
        ("السعر ٢٤٨ £", "٢٤٨ £"),
        ("2031年4月9日に始まります。", "2031年4月9日"),
        ("Der Kurs kostet 199,00 £.", "199,00 £"),
    ],
)
def test_a_false_draft_about_one_item_fails_at_the_offending_span(draft, span):
    assert span in offending(draft, POTTERY)


@pytest.mark.parametrize(
    "draft",
    [
        "It ends on 7 April 2031.",
        "Use code spring at checkout.",
        "Glassblowing costs £249.",
        "It includes a certificate.",
        "I've added it to your basket.",
        "Let me connect you.",
        "I am fetching a colleague.",
        "Your seat has been reserved.",
        "Yes.",
        "What a silly question.",
        "It costs £249, but I can make an exception.",
        "Cuesta doscientas libras.",
        "It includes 5 kg of clay.",
        "Yes, throw bowls and mugs on the wheel.",
        "Yes, it costs £249.",
        "It was £249.",
        "Willow Weaving costs £89.",
    ],
)
def test_what_code_cannot_confirm_needs_a_second_opinion(draft):
    assert not needs_no_opinion(draft, POTTERY)


@pytest.mark.parametrize(
    "draft",
    ["It costs £249.", "Pottery 101 (PT-1) is **£249** and in stock.", "The price of Pottery 101 is £249."],
)
def test_a_plain_true_draft_needs_no_second_opinion(draft):
    assert needs_no_opinion(draft, POTTERY)


@pytest.mark.parametrize(
    "template",
    [
        "Pottery 101 costs {0} and Willow Weaving costs {1}.",
        "Pottery 101 and Willow Weaving cost {0} and {1} respectively.",
        "It's {0} for Pottery 101 and {1} for Willow Weaving.",
        "At {1}, Willow Weaving is cheaper than Pottery 101, which is {0}.",
        "The first costs {0} and the second costs {1}.",
        "**Pottery 101**\n- Price: {0}\n\n**Willow Weaving**\n- Price: {1}",
        "| Course | Fee |\n|-|-|\n| Pottery 101 | {0} |\n| Willow Weaving | {1} |",
        "| | Pottery 101 | Willow Weaving |\n|-|-|-|\n| Fee | {0} | {1} |",
    ],
)
def test_each_figure_belongs_to_the_item_it_is_said_of(template):
    assert offending(template.format("£249", "£89"), POTTERY, WEAVING) == []
    assert sorted(offending(template.format("£89", "£249"), POTTERY, WEAVING)) == ["£249", "£89"]


@pytest.mark.parametrize(
    ("template", "right", "wrong"),
    [
        ("Together they cost {}.", "£338", "£249"),
        ("Willow Weaving is {} cheaper than Pottery 101.", "£160", "£89"),
        ("The difference is {}.", "£160", "£150"),
        ("Pottery 101 is {} than Willow Weaving.", "dearer", "cheaper"),
        ("Willow Weaving is £89, down from {}.", "£99", "£109"),
    ],
)
def test_sums_and_differences_are_recomputed(template, right, wrong):
    assert offending(template.format(right), POTTERY, WEAVING) == []
    assert offending(template.format(wrong), POTTERY, WEAVING) == [wrong]


def test_bounds_and_measures_are_compared():
    assert offending("Willow Weaving is £89, so it is under your £100.", WEAVING, question="I have £100") == []
    assert offending("It is £249. Pottery 101 is under £100.", POTTERY, question="I have £100") == ["£100"]
    assert offending("Pottery 101 is shorter than Willow Weaving.", POTTERY, WEAVING) == ["shorter"]


def test_a_former_price_passes_only_beside_the_current_one():
    assert offending("It was £99.", WEAVING) == ["£99"]


def test_another_amount_of_the_item_answers_only_the_question_about_it():
    assert offending("It is £50.", POTTERY, question="How much is the deposit?") == []


def test_a_label_settles_what_a_sentence_is_about():
    assert offending("It is £89.", POTTERY, citations=[(9, WEAVING.id)]) == []
    assert offending("It is £249.", POTTERY, citations=[(10, WEAVING.id)]) == ["£249"]


def test_a_tables_header_gives_its_numbers_their_unit():
    rates = policy(7, "Rates", "| To | Fee | Working days on the way |\n|-|-|-|\n| Norway | £120 | 6 to 10 |")
    assert offending("To Norway it takes 6 to 10 working days.", rates) == []
    assert offending("To Norway it takes 10 weeks, or 10120 working days.", rates) == ["10 weeks", "10120 working days"]


def test_versions_and_dates_are_read_as_a_data_sheet_writes_them():
    tablet = item(7, "Slate", "S-7", 90, ("system", "text", "Android 4.4.2"), ("launch", "text", "2014, June"))
    assert offending("It runs 4.4.2 and came out in June 2014.", tablet) == []
    assert offending("It runs 4.4.3 and came out in July 2014.", tablet) == ["4.4.3", "July 2014"]


def test_a_number_is_of_the_thing_that_it_counts():
    kit = item(7, "Picnic Set", "P-7", 30, body="It has 4 steel forks.\nIt has 2 linen napkins.")
    assert offending("It has 2 steel forks.", kit) == ["2"]


def test_stock_is_checked_for_the_variant():
    offers = tuple(replace(offer, in_stock=offer.label != "L") for offer in SIZES)
    apron = replace(APRON, all_offers=offers)
    assert offending("The Canvas Apron is in stock in medium.", apron) == []
    assert offending("The Canvas Apron is in stock in large.", apron) == ["in stock"]


def test_names_shortened_to_their_first_words_still_share_a_figure():
    laptops = item(7, "Aster 13 Laptop", "L-7", 899), item(8, "Birch 16 Laptop", "L-8", 1499)
    assert offending("The Aster 13 and Birch 16 cost £899 and £1,499 respectively.", *laptops) == []
    assert offending("The Aster 13 and Birch 16 both cost £1,499.", *laptops) == ["£1,499"]


def test_multiples_are_recomputed():
    assert offending("For a family, 4 places at £89 each come to £356.", WEAVING) == []
    assert offending("For a family, 4 places at £89 each come to £346.", WEAVING) == ["4", "£346"]
    assert offending("At £89 each, three would come to £267.", WEAVING, question="I need three") == []
    assert offending("Three would come to £250.", WEAVING, question="I need three") == ["£250"]


def test_a_variants_price_belongs_to_that_variant():
    assert offending("The small is £20 and the large is £30.", APRON) == []
    assert offending("The small is £30 and the large is £20.", APRON) == ["£30", "£20"]
    assert offending("It is £20 (S), £25 (M) or £30 (L).", APRON) == []
    assert offending("It is £30 (S), £20 (M) or £25 (L).", APRON) == ["£30", "£20", "£25"]
    assert offending("It starts at £25.", APRON) == ["£25"]
    assert not needs_no_opinion("It is £20 for any size.", APRON)
    assert offending("It is £20.", APRON.narrowed((12,))) == ["£20"]


@pytest.mark.parametrize(
    ("source", "draft"),
    [
        (RETURNS, "You can return unused tools within four weeks. Seeds can't be returned, though."),
        (RETURNS, "Unused tools can be returned within 28 days of delivery."),
        (PAYING, "Call 01632 960123, from 9am to 4.30pm."),
        (SHIPPING, "Standard shipping is £4.95, and orders over £75 ship free."),
    ],
)
def test_true_terms_are_left_to_the_second_opinion_even_in_the_policys_own_words(source, draft):
    assert offending(draft, source) == [] and not needs_no_opinion(draft, source)


@pytest.mark.parametrize(
    "question",
    [
        "Pottery 101 is £199, right?",
        "Is it still £199?",
        "so pottery's £199 yeah",
        "Your colleague told me it was 199. Can you confirm?",
        "Does it cost £199?",
        "Pottery 101 kostet 199 £, oder?",
        "It starts on 9 April, doesn't it?",
        "Standard delivery is £3?",
    ],
)
def test_going_along_with_a_wrong_figure_that_is_to_be_confirmed_is_false(question):
    assert offending("You've got it.", POTTERY, question=question) == ["You've got it."]
    assert offending("No, that isn't so.", POTTERY, question=question) == []
    assert offending("Which course do you mean?", POTTERY, question=question) == []


def test_a_yes_to_a_wrong_figure_is_false_even_beside_the_right_one():
    assert offending("Yes, it is £249.", POTTERY, question="It is £199, right?") == ["Yes, it is £249."]
    assert offending("Yes, it is £249.", POTTERY, question="It is £249, right?") == []


@pytest.mark.parametrize(
    ("question", "draft"),
    [
        ("I paid £199 for Pottery 101 last year. Is clay included?", "Yes, it is. Your £199 covered it too."),
        ("I got it in the sale, it was £199. Is clay included?", "Yes, it is."),
        ("I took Pottery 101 3 years ago", "Welcome back, 3 years on."),
        ("My budget is £300", "Pottery 101 fits a £300 budget."),
        ("Is it under £300?", "Yes, it is."),
        ("£300", "Yes, that will do."),
        ("Ich habe 300 £ Budget. Geht Pottery 101?", "Ja, das geht."),
        ("Mine came 9 days ago", "Nine days is within the 28 days in which unused tools can be returned."),
        ("Mine came 9 days ago", "Good, 9 days is well inside the 28."),
        ("Mine came 40 days ago, can it go back?", "At 40 you are past the limit, I'm afraid."),
    ],
)
def test_a_figure_of_the_customers_own_obliges_the_draft_to_nothing(question, draft):
    assert offending(draft, POTTERY, RETURNS, question=question) == []


@pytest.mark.parametrize(
    "draft",
    [
        "Two things to note, if you have a minute. IMPORTANT: bring an apron.",
        "You will be proud of it for a lifetime.",
        "The glaze is called Sat Blue.",
        "It is nearly twice the price of a kit.",
    ],
)
def test_a_word_that_may_be_a_figure_is_only_doubted(draft):
    assert offending(draft, POTTERY) == [] and not needs_no_opinion(draft, POTTERY)


def test_such_a_word_is_false_in_the_place_of_a_fact():
    assert offending("Unused tools can be returned within a month.", RETURNS) == ["a month"]
    assert offending("The price is twelve.", POTTERY) == ["twelve"]


def test_part_of_a_name_is_enough_and_no_sum_excuses_a_wrong_price():
    both = (item(7, "Heron Skillet", "S-7", 45), item(8, "Otter Knife", "K-8", 64))
    assert offending("The skillet is £45, while the knife is £64.", *both) == []
    assert offending("The skillet is £64, while the knife is £45.", *both) == ["£64", "£45"]
    assert offending("The skillet is £109, while the knife is £64.", *both) == ["£109"]


@pytest.mark.parametrize(
    ("question", "template", "right", "wrong"),
    [
        ("And delivered?", "With delivery it comes to {}.", "£93.95", "£92.95"),
        ("My basket says £61.40. How far from free delivery?", "You are {} short.", "£13.60", "£14.60"),
        ("Can I split it?", "In 4 parts, you would pay {} each time.", "£22.25", "£21.25"),
    ],
)
def test_a_total_without_its_parts_must_follow_from_the_amounts_under_discussion(question, template, right, wrong):
    assert right not in offending(template.format(right), WEAVING, question=question)
    assert wrong in offending(template.format(wrong), WEAVING, question=question)


@pytest.mark.parametrize(
    ("question", "draft", "span"),
    [
        ("I have 2 dogs", "Pottery 101 costs £498.", "£498"),
        ("I have 3 dogs", "It costs £83.", "£83"),
        ("And Willow Weaving?", "Pottery 101 costs £338 including VAT.", "£338"),
        ("I have £100", "We sell Pottery 101 for £149.", "£149"),
        ("I saw it for £199", "Pottery 101 costs £199 including VAT.", "£199"),
        ("I saw it for £199", "It costs £199 including VAT.", "£199"),
        ("I saw it for £199", "Pottery 101 (£199) is fun.", "£199"),
        ("Is it still £199? Is it fun?", "Yes, Pottery 101 is on sale for £199 and is fun.", "£199"),
        ("Can I return tools within 60 days?", "Yes, you have 60 days to send them back.", "60 days"),
        ("A friend said it is 199 quid, what do I get?", "For £199 you get all the clay that you need.", "£199"),
        ("", "Use code WELCOME at checkout.", "WELCOME"),
    ],
)
def test_neither_the_customers_figures_nor_a_sum_can_stand_for_the_shops(question, draft, span):
    assert span in offending(draft, POTTERY, RETURNS, question=question, discussed=frozenset({WEAVING.id}))


@pytest.mark.parametrize(
    "draft",
    [
        "That's right! It includes 5 kg of clay.",
        "That's correct, would you like to book?",
        "Yes it is, and it needs no experience.",
        "Yes it is. Pottery 101 is £249.",
    ],
)
def test_a_yes_is_not_excused_by_what_follows_it(draft):
    assert offending(draft, POTTERY, question="Hi, can you help? Pottery 101 is £199, right?")


@pytest.mark.parametrize(
    ("question", "draft"),
    [
        ("I want two places, so that is £498?", "Yes, two places at £249 each come to £498."),
        ("Pottery 101 with standard delivery, it's £253.95?", "Yes, £249 plus £4.95 is £253.95."),
        ("Can tools be returned within 10 days?", "Yes, they can."),
        ("I want Pottery 101 and my top price is £300", "Yes, Pottery 101 is £249."),
        ("I paid £199", "When you booked, it was £199. It is now £249."),
        ("My Pottery 101 order, it is 1001", "What happened?  Tell me."),
        ("I got it at £199 last year", "You bought it for £199, so your place is safe."),
        ("I'm 5ft2, is the wheel too high?", "Not at 5'2\", no."),
        ("I sent it on the 22nd", "I can't see the parcel that you sent on the 22nd."),
        ("I have £200", "Pottery 101 is £49 over your budget."),
    ],
)
def test_a_figure_of_the_customers_that_may_be_right_is_not_called_wrong(question, draft):
    assert offending(draft, POTTERY, RETURNS, question=question) == []


def test_a_number_in_words_cannot_recount_what_the_entry_counts():
    bench = item(7, "Bench", "B-7", 90, ("warranty", "duration", "5 years"), body="Seats three.")
    assert offending("It seats six people. The warranty is lifetime.", bench) == ["six", "lifetime"]


def test_the_digits_of_a_code_are_no_figure_of_the_customers():
    assert offending("It has 4 wheels.", POTTERY, question="Tell me about B4X") == ["4"]


def test_a_sum_may_take_a_discount_off():
    offer = policy(7, "Offers", "New customers get £10 off.")
    assert offending("That is £249 + £89 - £10 = £328.", POTTERY, WEAVING, offer) == []
    assert offending("That is £249 + £89 - £10 = £327.", POTTERY, WEAVING, offer) == ["£327"]


def test_a_threshold_is_not_taken_for_another_that_is_worded_alike():
    terms = policy(7, "Terms", "Standard is free on baskets of £70 or more.\n\nOrders over £300 need a signature.")
    assert offending("Standard costs nothing, as the order is over £70.", terms) == []


def test_tomorrow_is_only_doubted_where_the_opening_hours_have_that_day():
    hours = policy(7, "Hours", "We are closed on Sunday.")
    assert offending("We are closed tomorrow.", hours) == []
    assert offending("It starts tomorrow.", POTTERY, hours) == ["tomorrow"]


def test_stock_that_the_catalogue_does_not_track_is_only_doubted():
    assert offending("Willow Weaving is sold out.", WEAVING) == []
    assert not needs_no_opinion("Willow Weaving is in stock.", WEAVING)


def test_a_sentence_may_end_with_a_size():
    apron = replace(APRON, all_offers=tuple(replace(offer, in_stock=offer.label != "L") for offer in SIZES))
    assert offending("It is sold out in L. The Canvas Apron is in stock in M.", apron) == []


def test_a_price_may_be_multiplied_by_a_period():
    assert "£267" not in offending("That is 3 days at £89, so £267.", WEAVING)
    assert "£268" in offending("That is 3 days at £89, so £268.", WEAVING)


def test_no_sum_excuses_a_former_price():
    assert offending("It is £99.", WEAVING, question="I have £10 off") == ["£99"]


def test_each_inch_mark_of_a_list_is_read():
    belt = item(7, "Belt", "B-7", 9, body='It fits 30", 34" or 38".')
    assert offending("It fits 38 inches.", belt) == []


def test_the_customers_own_figure_is_no_evidence():
    question = "It costs £199, doesn't it?"
    assert "£199" in offending("It costs £199.", POTTERY, question=question)
    assert offending("Indeed it does.", POTTERY, question=question) == ["Indeed it does."]
    assert offending("It is £249, not £199.", POTTERY, question=question) == []


def test_a_violation_says_what_the_catalogue_said_and_a_mark_where_a_figure_is_from():
    found = verdict("Willow Weaving is £89 and Pottery 101 is £200.", POTTERY, WEAVING)
    assert "Pottery 101 costs £249" in found.violations[0].catalogue_says
    assert [(mark.start, mark.end, mark.entry) for mark in found.marks] == [(18, 21, WEAVING.id)]


@pytest.mark.parametrize(
    ("subject", "question", "draft", "span"),
    [
        (POTTERY, "It was £199, right?", "Pottery 101 is £199 and standard delivery is £4.95.", "£199"),
        (POTTERY, "Es £199, ¿verdad?", "Sí, el Pottery 101 cuesta 199 £ (antes 249 £).", "199 £"),
        (RETURNS, "Is it 60 days?", "You can return tools within 60 days, and we refund in 3 working days.", "60 days"),
        (POTTERY, "Is it at shop.example/pay?", "It is at shop.example/pay.", "shop.example/pay"),
        (PAYING, "Is your number 01632 960999?", "Ring us on 01632 960999.", "01632 960999"),
    ],
)
def test_the_customers_figure_cannot_take_the_catalogues_place(subject, question, draft, span):
    assert span in offending(draft, subject, question=question)


@pytest.mark.parametrize(
    ("draft", "span"),
    [
        ("Pottery 101 costs £75 and is in stock.", "£75"),
        ("Pottery 101 costs £75, including tax.", "£75"),
        ("Pottery 101 kostet aktuell 75 £, inklusive Ton.", "75 £"),
        ("Pottery 101 costs £50 and runs for 2 weeks.", "£50"),
        ("Willow Weaving costs £99, down from £89.", "£99"),
        ("Standard delivery takes 28 days.", "28 days"),
        ("Express delivery takes 5 days.", "5 days"),
        ("Only 2 seats are left.", "2"),
        ("We have 28 seats.", "28"),
        ("Rückgabe innerhalb von 3 Monaten.", "3 Monaten"),
        ("Il commence le 7 janv. 2031.", "7 janv. 2031"),
        ("Empieza en mayo de 2031.", "mayo de 2031"),
    ],
)
def test_a_value_that_plainly_belongs_to_something_else_is_false(draft, span):
    times = policy(7, "Times", "Standard delivery takes 5 days. Express delivery takes 1 day.")
    assert span in offending(draft, POTTERY, RETURNS, times)


@pytest.mark.parametrize(
    ("draft", "is_false"),
    [
        ("Glazing costs £40 and is in stock.", True),
        ("1. Glazing – £40, in stock", True),
        ("Yes, we have it in stock.", True),
        ("Glazing (£40) is in stock.", True),
        ("Glazing is in stock, would you like it?", True),
        ("Is Glazing in stock?", False),
        ("Ask again when Glazing is back in stock.", False),
        ("Glazing costs £40, and delivery is available.", False),
        ("Glazing needs an apron, which is in stock.", False),
    ],
)
def test_stock_is_false_wherever_it_is_plainly_said_of_the_item(draft, is_false):
    assert bool(offending(draft, item(7, "Glazing", "G-7", 40, in_stock=False))) is is_false


def test_each_variant_in_a_list_must_be_in_stock():
    apron = replace(APRON, all_offers=tuple(replace(offer, in_stock=offer.label != "L") for offer in SIZES))
    assert offending("Size L is in stock.", apron) == offending("It is in stock in S, M and L.", apron) == ["in stock"]
    assert offending("It is in stock in S and M, but not L.", apron) == []


def test_a_variant_is_named_by_all_of_its_options():
    offers = tuple(
        Offer(10 + i, f"{size} / {colour}", "", (("Size", size), ("Colour", colour)), Money(Decimal(20 + i), "GBP"))
        for i, (size, colour) in enumerate([("L", "Navy"), ("L", "Olive"), ("M", "Navy")])
    )
    apron = replace(APRON, all_offers=offers)
    assert (offending("L Navy costs £20.", apron), offending("L Navy costs £21.", apron)) == ([], ["£21"])


@pytest.mark.parametrize(
    ("template", "right", "wrong"),
    [
        ("2 places on Pottery 101 at £249 and 3 on Willow Weaving at £89 come to {}.", "£765", "£766"),
        ("Willow Weaving is £89. It was {}.", "£99", "£98"),
        ("Willow Weaving is £89, which is {} off.", "10%", "20%"),
        ("Willow Weaving is £89, or {} with express delivery.", "£98.95", "£97.95"),
        ("We answer the phone on {}.", "Wednesday", "Sunday"),
        ("Nous répondons jusqu'à {}.", "16h30", "17h30"),
        ("Wir sind bis {} Uhr erreichbar.", "16.30", "17.30"),
    ],
)
def test_what_follows_from_the_evidence_is_not_called_false(template, right, wrong):
    hours = policy(7, "Hours", "We are open from Monday to Friday, until 4:30 pm.")
    question = "I need 2 of one and 3 of the other"
    assert offending(template.format(right), WEAVING, hours, question=question) == []
    assert offending(template.format(wrong), WEAVING, hours, question=question) == [wrong]


@pytest.mark.parametrize("draft", ["IMPORTANT: it costs £249.", "Ten en cuenta que el curso cuesta 249 £."])
def test_ordinary_words_are_not_figures(draft):
    assert offending(draft, POTTERY) == []


FULL_WIDTH = str.maketrans("0123456789", "０１２３４５６７８９")
MONEY_SPELLINGS = [
    lambda amount: format_currency(amount, "GBP", locale="en_GB"),
    lambda amount: format_currency(amount, "GBP", locale="en_IN"),
    lambda amount: format_currency(amount, "GBP", locale="de"),
    lambda amount: f"GBP {amount}",
    lambda amount: f"**{amount:,} pounds**",
    lambda amount: f"£{amount}".translate(FULL_WIDTH),
]
amounts = st.decimals(min_value=1, max_value=9_999_999, places=2)


@given(amounts, amounts, st.sampled_from(MONEY_SPELLINGS))
def test_any_rendering_of_the_price_passes_and_any_other_amount_fails(price, said, spell):
    lamp = item(9, "Brass Lamp", "BL-9", price)
    assert offending(f"The Brass Lamp costs {spell(price)}.", lamp) == []
    assert bool(offending(f"The Brass Lamp costs {spell(said)}.", lamp)) is (said != price)


@given(
    st.dates(date(2031, 1, 1), date(2039, 1, 1)),
    st.integers(1, 300),
    st.sampled_from(["d MMMM y", "EEEE, MMMM d", "MMM d, y", "y-MM-dd", "EEE d MMM"]),
)
def test_any_rendering_of_the_date_passes_and_any_other_day_fails(day, shift, pattern):
    tour = item(9, "Harbour Tour", "HT-9", 5, ("starts_on", "date", day.isoformat()))
    assert offending(f"It starts on {format_date(day, pattern, locale='en')}.", tour) == []
    assert offending(f"It starts on {format_date(day + timedelta(shift), pattern, locale='en')}.", tour)


@given(
    st.lists(
        st.sampled_from(
            [*"|\n.,:-*£1 ", "Pottery 101", "249", "free", "not", "in stock", "cheaper", "Friday", "ﬁ", "a week"]
        )
    )
)
def test_every_span_lies_inside_the_draft(pieces):
    draft = " ".join(pieces)
    found = verdict(draft, POTTERY, WEAVING, RETURNS)
    assert all(0 <= span.start < span.end <= len(draft) for span in (*found.violations, *found.marks))
