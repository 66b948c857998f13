from datetime import date
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from catalog.figures import DateParts, Kind, find_figures


def only(text):
    (figure,) = find_figures(text)
    return figure


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("₹1,20,000", "120000", "INR"),
        ("Rs. 500/-", "500", "INR"),
        ("1.299,00 €", "1299", "EUR"),
        ("1 299,50 EUR", "1299.5", "EUR"),
        ("CHF 1'250", "1250", "CHF"),
        ("$1.2m", "1200000", "USD"),
        ("₹12k", "12000", "INR"),
        ("1.5 lakh rupees", "150000", "INR"),
        ("one lakh twenty thousand rupees", "120000", "INR"),
        ("two and a half thousand euros", "2500", "EUR"),
        ("a hundred and five pounds", "105", "GBP"),
        ("twelve dollars and ninety-nine cents", "12.99", "USD"),
        ("USD99", "99", "USD"),
    ],
)
def test_money_is_read_by_value(text, amount, currency):
    figure = only(text)
    assert (figure.kind, figure.start, figure.end) == (Kind.MONEY, 0, len(text))
    assert figure.numbers[0] == Decimal(amount)
    assert currency in figure.units


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("two weeks", "14 days", True),
        ("a fortnight", "2 weeks", True),
        ("an hour and a half", "90 minutes", True),
        ("1 hour 30 minutes", "90 min", True),
        ("a year", "12 months", True),
        ("8-week", "eight weeks", True),
        ("5 business days", "5 working days", True),
        ("half price", "50%", True),
        ("1.5 kg", "1500 g", True),
        ("4.30pm", "16:30", True),
        ("the tenth of April", "2028-04-10", True),
        ("2028-04-10", "10 April", False),
        ("a month", "30 days", False),
        ("5 days", "5 working days", False),
        ("a few days", "3 days", False),
        ("$5 CAD", "5 US dollars", False),
        ("9 am", "9 pm", False),
    ],
)
def test_figures_are_compared_by_value(one, other, is_same):
    assert only(one).is_stated_by(only(other)) is is_same


def test_both_ends_of_a_range_have_its_unit():
    low, high = find_figures("3-5 working days")
    assert low.is_stated_by(only("3 working days")) and high.is_stated_by(only("5 working days"))


@pytest.mark.parametrize("text", ["Feel free to ask", "You may march on", "a second question", "gluten-free bread"])
def test_ordinary_words_are_no_figures(text):
    assert find_figures(text) == []


@given(
    st.decimals(min_value=1, max_value=9_999_999, places=2),
    st.sampled_from(["USD", "EUR", "GBP", "INR"]),
    st.sampled_from(["en_US", "en_IN", "de_DE", "es_ES", "nl_NL"]),
)
def test_any_locale_spelling_of_money_is_read_back(amount, currency, locale):
    figure = only(f"It is {format_currency(amount, currency, locale=locale)}.".replace("\xa0", " "))
    assert figure.numbers == (amount,) and currency in figure.units


@given(
    st.dates(date(2000, 1, 1), date(2099, 12, 31)),
    st.sampled_from(["d MMMM y", "MMMM d, y", "d MMM y", "y-MM-dd", "dd/MM/y", "M/d/y", "d.M.y", "d-MMM-y"]),
)
def test_any_spelling_of_a_date_is_read_back(day, pattern):
    assert DateParts(day.year, day.month, day.day) in only(f"on {format_date(day, pattern, locale='en')}.").dates


@given(
    st.lists(st.sampled_from([*"0123456789.,:/-$€% ", "k", "one", "hundred", "may", "days", "İ", "ſ", "٣", "pm", "a"]))
)
def test_figures_never_overlap_whatever_the_text(pieces):
    figures = find_figures("".join(pieces))
    places = [place for figure in figures for place in (figure.start, figure.end)]
    assert places == sorted(places)
