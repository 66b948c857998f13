"""A page's figures mean the same in the catalogue as they do in a browser."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog.figures import Kind, find_figures
from catalog.importing.cells import html_as_text
from catalog.importing.schema import BadValue
from catalog.importing.to_markdown import from_html


def amounts(text):
    return [text[each.start : each.end] for each in find_figures(text) if each.kind is Kind.MONEY]


def rows(table):
    lines = from_html(f"<main><table>{table}</table></main>").strip().split("\n")
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines if "---" not in line]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("Postage is £4<sup>95</sup>.", "Postage is £4.95."),
        ("Postage is $4.<sup>95</sup>", "Postage is $4.95"),
        ("A sofa is 1.299<sup>00</sup> €", "A sofa is 1.299,00 €"),
        ('Postage is £4<span class="price-cents">95</span>', "Postage is £4.95"),
        ('Postage is £4<span style="vertical-align: super">95</span>', "Postage is £4.95"),
        ('Postage is £4<span class="pence">95</span>', "Postage is £4.95"),
        ("Postage is £4<sub>95</sub>", "Postage is £4.95"),
        ("Assembly is £30<sup>2</sup>", "Assembly is £30⁽²⁾"),
        ('Assembly is £30<sup><a href="#n">14</a></sup>', "Assembly is £30⁽¹⁴⁾"),
        ("Returns within 30<sup>1</sup> days", "Returns within 30⁽¹⁾ days"),
        ("It covers 5 m<sup>2</sup>", "It covers 5 m²"),
        ("Closed on the 1<sup>st</sup>", "Closed on the 1st"),
    ],
)
def test_raised_digits_never_join_the_number_beside_them(html, text):
    assert from_html(f"<main><p>{html}</p></main>").strip() == html_as_text(f"<p>{html}</p>") == text


def test_two_raised_digits_that_start_a_note_are_its_mark():
    text = from_html("<main><p>Assembly is £30<sup>10</sup></p><p><sup>10</sup> In town only.</p></main>")
    assert amounts(text) == ["£30"]


@given(st.sampled_from("£$€"), st.integers(1, 999), st.integers(0, 99), st.integers(1, 9))
def test_cents_and_a_note_leave_the_amount_as_it_is_shown(sign, whole, cents, note):
    html = f"<p>Post is {sign}{whole}<sup>{cents:02}</sup>, or {sign}{whole}<sup>{note}</sup> by van.</p>"
    assert amounts(html_as_text(html)) == [f"{sign}{whole}.{cents:02}", f"{sign}{whole}"]


def test_a_cell_that_spans_rows_or_columns_stands_in_each():
    table = """<tr><th>Zone</th><th>Speed</th><th>Price</th></tr>
        <tr><td rowspan="2">Isles</td><td>Slow</td><td>£6</td></tr><tr><td>Fast</td><td>£11</td></tr>
        <tr><td colspan="2">Collection</td><td>£0</td></tr>"""
    assert rows(table)[1:] == [["Isles", "Slow", "£6"], ["Isles", "Fast", "£11"], ["Collection", "Collection", "£0"]]


def test_a_header_of_two_rows_becomes_one():
    table = """<tr><th rowspan="2">Zone</th><th colspan="2">Price</th></tr><tr><th>Slow</th><th>Fast</th></tr>
        <tr><td>Isles</td><td>£6</td><td>£11</td></tr>"""
    assert rows(table) == [["Zone", "Price Slow", "Price Fast"], ["Isles", "£6", "£11"]]


def test_a_sections_title_is_no_part_of_the_header_and_a_span_stops_at_the_headers_end():
    table = """<thead><tr><th rowspan="3">Zone</th><th>Price</th></tr></thead>
        <tbody><tr><th colspan="2">North</th></tr><tr><td>Isles</td><td>£6</td></tr></tbody>"""
    header, section, isles = rows(table)
    assert (header, section[0], isles) == (["Zone", "Price"], "North", ["Isles", "£6"])


@pytest.mark.parametrize(
    "html",
    [
        '<p>Postage is <s>£9</s> £5, see <a href="#zones">zones</a>.</p><p hidden>Secret offer.</p>',
        '<div class="faq-item"><h3>Returns?</h3><p>A month.</p></div><div class="faq-item" hidden>Secret offer.</div>',
        '<p>Questions?</p><div style="display:none">Secret thanks for your message.</div>',
    ],
)
def test_hidden_text_that_is_no_accordions_stays_hidden(html):
    text = from_html(f"<main>{html}</main>")
    assert "Secret" not in text and "£9" not in text


def test_spans_have_a_limit():
    with pytest.raises(BadValue, match="merged cells cover more than 100,000"):
        rows('<tr><td colspan="1000">a</td><td>b</td></tr>' * 101)
