"""Each format, from small files written to its documentation."""

import io
import json
import zipfile
from datetime import datetime

import docx
import pytest
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate

from catalog.entries.export import export_lines
from catalog.importing.schema import ImportRefused
from catalog.models import Entry
from catalog.text.sections import split_sections
from tests.catalog.files import exported, saved, workbook
from tests.support import GARDEN, configure, import_files

pytestmark = pytest.mark.django_db


def test_shopifys_current_headings_status_and_metafields(write):
    text = (
        "Title,URL handle,Description,Status,SKU,Option1 name,Option1 value,Price,Cost per item,"
        "Fabric (product.metafields.shopify.fabric)\n"
        "Cap,cap,<p><s>Was wool.</s> Cotton.</p>,active,C-1,Size,S,9.50,2,Twill\n,cap,,,C-2,,M,10.50,2,\n"
        "Old Hat,hat,,archived,H-1,Title,Default Title,5,1,gid://shopify/Metaobject/1\n"
    )
    import_files(write("export.txt", text), currency="USD")
    fabric = {"fabric": {"type": "text", "value": "Twill"}}
    assert exported("price", "active", "description", "attributes") == {
        "cap/S": ("9.50", True, "Cotton.", fabric),
        "cap/M": ("10.50", True, "Cotton.", fabric),
        "hat": ("5.00", False, "", {}),
    }


def test_woocommerce_variations_and_dated_sales(write):
    text = (
        "ID,Type,SKU,Name,Published,Date sale price starts,Date sale price ends,In stock?,Sale price,Regular price,"
        "Categories,Parent,Attribute 1 name,Attribute 1 value(s)\n"
        "11,variation,,Mug - Red,1,2031-03-01 0:00:00,2031-03-10,1,8,10,,id:10,Colour,Red\n"
        '10,variable,MUG,Mug,1,,,1,,,Home > Kitchen,,Colour,"Red, Blue"\n'
        "12,variation,MUG-B,Mug - Blue,1,2031-03-11,,0,7,10,,MUG,Colour,Blue\n"
        '13,"simple, virtual",GC,Gift,-1,,,1,,25,,,,\n'
    )
    import_files(write("woo.csv", text), currency="EUR")
    assert exported("name", "price", "in_stock", "active", "category") == {
        "GC": ("Gift", "25.00", True, False, ""),
        "id:11": ("Mug", "8.00", True, True, "Kitchen"),
        "MUG-B": ("Mug", "10.00", False, True, "Kitchen"),
    }
    assert exported("price", now="2031-03-11 00:00:00") == {"GC": ("25.00",), "id:11": ("10.00",), "MUG-B": ("7.00",)}


def test_a_magento_product_that_is_listed_twice_keeps_its_variants(write):
    header = "sku,store_view_code,product_type,name,product_online,visibility,price,configurable_variations\n"
    product = 'T,,configurable,Tee,1,Catalog,,"sku=T-S,size=S"\n'
    import_files(write("a.csv", f"{header}T-S,,simple,Tee-S,1,1,20,\n{product}{product}"), currency="USD")
    assert exported("price", "options") == {"T-S": ("20.00", {"Size": "S"})}


def test_magento_configurables_store_views_and_bundles(write):
    text = (
        "sku,store_view_code,product_type,categories,name,product_online,visibility,price,special_price,"
        "special_price_to_date,additional_attributes,is_in_stock,configurable_variations\n"
        "T-S,,simple,,Tee-S,1,Not Visible Individually,20,15,3/31/31,size=S,1,\n"
        "T-M,,simple,,Tee-M,2,Not Visible Individually,22,,,size=M,0,\n"
        'T,,configurable,Default Category/Men/Tops,Tee,1,"Catalog, Search",,,,"material=Cotton|Silk,fit=Slim, long",1,'
        '"sku=T-S,size=S|sku=T-M,size=M"\n'
        "T,de,configurable,,Hemd,,,99,,,,,\n"
        'KIT,,bundle,,Kit,1,"Catalog, Search",0,80,,,1,\n'
    )
    import_files(write("catalog_product.csv", text), currency="USD", publish={"fit"})
    assert exported("name", "price", "active", "options", "category") == {
        "KIT": ("Kit", None, True, {}, ""),
        "T-S": ("Tee", "15.00", True, {"Size": "S"}, "Tops"),
        "T-M": ("Tee", "22.00", False, {"Size": "M"}, "Tops"),
    }
    assert [typed["value"] for typed in exported("attributes")["T-S"][0].values()] == ["Cotton, Silk", "Slim, long"]


GOOGLE_ROWS = [
    {"id": "B1", "title": "Trail Boot - Red", "price": "90.00 GBP", "color": "Red", "availability": "out_of_stock"},
    {"id": "B2", "title": "Trail Boot - Tan", "price": "95.00 GBP", "color": "Tan", "availability": "in stock"},
]
GOOGLE_SALE = {"item_group_id": "B", "sale_price": "80.00 GBP"}
GOOGLE_SALE["sale_price_effective_date"] = "2031-03-01T00:00Z/2031-03-10T08:00+0100"


def google_xml(root, entry):
    shipping = "<g:shipping><g:price>4.00 GBP</g:price></g:shipping>"
    items = ("".join(f"<g:{n}>{v}</g:{n}>" for n, v in (row | GOOGLE_SALE).items()) for row in GOOGLE_ROWS)
    body = "".join(f"<{entry}>{item}{shipping}</{entry}>" for item in items)
    return f'<?xml version="1.0"?><{root} xmlns:g="http://base.google.com/ns/1.0"><title>Shop</title>{body}</{root}>'


GOOGLE_TEXT = "\n".join(
    map("\t".join, [GOOGLE_ROWS[0] | GOOGLE_SALE, *((r | GOOGLE_SALE).values() for r in GOOGLE_ROWS)])
)


@pytest.mark.parametrize("content", [google_xml("rss", "item"), google_xml("feed", "entry"), GOOGLE_TEXT])
def test_a_google_feed_is_known_by_its_content(write, content):
    configure(time_zone="Asia/Kolkata")
    import_files(write("feed", content))
    assert exported("name", "price", "regular_price", "sale_ends", "options", "in_stock") == {
        "B1": ("Trail Boot", "80.00", "90.00", "2031-03-10 12:30:00", {"Color": "Red"}, False),
        "B2": ("Trail Boot", "80.00", "95.00", "2031-03-10 12:30:00", {"Color": "Tan"}, True),
    }


@pytest.mark.parametrize(
    "content",
    [
        'Course code,Course name,Fee (INR)\nA-1,Yoga,"1,20,000"\n',
        "Item Code;Title;MRP;Selling Price;Cost Price\nA-1;Yoga;₹1,50,000;₹1,20,000;₹7\n",
        '{"products": [{"sku": "A-1", "productName": "Yoga", "price": {"amount": 120000.000, "currency": "INR"}}]}',
        '{"id": "A-1", "title": "Yoga", "price": "Rs. 1,20,000"}\n{"id": "A-1", "title": "Yoga", "price": "₹120000"}\n',
    ],
)
def test_ordinary_names_for_columns(write, content):
    import_files(write("list", content))
    assert exported("name", "price", "currency", "attributes") == {"A-1": ("Yoga", "120000.00", "INR", {})}


@pytest.mark.parametrize(
    "content",
    [
        "All prices in CAD,\nName,Price\nMug,$12\n",
        "Name,Price,Curr.\nMug,$12,CAD\n",
        '{"currency": "CAD", "products": [{"name": "Mug", "price": "$12"}]}',
        "Name,Price\nMug,Free\nCup,12 CAD\n",
    ],
)
def test_a_currency_stated_elsewhere_in_the_file_holds(write, content):
    import_files(write("list", content))
    assert exported("currency")["Mug"] == ("CAD",)


@pytest.mark.parametrize(
    "content",
    [
        '{"currency": "CAD", "products": [{"name": "Mug", "price": 12, "ccy": "GBP"}]}',
        "PRICES IN ALL BRANCHES,\nName,Price\nMug,12\n",
    ],
)
def test_neither_a_wrapper_nor_a_word_in_a_title_overrides_the_currency(write, content):
    import_files(write("list", content), currency="GBP")
    assert exported("currency") == {"Mug": ("GBP",)}


def test_a_cell_format_says_which_dollar(write):
    book = workbook(Shop=[["Name", "Price"], ["Mug", 12], ["Hat", 20], ["Cap", 9]])
    for row, locale in enumerate(["1009", "en-AU", "409"], 2):
        book["Shop"].cell(row, 2).number_format = f"[$$-{locale}]#,##0.00"
    import_files(write("a.xlsx", saved(book)), currency="NZD")
    assert exported("currency") == {"Mug": ("CAD",), "Hat": ("AUD",), "Cap": ("NZD",)}


def test_a_workbook_with_titles_merged_cells_formats_and_several_sheets(write):
    book = workbook(
        Items=[
            ["Spring price list"],
            [],
            ["SKU", "Name", "Category", "Price", "Starts on"],
            [42, "Oil", "Pantry", 1.299, datetime(2031, 4, 3)],
            [43, "Salt", None, 0.1 + 0.2, None],
        ],
        Questions=[["Question", "Answer"], ["Open?", "Daily."]],
        Notes=[["Ask the printer about the colours"]],
        Costs=[["Name", "Price"], ["Secret", 1]],
    )
    book["Costs"].sheet_state = "hidden"
    sheet = book["Items"]
    for merged in ("A1:E1", "C4:C5"):
        sheet.merge_cells(merged)
    for row in (4, 5):
        sheet.cell(row, 1).number_format, sheet.cell(row, 4).number_format = "0000", "#,##0.0## [$€-407]"
    import_files(write("list.xlsx", saved(book)))
    lines = {line["key"]: line for line in export_lines("")}
    assert list(lines) == ["Open?", "0042", "0043"]
    assert [(lines[key]["price"], lines[key]["currency"], lines[key]["category"]) for key in ("0042", "0043")] == [
        ("1.299", "EUR", "Pantry"),
        ("0.30", "EUR", "Pantry"),
    ]
    assert lines["0042"]["attributes"]["starts_on"]["value"] == "2031-04-03"


PARTS = [("Time limit", "Send goods back within 28 days."), ("Exceptions", "Seeds cannot be returned.")]


def as_docx():
    document = docx.Document()
    document.add_heading("Returns", 0)
    document.add_heading(PARTS[0][0], 2)
    document.add_paragraph(PARTS[0][1])
    document.add_paragraph().add_run(PARTS[1][0]).bold = True
    document.add_paragraph(PARTS[1][1])
    return saved(document)


def as_pdf():
    def number_the_page(canvas, document):
        canvas.drawString(300, 20, f"Page {document.page}")

    styles, file = getSampleStyleSheet(), io.BytesIO()
    story = [Paragraph("Returns", styles["Title"])]
    for heading, text in PARTS:
        story += [Paragraph(heading, styles["Heading2"]), Paragraph(text, styles["Normal"]), PageBreak()]
    SimpleDocTemplate(file).build(story, onFirstPage=number_the_page, onLaterPages=number_the_page)
    return file.getvalue()


def test_raised_digits_in_a_pdf_do_not_join_the_price(write):
    text = "Postage is £4<super>95</super> for a parcel. Assembly is £30<super>2</super> in town."
    SimpleDocTemplate(file := io.BytesIO()).build([Paragraph(text, getSampleStyleSheet()["Normal"])])
    import_files(write("fees.pdf", file.getvalue()))
    assert "Postage is £4.95 for a parcel. Assembly is £30⁽²⁾ in town." in Entry.objects.get().body


def as_html():
    body = "".join(f"<h2>{heading}</h2><p>{text}</p>" for heading, text in PARTS)
    frame = "<nav>Sale!</nav><script>track()</script><footer>© Shop</footer>"
    return f"<!doctype html><html><head><title>Shop</title></head><body><h1>Returns</h1>{body}{frame}</body></html>"


def as_text():
    return "RETURNS\n\n" + "\n\n".join(f"{heading}\n{text}" for heading, text in PARTS)


@pytest.mark.parametrize("make", [as_docx, as_pdf, as_html, as_text])
def test_a_document_is_split_by_its_headings(write, make):
    import_files(write("returns", make()))
    policy = Entry.objects.get(kind="policy", key="returns")
    assert policy.title.lower() == "returns"
    assert [(part.heading.rpartition("› ")[2], part.text) for part in split_sections(policy.body)] == PARTS


def test_a_page_of_questions_becomes_faqs(write):
    page = "<main><h1>FAQ</h1><details><summary>Open on Sundays?</summary><p>No.</p></details></main>"
    import_files(write("help.html", page), write("more.md", "---\nkind: faq\n---\n## Parking?\n\nFree."))
    assert exported("kind", "text") == {"help: Open on Sundays?": ("faq", "No."), "more: Parking?": ("faq", "Free.")}


def test_an_export_imports_back_unchanged_and_into_an_empty_desk(write):
    sale = "sku,name,price,sale_price,sale_ends,active\nA-1,Lamp,€9,€7,2031-03-20,no\n"
    import_files(
        GARDEN, write("sale.csv", sale), write("xmas.md", "---\nends: 2031-01-06\n---\nLonger."), currency="GBP"
    )
    import_files(write("faq.csv", "question,answer,Other questions\nOpen?,Yes.,Hours? | When?\n"))
    lines = list(export_lines("2031-03-10 12:00:00"))
    assert "Hours?\nWhen?" in [line.get("phrasings") for line in lines]
    path = write("export.jsonl", "\n".join(map(json.dumps, lines)))
    assert +import_files(path) == {"unchanged": Entry.objects.count()}
    Entry.objects.all().delete()
    import_files(path)
    assert list(export_lines("2031-03-10 12:00:00")) == lines


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(f"xl/{name}.xml", content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: '<?xml version="1.0"?><!DOCTYPE rss [<!ENTITY a "aaaa">]><rss>&a;</rss>', "XML entities"),
        (lambda: zipped(workbook='<!DOCTYPE x [<!ENTITY a "aaaa">]><x/>'), "XML entities"),
        (lambda: zipped(workbook=" " * 30_000_000), "would unpack to 28 MB"),
        (lambda: "<html>" + "<div>" * 50_000, "nested too deeply"),
        (lambda: "name,price\nLamp," + ":" * 100_000, "not a price"),
        (lambda: zipped(workbook="<x"), "not a readable XLSX"),
        (lambda: saved(workbook(A=[["name", "price"], ["Lamp", "=2*3"]])), "formula in A!B2 has no result"),
        (lambda: "name,price\n" + "a,1\n" * 500_002, "more than 500,000 rows"),
        (lambda: google_xml("rss", "item")[:-30], "not well-formed"),
        (lambda: '[{"name": "Lamp", "price": 5}', "not valid JSON"),
        (lambda: '[{"name": "Lamp", "price": -5}]', "not a price"),
        (lambda: '{"a": ' * 100_000, "nested too deeply"),
        (lambda: as_pdf()[:400], "damaged"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(99), "old Office format"),
        (lambda: "", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_hostile_or_broken_file_is_refused_with_the_reason(write, make, cause):
    with pytest.raises(ImportRefused, match=cause):
        import_files(write("file", make()), currency="USD")


def test_a_file_past_the_size_limit_is_refused_unread(write):
    with (path := write("huge.csv", "")).open("wb") as file:
        file.truncate(101 * 1024**2)
    with pytest.raises(ImportRefused, match="limit of 100 MB"):
        import_files(path)
