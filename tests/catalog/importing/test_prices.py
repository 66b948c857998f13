from decimal import Decimal

import pytest
from babel.numbers import format_currency, format_decimal
from hypothesis import given
from hypothesis import strategies as st

from catalog.importing.prices import PriceReader
from catalog.importing.schema import BadValue, Options


def read(cell, *others, stated="", **options):
    return PriceReader([cell, *others], Options(**options)).read(cell, stated)


@pytest.mark.parametrize(
    ("cell", "amount", "currency"),
    [
        ("₹1,20,000", "120000", "INR"),
        ("Rs. 1,200/-", "1200", "INR"),
        ("Rs.50", "50", "INR"),
        ("1.299,00 €", "1299", "EUR"),
        ("12,5", "12.5", ""),
        ("12,000", "12000", ""),
        ("$.99", "0.99", "USD"),
        ("49,- €", "49", "EUR"),
        ("19.99 usd", "19.99", "USD"),
        ("Free", "0", ""),
        ("1.2995E+03", "1299.5", ""),
        ("NZD $100.70", "100.7", "NZD"),
        ("12.500 ₫", "12500", "VND"),
        ("34,50 € *", "34.5", "EUR"),
    ],
)
def test_a_price_is_read_as_people_write_it(cell, amount, currency):
    assert read(cell) == (Decimal(amount), currency)


@pytest.mark.parametrize("cell", ["", "-", "N/A", "On request", "POA", "call for price"])
def test_a_missing_price_is_never_zero(cell):
    assert read(cell)[0] is None


@pytest.mark.parametrize(
    "cell", ["10-20", "from 10", "-5", "12k", "10 per month", "1,2,3", "1 2", "1e5", "50%", "(5)", "9 kr"]
)
def test_anything_but_one_amount_is_refused(cell):
    with pytest.raises(BadValue):
        read(cell)


def test_the_other_cells_decide_the_decimal_mark(on_the_command_line):
    assert read("1.299", "4,50")[0] == 1299
    with pytest.raises(BadValue, match="--decimal-mark"):
        read("1.299", "15")
    assert read("1.299", decimal_mark=".")[0] == Decimal("1.299")
    assert read("1.250", currency="KWD")[0] == Decimal("1.25")


def test_a_sign_must_agree_with_the_currency_column():
    assert read("$5", stated="CAD") == (5, "CAD")
    with pytest.raises(BadValue, match="not in USD"):
        read("€5", stated="USD")


@given(
    st.decimals(min_value=0, max_value=99_999_999, places=2),
    st.sampled_from(["en", "en_IN", "de", "fr", "de_CH", "nl"]),
)
def test_any_locale_spelling_is_read_right(amount, locale):
    assert read(format_currency(amount, "EUR", locale=locale)) == (amount, "EUR")


@given(st.decimals(min_value=0, max_value=9_999_999, places=2), st.sampled_from(["en", "en_IN", "de", "fr"]))
def test_a_bare_number_is_right_or_refused(amount, locale):
    try:
        assert read(format_decimal(amount, locale=locale))[0] == amount
    except BadValue as refusal:
        assert "could be" in str(refusal)
