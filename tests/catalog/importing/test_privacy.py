"""Customers hear only of what is known to be public, or what the owner has published."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog.entries import privacy
from catalog.entries.export import export_lines
from catalog.importing.headings import is_known_public
from catalog.models import AttributeChoice, EntryVersion
from conversations.console.diagnostics import checks
from tests.catalog.files import attributes, exported, saved, workbook
from tests.support import Customer, import_files, keys

pytestmark = pytest.mark.django_db
SHOPIFY = "Handle,Title,Variant Price,Status,Fit (product.metafields.custom.fit),Landed (product.metafields.x.landed)\n"
PAGE = "/admin/catalog/attribute/"


@pytest.fixture
def load(write):
    return lambda text, **options: import_files(write("list", text), currency="GBP", **options)


@pytest.mark.parametrize(
    "columns",
    [
        {"COGS": "4", "GP %": "60%", "Mark-up": "2.5", "Vendor": "Acme", "Staff comments": "slow", "Notes": "chipped"},
        {"Ours": "£4"},
        {"Paid": "4.10"},
        {"Lieferant": "Acme", "Einkaufspreis": "4"},
        {"": "ask Jo"},
        {"Comments (do not show customers)": "recalled", "Sold to": "Jo", "Cost/kg": "2"},
        {"Bought off": "Acme", "Their ref": "Z9", "BP": "4", "Aisle": "7", "Agent mobile": "07700 900111"},
        {"Least I would accept": "7", "Supplier size": "XL", "Colour cost": "2", "Price per case": "40"},
        {"Cost": "4", "Take": "5.5", "Share": "12%"},
    ],
)
def test_a_plain_table_keeps_ordinary_columns_and_holds_back_the_rest(load, columns):
    ordinary = {"colour": "Red", "tasting_notes": "Plum", "internal_storage": "64 GB", "weight": "0.25"}
    row = {"name": "Mug", "price": "10.00", **columns, **ordinary, "delivery_cost": "3"}
    load("\n".join(map(",".join, [row, row.values()])))
    assert attributes() == {"Mug": ordinary | {"delivery_cost": "3.00 GBP"}}


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (SHOPIFY + "a,Mug,9,active,Slim,4\n", {"fit": "Slim"}),
        (
            'sku,name,price,product_online,shelf,additional_attributes\na,Mug,9,1,B2,"color=Red,x_buy=4"\n',
            {"color": "Red"},
        ),
        (
            "ID,Type,SKU,Name,Regular price,Parent,Meta: shelf,Meta: _shelf,"
            + ",".join(f"Attribute {n} {part}" for n in (1, 2, 3) for part in ("name", "value(s)", "visible"))
            + "\n1,simple,a,Mug,9,,B2,field_1,Glaze,Matt,1,Kiln,Old,0,Supplier,Acme,1\n",
            {"glaze": "Matt"},
        ),
    ],
)
def test_a_shops_custom_fields_are_held_back(load, content, told):
    load(content)
    assert attributes() == {"a": told}


def test_what_is_published_once_stays_published(load):
    load("name,price,Kiln\nMug,9,Gas\n", publish={"kiln"})
    load("name,price,Kiln\nCup,9,Wood\n")
    assert attributes() == {"Mug": {"kiln": "Gas"}, "Cup": {"kiln": "Wood"}}


def test_a_dry_run_decides_nothing(load):
    load("name,price,Kiln\nMug,9,Gas\n", publish={"kiln"}, dry_run=True)
    assert not privacy.decisions()


def test_publishing_all_leaves_out_what_is_hidden_or_was_made_private(load):
    load("name,price,Bay\nMug,9,4\n", columns={"bay": "private"})
    book = workbook(Shop=[["Name", "Price", "Kiln", "Bay", "Firing"], ["Mug", 9, "Gas", 4, "Twice"]])
    book["Shop"].column_dimensions["E"].hidden = True
    load(saved(book), publish={"all"})
    assert attributes() == {"Mug": {"kiln": "Gas"}}


@given(st.lists(st.text("bcdfhjqxz", min_size=4, max_size=9), min_size=1, max_size=3).map(" ".join), st.booleans())
def test_a_heading_with_an_unknown_word_is_never_public(unknown, is_first):
    assert not is_known_public(f"{unknown} colour" if is_first else f"Size ({unknown})")


def test_hidden_rows_columns_and_sheets_wait_to_be_published(load):
    rows = [["SKU", "Name", "Price", "Sale price", "Finish"], ["a", "Mug", 9, 5, "Matt"], ["b", "Cup", 7]]
    book = workbook(
        Shop=rows, Later=[["Name", "Price"], ["Jug", 3]], **{"Supplier costs": [["Name", "Price"], ["Lye", 2]]}
    )
    book["Later"].sheet_state, book["Shop"].row_dimensions[3].hidden = "hidden", True
    book["Shop"].column_dimensions["A"].hidden = True
    book["Shop"].column_dimensions.group("D", "E", hidden=True)
    load(saved(book))
    assert exported("price", "attributes") == {"a": ("9.00", {})}
    load(saved(book), publish={"hidden_rows", "sheet_later", "finish"})
    assert attributes() == {"a": {"finish": "Matt"}, "b": {}, "Jug": {}}


def test_beside_a_price_list_another_sheet_with_amounts_is_held_back(load):
    sheets = {"Team": [["Name", "Rate"], ["Jo", 12]], "Sales": [["Buyer", "Price"], ["Al", 9]]}
    load(saved(workbook(Shop=[["Name", "Price"], ["Mug", 9]], **sheets)))
    assert list(attributes()) == ["Mug"]


def test_a_price_list_in_a_document_loses_its_costs_and_a_table_of_zones_does_not(write):
    table = "| {} | {} | Notes |\n| --- | --- | --- |\n| A | £9 | Fast |".format
    import_files(write("fees.md", f"{table('Zone', 'Cost')}\n\n| Job | Cost | Price |\n|--|--|--|\n| Hem | £4 | £8 |"))
    assert exported("text") == {"fees": (f"{table('Zone', 'Cost')}\n\n| Job | Price |\n|--|--|\n| Hem | £8 |",)}


@pytest.mark.parametrize(
    ("header", "kept"),
    [
        ("Name | Price | Bought off | BP", "Name | Price"),
        ("Artikel | Preis | EK | Spanne", "Artikel | Preis"),
        ("Wine | Price | Bought from | We pay", "Wine | Price"),
        ("Product | Cost | Agent | Qty", "Product | Qty"),
        ("Zone | Shipping cost | Carrier | Price per kg", None),
        ("Item | Fee | Conditions | Due", None),
        ("Service | Price | Tracking | Cut-off", None),
    ],
)
def test_only_a_list_of_goods_in_a_document_loses_its_unknown_columns(write, header, kept):
    import_files(write("list.md", f"| {header} |\n|--|--|--|--|\n| A | £9 | B | 4 |"))
    assert exported("text")["list"][0].startswith(f"| {kept or header} |\n")


@pytest.mark.parametrize("heading", ["Consignor", "Vendor", "Bought from"])
def test_a_supplier_is_not_taken_for_the_name(load, heading):
    load(f"{heading},Piece,Price\nJo Moss,Blue vase,30\nAl Fern,Oak stool,45\n")
    assert attributes() == {"Blue vase": {}, "Oak stool": {}}


def test_what_a_status_or_a_page_hides_is_not_told(load):
    load('name,price,status,description\nMug,9,New,<p>Tall.</p><p style="display:none">cost 3</p>\nCup,7,SOLD,\n')
    assert exported("active", "description") == {"Mug": (True, "Tall."), "Cup": (False, "")}
    assert attributes()["Mug"] == {"status": "New"}


@pytest.fixture
def stored_by_an_earlier_release(load):
    load(SHOPIFY + "a,Mug,9,active,Slim,4\n", publish={"fit", "landed"})
    AttributeChoice.objects.update(is_confirmed=False)


def doctor():
    return next(trial for trial in checks() if trial.part == "Catalogue").attempt()


def test_stored_attributes_stay_public_and_current_and_are_pointed_out(
    stored_by_an_earlier_release, load, admin_client
):
    load(SHOPIFY + "a,Mug,9,active,Slim,5\nb,Cup,9,active,Wide,6\n")
    assert attributes() == {"a": {"fit": "Slim", "landed": "5"}, "b": {"fit": "Wide", "landed": "6"}}
    assert "nobody chose to publish: landed." in doctor()
    assert "nobody chose to publish: landed." in admin_client.get("/admin/catalog/item/").text
    admin_client.post(PAGE, {"public": "landed"})
    assert "nobody chose" not in doctor()


def test_an_attribute_made_private_goes_and_no_import_brings_it_back(
    stored_by_an_earlier_release, load, admin_client, signed_in
):
    export = "\n".join(map(json.dumps, export_lines("")))
    assert signed_in("view_attribute").post(PAGE, {"private": "landed"}).status_code == 403
    assert "off 1 item," in admin_client.get(PAGE, {"private": "landed"}).text and "landed" in attributes()["a"]
    admin_client.post(PAGE, {"private": "landed"})
    load(SHOPIFY + "a,Mug,9,active,Slim,4\n")
    load(export)
    load(SHOPIFY + "a,Mug,9,active,Slim,4\n", publish={"landed"}, is_unattended=True)
    assert attributes() == {"a": {"fit": "Slim"}}
    assert "landed" in EntryVersion.objects.get(number=1).snapshot["attributes"]


@pytest.mark.cluster
def test_an_unlisted_item_is_answered_for_but_never_advertised(load, engine):
    load(SHOPIFY + "a,Stone Mug,20,active,,\nb,Friends Mug,5,unlisted,,\nc,Mug,4,unlisted,,\n")
    engine.index.catch_up()
    for message in ("What do you have under £10?", "Do you have a mug?", "What is your cheapest item?", "for friends"):
        reply = Customer().say(message)
        assert not {"b", "c"} & {card["key"] for card in reply.sources + reply.suggestions}, message
        (customer := Customer()).say(message, "Let me look.")
        assert "Friends Mug" not in str(customer.requests[0])
    assert keys(reply := Customer().say("How much is the Friends Mug?")) == ["b"] and "£5" in reply.text
