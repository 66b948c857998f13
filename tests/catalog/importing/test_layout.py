"""Price lists as people lay them out."""

import gzip
import io

import pytest
from openpyxl.styles import Font
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from catalog.importing.pdf_files import from_pdf
from catalog.importing.schema import ImportRefused
from tests.catalog.files import exported, saved, workbook
from tests.support import import_files

SECTIONS = {"Tea": ("2.00", "Drinks"), "Bun": ("3.00", "Cakes")}
SIZES = {"Tea/Small": ("2.00", ""), "Tea/Large": ("3.00", "")}
TWO = {"Tea": ("2.00", ""), "Bun": ("3.00", "")}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Item,Price,Qty\nTea,2,4\nBun,3,1\nGrand total,5,5\n", TWO),
        ("Item,Price,Qty\nTea,2,4\nBun,3,1\nTotal of both,5,\n,5,5\n", TWO),
        (
            "Item,Price\nTotal Recall,9\nCustom cake,\nBun,3\n",
            {"Total Recall": ("9.00", ""), "Custom cake": (None, ""), "Bun": ("3.00", "")},
        ),
        ("Item,Brand,Price\nTea,A,2\nBun,B,3\nTotal,C,5\n", TWO | {"Total": ("5.00", "")}),
        ("Item,Price\nTea,2\nBun,3\nGum Total,5\nJam,1\n", TWO | {"Gum Total": ("5.00", ""), "Jam": ("1.00", "")}),
        ("Item,Price\nTea,2\nGIFT CARD,\nBun,3\n", TWO | {"GIFT CARD": (None, "")}),
        ("Item,Price\nDrinks,\nTea,2\nSubtotal,2\nCakes,\nBun,3\n", SECTIONS),
        ("Drinks,\nItem,Price\nTea,2\n,\nCakes,\nItem,Price\nBun,3\n", SECTIONS),
        ("DRINKS,Price\nTea,2\nCAKES,Price\nBun,3\n", SECTIONS),
        (
            "Item,Category,Price\nPlain,Tea,2\nPlain,Bun,3\n",
            {"Tea/Plain": ("2.00", "Tea"), "Bun/Plain": ("3.00", "Bun")},
        ),
        ("Item,Price,Item,Price\nTea,2,Bun,3\n", TWO),
        ("Drink,Price,,Cake,Fee\nTea,2,,Bun,3\n", TWO),
        ("Drink,Price,\nTea,2,\n,,\nItem,Weight,Price\nBun,80 g,3\n", TWO),
        ("Drink,Small,Large,Huge\nTea,£2,£3,\n", SIZES),
        ("Price list,,\nDrink,Small,Large\nTea,2,3\n", SIZES),
        ("Name,Small price,Large price\nTea,2,3\n", SIZES),
        ("Name,Price,\n,Small,Large\nTea,2,3\n", SIZES),
        ("Name,Size,Price\nTea,Small,2\nTea,Large,3\n", SIZES),
        ("Name,Size,Price\nTea,Small,2\n,Large,3\n", SIZES),
        ("Description,Unit price\nTea,2\nBun,3\n", TWO),
    ],
)
@pytest.mark.parametrize("form", ["csv", "xlsx", "gz"])
def test_a_list_is_read_as_a_person_would(db, write, content, expected, form):
    book = workbook(List=[line.split(",") for line in content.splitlines()])
    data = {"csv": content, "xlsx": saved(book), "gz": gzip.compress(content.encode())}[form]
    import_files(write(f"list.{form}".replace("gz", "csv.gz"), data), currency="GBP")
    assert exported("price", "category") == expected


def test_merged_and_bold_cells(db, write):
    book = workbook(List=[["Item", "Small", "Large"], ["Drinks"], ["Tea", 2], ["Milk", 1, 1.5]])
    book["List"].merge_cells("B3:C3")
    book["List"]["A2"].font = Font(bold=True)
    path = write("list.xlsx", saved(book))
    with pytest.raises(ImportRefused, match=r"is this a grid.*HEADING=option_price"):
        import_files(path, currency="GBP")
    import_files(path, currency="GBP", columns=dict.fromkeys(["small", "large"], "option_price"))
    assert exported("price", "category") == {
        "Tea/Small": ("2.00", "Drinks"),
        "Tea/Large": ("2.00", "Drinks"),
        "Milk/Small": ("1.00", "Drinks"),
        "Milk/Large": ("1.50", "Drinks"),
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Name,Supplier,Price\nTea,Acme,2\nTea,Brill,3\n", "“Tea” is on several rows.*“Supplier”"),
        ("Name,Price\nTea,2\n,3\n", "row 3: the name is empty"),
        ("Name,Price,Weight\nTea,2,1\nLamp,cheap,heavy\nRug,5,2\n", "“cheap” is not a price"),
        (gzip.compress(b"Name,Price\nTea,2\n")[:-9], "cut off or damaged"),
        (gzip.compress(bytes(101 * 1024**2), 1), "unpacked, it is larger than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "gzip",
)
def test_what_cannot_be_read_for_certain_is_refused(db, write, content, cause):
    with pytest.raises(ImportRefused, match=cause):
        import_files(write("list.csv", content), currency="GBP")


@pytest.mark.parametrize(
    "style", [[], [("GRID", (0, 0), (-1, -1), 0.5, "black")], [("ALIGN", (1, 0), (-1, -1), "RIGHT")]]
)
def test_a_pdfs_table_keeps_its_empty_cells_and_its_header_across_pages(style):
    rows = [["Zone", "Letter post", "Parcel"], ["Isles", "", "£9"], ["Moon", "", ""], ["City", "£2", ""]]
    rows += [[f"Area {number}", "", f"£{number}"] for number in range(50)]
    text = Paragraph("Prices include packing, and are for one item.", getSampleStyleSheet()["Normal"])
    SimpleDocTemplate(file := io.BytesIO()).build([text, Table(rows, style=style), text])
    lines = from_pdf(file.getvalue()).splitlines()
    assert [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "|" in line and "---" not in line
    ] == rows
