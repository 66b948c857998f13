"""The price that the customer pays: which column it is in, its unit, and its note."""

from decimal import Decimal
from io import StringIO
from pathlib import PurePath

import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from catalog.importing.files import read_bytes
from catalog.importing.schema import ImportRefused, Options, Reading
from tests.catalog.files import attributes, exported, saved, workbook
from tests.support import Customer, import_files


@pytest.fixture
def load(db, write):
    return lambda text, **options: import_files(write("list.csv", text), **{"currency": "GBP"} | options)


@pytest.mark.parametrize(
    ("content", "price"),
    [
        ("Item,Buy,Sell\nMug,4,10\n", "10.00"),
        ("Item,Cost,Retail price,Sale price\nMug,4,10,9\n", "9.00"),
        ("Item,MRP,Our Rate,Purchase Rate\nMug,12,10,4\n", "10.00"),
        ("Item,Amount,Fee\nMug,300 ml,10\n", "10.00"),
        ("Artikel;Preis;EK;Spanne\nMug;10,00;4,00;6,00\nCup;12,00;5,00;7,00\n", "10.00"),
        ("Name,Price ex VAT,Tax,Price inc VAT\nMug,25,5,30\nCup,10,2,12\n", "30.00"),
        ("Name,Daily rate,Deposit\nMug,10,£50\n", "10.00"),
        ("Name,Price (p)\nMug,85\n", "0.85"),
        ("Name,Price\n,(pence)\nMug,1250\n", "12.50"),
        ("name,price_cents\nMug,1250\n", "12.50"),
        ("Spring list (prices are in pence),\nName,Price\nMug,1250\n", "12.50"),
        ("Name,Price\nMug,85p\nCup,£2\n", "0.85"),
        ("Name,Price (Rs. in lakhs)\nMug,7.5\n", "750000.00"),
        ("Thousands of gifts at low prices,\nName,Price\nMug,12\n", "12.00"),
        ("Name,Price,Promo price,Promo expires\nMug,8,5,2031-03-09\n", "8.00"),
        ("Name,Price,Offer price,Valid until\nMug,8,5,2031-03-10\n", "5.00"),
        ("Name,Was,Now,Deal ends\nMug,8,5,2031-03-09\n", "8.00"),
        ("Name,Price,Sale price\nMug,8,0\n", "8.00"),
        ("Name,Normal price,Offer price\nMug,8,\nCup,9,7\n", "8.00"),
        ("Name,Was,Sale price\nMug,8,\nCup,9,7\n", "8.00"),
        ("Name,Price,Discount\nMug,8,0\n", "8.00"),
        (",Buying,Selling\nName,Price,Price\nMug,4,8\n", "8.00"),
        ("Code;Item;Price\nMug;Mug;12,50\n", "12.50"),
    ],
)
def test_the_price_is_what_the_customer_pays(load, content, price):
    load(content)
    assert exported("price")["Mug"] == (price,)
    assert not any(value.startswith("4") for value in attributes()["Mug"].values())


@pytest.mark.parametrize(
    ("content", "question"),
    [
        ("Name,Cost,RRP\nCandle,£4,£9.99\n", "“RRP” or “Cost”"),
        ("Item,MRP,Net Price\nFan,₹3000,₹2400\n", "“MRP” or “Net Price”"),
        ("Name,Price per 100g,Pack price\nTea,£4,£10\n", "or “Pack price”"),
        ("Name,Price,Selling price\nTea,4,10\n", "“Selling price” or “Price”"),
        ("Name,Cost,Sale price\nRug,40,120\n", "“Cost” or “Sale price”"),
        ("Name,Cost,Ticket\nRug,£40,£120\n", "“Cost” or “Ticket”"),
        ("Name,Price,Off,Pay\nChair,200,25%,150\nDesk,100,10%,90\n", "“Off” still to be taken off"),
        ("Name,Price,RRP,Margin\nOwl,40,55,15\nFox,20,30,10\n", "“Price” or “RRP”"),
        (",Wholesale,,Retail\nName,Min qty,Price,Rate\nSoap,5,£2,£5\n", "stands under “Wholesale”"),
        ("Trade price list,\n,\nName,Price\nSoap,2\n", "stands under “Trade price list”"),
        ("Name,Price,Discount\nMug,8,25%\n", "still to be taken off the price"),
        ("Name,Price,Online Sale Price\nMug,8,6\n", "or “Online Sale Price”"),
        ("Name,Harga Modal,Harga Jual\nMug,£4,£9\n", "one of “Harga Modal” and “Harga Jual” the price"),
        ("Item,Quantity,Rate,Value\nRice,5 bags,40,200\nOil,2 tins,30,60\n", "“Rate” may be what the shop pays"),
        ("Part,Bought from,Cost,Qty\nHinge,Acme,£2,40\n", "“Cost” may be what the shop pays"),
        ("Item,Price,SP,Mgn %\nMug,3,12,75%\n", "“Price” or “SP”"),
        ("Part,Cost\nHinge,£2\n", "“Cost” may be what the shop pays"),
        ("Prices in pence,\nName,Price\nBun,2.55\n", "said to be in pence"),
        ("Prices in pence,\nName,Price\nBun,£2\n", "said to be in pence"),
    ],
)
def test_where_two_readings_are_possible_one_question_is_asked(load, content, question):
    with pytest.raises(ImportRefused, match=question) as refusal:
        load(content)
    assert len(refusal.value.problems) == 1


def test_the_answer_settles_it_and_the_other_price_is_held_back(load):
    text = "Wares,Price,Final price\nLamp,8,6\n"
    with pytest.raises(ImportRefused, match="HEADING=price"):
        load(text)
    load(text, columns={"final_price": "price"})
    assert exported("price", "attributes") == {"Lamp": ("6.00", {})}


def test_a_discount_is_taken_off_when_the_owner_says_so(load):
    load("Name,Price,Discount\nMug,9.99,25%\nCup,8,£1\nJug,7,\n", columns={"discount": "discount"})
    assert exported("price") == {"Mug": ("7.49",), "Cup": ("7.00",), "Jug": ("7.00",)}


def test_a_unit_in_a_cells_format_is_kept(db, write):
    book = workbook(Shop=[["Name", "Price"], ["Brie", 21], ["Bun", 85]])
    book["Shop"]["B2"].number_format, book["Shop"]["B3"].number_format = '"£"0.00" /100g"', "0\\p"
    import_files(write("list.xlsx", saved(book)))
    assert exported("price", "price_note") == {"Brie": ("21.00", "per 100g"), "Bun": ("0.85", "")}


def test_the_unit_holds_for_the_tables_other_money(load):
    load("Prices in pence,,,\nName,Price,Was,Deposit\nJar,250,300,20\n")
    assert (exported("former_price"), attributes()) == ({"Jar": ("3.00",)}, {"Jar": {"deposit": "0.20 GBP"}})


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("Name,Price (excl. VAT)\nTap,25\n", "excl. VAT"),
        ("Name,Price Per Night (GBP)\nTap,25\n", "per Night"),
        ("Name,Price per pound\nTap,25\n", "per pound"),
        ("Name,Monthly fee\nTap,25\n", "per month"),
        ("Name,Price,Billing\nTap,25,Annual\n", "per year"),
        ("Name,Price\nTap,£25 + VAT\n", "+ VAT"),
        ("Name,Price,Unit\nTap,25,per metre\n", "per metre"),
        ("Name,Price\nTap,£25/month\n", "per month"),
        ("Name,Price\nTap,from £25\n", "and up"),
        ("Name,Price\nTap,£25-£40\n", "to £40"),
        ("Name,Price\nTap,£25 (pack of 3)\n", "(pack of 3)"),
        ("Spring list. Prices are without GST.,\nName,Price\nTap,25\n", "(Spring list. Prices are without GST)"),
        ("Name,Price\nTap,25\n* VAT is not included.,\n", "(VAT is not included)"),
        ("Smith Tax Advisers,\nName,Price\nTap,25\n", ""),
        ("VAT No. GB 123 4567 89,\nFree delivery over £50 inc. VAT,\nName,Price\nTap,25\n", ""),
    ],
)
def test_what_a_price_is_for_or_leaves_out_stays_with_it(load, content, note):
    load(content)
    assert exported("price", "currency", "price_note") == {"Tap": ("25.00", "GBP", note)}


def test_a_footnote_holds_for_tables_side_by_side(load):
    load("Item,Price,Item,Price\nTap,25,Pipe,9\nAll plus VAT,,,\n")
    assert exported("price_note") == dict.fromkeys(["Tap", "Pipe"], ("(All plus VAT)",))


def test_a_note_goes_when_its_own_file_drops_it_and_outlasts_a_price_from_another(load, write):
    load("Name,Price ex VAT\nTap,25\n")
    call_command("import_catalog", write("other.csv", "Name,Price\nTap,26\n"), stderr=(errors := StringIO()))
    assert "keep their earlier note, such as “ex VAT”" in errors.getvalue()
    assert exported("price_note") == {"Tap": ("ex VAT",)}
    import_files(write("other.csv", "Name,Price\nTap,31\n"))
    assert exported("price_note") == {"Tap": ("",)}


def test_a_reply_gives_the_note_and_a_draft_without_it_is_doubted(load, engine):
    load("Name,Price\nCheese Club,£12 per month\nCheese Knife,£9\n")
    ask = "How much is the Cheese Club?"
    assert "£12 per month" in Customer().say(ask).text
    assert "£21" not in Customer().say("How much are the Cheese Club and the Cheese Knife together?").text
    assert Customer().say(ask, draft := "The Cheese Club is £12 per month.", approves=True).text == draft
    assert "£12 per month" in Customer().say(ask, "The Cheese Club is £12.").text


_HEADINGS = st.sampled_from(["Cost", "Profit", "Qty", "Notes", "Size", "Price (p)", "Was", "Small", "", "Name", "%"])
_CELLS = st.sampled_from(["", "3", "£4", "x", "Total", "10%", "from 2", "2031-01-02", "Price", "TEAS", "0", "9p", "+"])


@given(st.lists(_HEADINGS, max_size=3), st.lists(st.lists(_CELLS, min_size=5, max_size=5), max_size=4))
def test_any_table_is_read_or_refused_and_a_first_item_keeps_its_price(headings, rows):
    header = ["Name", "Price", *headings]
    lines = [header, ["Lamp", "£17", *[""] * len(headings)], *(row[: len(header)] for row in rows)]
    text, reading = "\n".join(map(",".join, lines)), Reading()
    read_bytes(text.encode(), PurePath("a.csv"), "a.csv", Options(currency="GBP"), reading)
    assert reading.problems or next(iter(reading.entries[0].variants.values()))["price"] == Decimal(17)
