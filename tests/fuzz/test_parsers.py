"""Every input gets a result or a clear refusal."""

import json
from contextlib import suppress
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from catalog.figures.languages import find_figures_in_any_language
from catalog.importing.schema import BadValue, ImportRefused
from catalog.models import ApiToken
from conversations.assistant.model.requests import ToolCall
from conversations.attachments.cleaning import clean
from conversations.chat.markdown import render_markdown
from conversations.console import question_files
from conversations.exceptions import Refused
from conversations.llm.answers import MAX_DRAFT_LENGTH
from conversations.validators import MAX_MESSAGE_LENGTH, storable
from tests.catalog.files import saved, workbook
from tests.catalog.importing import test_formats as formats
from tests.catalog.importing.test_shop_exports import ANY_SIZE
from tests.catalog.sources.connectors.test_website import json_ld, mug
from tests.catalog.sources.connectors.test_website import read as read_page
from tests.fake_shops.fixtures import post_webhook
from tests.fake_shops.server import signature
from tests.fuzz.fuzzer import fuzz
from tests.photos import photo
from tests.support import GARDEN, Customer, import_files, orders_csv

FIGURES = [
    "From £1,249.50 or 20 € to 15% off, 3 to 5 working days, by 4:30 pm on 2 March 2031. Call +44 20 7946 0000.",
    "Zwei Wochen, 1.299,00 € für 12,5 kg, le 3 mars à 17 h. See https://shop.example/a or a@shop.example, code AB-12.",
]
MESSAGES = [
    "How much are 3 of the Teak Bench and TL-020, and do you have mowers under £300 before 5 May? Thanks",
    "I'm Fern. I want a refund for the loppers in order 1001, card 4000 0566 5566 5556, password: x9y8z7",
    "is the second one cheaper than the jacket in size M? can I return it after 40 days",
]
DRAFTS = [
    "1. **Teak Bench** costs £320 [E1], so 2 cost £640.\n2. It weighs 28 kg. Return it within 28 days [E2].",
    "| Item | Price |\n| --- | --- |\n| [Bench](https://shop.example/fn-300) | 320 £, 10% less, by 3 May |",
]
CALLS = {
    "search_catalog": {"query": "mower", "min_price": 5, "max_price": "300", "sort": "cheapest", "option": "red, M"},
    "hand_over": {"customers_words": "Teak Bench", "note": "Call 020 7946 0000", "reply": "Sorry, it is £320."},
    "read_orders": {"order_number": "1001", "email": "fern@example.com", "show_card": True},
    "swap_items": {"order_number": "1001", "lines": [{"sku": "SD-001", "quantity": 1, "new_sku": "L / Navy"}]},
    "change_address": {"order_number": "1001", "address": {"line1": "Teak Bench", "city": "Ely", "country": "GB"}},
    "note": {"customers_words": "Teak Bench", "in_english": "Teak Bench", "category": "interest", "forget": False},
}
ENTRY = {"kind": "item", "key": "A-1", "name": "Lamp", "price": "9.50", "currency": "GBP", "sale_ends": "2031-03-20"}
ORDER = {"order": "7", "email": "a@example.com", "placed_on": "2027-01-02", "status": "paid", "currency": "GBP"}
MAGENTO = (
    "sku,attribute_set_code,product_type,categories,name,price,special_price,special_to_date,additional_attributes\n"
    'B-1,Default,simple,Default Category/Bags,Tote,20,15,3/20/31,"colour=Red,size=L"\n'
)
FILES = {
    "items.csv": lambda: (GARDEN / "items.csv").read_bytes()[:700],
    "faqs.csv": (GARDEN / "faqs.csv").read_bytes,
    "shopify.csv": (GARDEN / "clothing.csv").read_bytes,
    "woocommerce.csv": lambda: ANY_SIZE,
    "magento.csv": lambda: MAGENTO,
    "google.xml": lambda: formats.google_xml("rss", "item"),
    "items.json": lambda: json.dumps([{"sku": "A", "name": "Lamp", "price": 5, "size": {"width": "4 cm"}}]),
    "export.jsonl": lambda: json.dumps(ENTRY),
    "items.xlsx": lambda: saved(workbook(A=[["name", "price"], ["Lamp", 5.5]])),
    "returns.md": lambda: (
        "---\nends: 2031-01-06\n---\n# Returns\n\n- In **28 days**.\n\n| A | B |\n| - | - |\n| 1 | £2 |"
    ),
    "returns.txt": formats.as_text,
    "returns.html": formats.as_html,
    "returns.docx": formats.as_docx,
    "returns.pdf": formats.as_pdf,
}


def text_of(data):
    return data.decode(errors="replace")


def undone(read):
    """Each input meets the same database."""

    def read_and_undo(data):
        with transaction.atomic():
            read(data)
            transaction.set_rollback(True)

    return read_and_undo


@pytest.mark.parametrize(("read", "samples"), [(find_figures_in_any_language, FIGURES), (render_markdown, DRAFTS)])
def test_figures_and_markdown(read, samples):
    fuzz(lambda data: read(text_of(data)), samples)


def test_messages(orders):
    def say(data):
        (customer := Customer(id="c1", email="fern@example.com")).say("What lawn mowers do you have?")
        with suppress(Refused):
            assert customer.say(text_of(data)[:MAX_MESSAGE_LENGTH]).text

    fuzz(undone(say), MESSAGES, MAX_MESSAGE_LENGTH - 200)


def test_drafts(garden):
    def answer(data):
        assert Customer().say("How much is the Teak Bench?", storable(text_of(data))[:MAX_DRAFT_LENGTH] or "?").text

    fuzz(undone(answer), DRAFTS, MAX_DRAFT_LENGTH - 200)


@pytest.mark.parametrize("tool", CALLS)
def test_tool_calls(orders, tool):
    def call(data):
        fern = Customer(id="c1", email="fern@example.com")
        assert fern.say("How much is the Teak Bench?", ToolCall("1", tool, text_of(data)), "It is £320.").text

    fuzz(undone(call), [json.dumps(CALLS[tool])])


@pytest.mark.parametrize("name", FILES)
def test_catalogue_files(db, write, name):
    def read(data):
        with suppress(ImportRefused):
            import_files(write(name, data), currency="GBP")

    fuzz(undone(read), [FILES[name]()])


def test_order_files(db, write):
    def read(data):
        with suppress(CommandError):
            call_command("import_orders", write("orders.csv", data), stdout=StringIO(), stderr=StringIO())

    fuzz(undone(read), [orders_csv()])


def test_question_files():
    def read(data):
        with suppress(Refused):
            question_files.from_file("questions.csv", data)

    fuzz(read, ['id,question\n1,"How much, in all?"\n2,Is it red?\n'])


def test_product_pages(db):
    def read(data):
        with suppress(BadValue):
            read_page(text_of(data))

    fuzz(read, [json_ld(mug([{"price": "12.50", "priceCurrency": "GBP", "priceValidUntil": "2031-03-20"}]))])


def test_photos():
    def read(data):
        with suppress(Refused):
            clean(data)

    fuzz(read, [photo(kind) for kind in ("JPEG", "PNG", "WEBP", "HEIF")])


@pytest.mark.parametrize(
    ("path", "body"),
    [("catalog/entries", ENTRY), ("orders", ORDER | {"lines": [{"sku": "A-1", "quantity": 1, "total": "9"}]})],
)
def test_pushed_entries_and_orders(really_committed, engine, client, path, body):
    headers = {"Authorization": f"Bearer {ApiToken(name='till').issue()}"}

    def push(data):
        answer = client.post(f"/api/v1/{path}", data, "application/json", headers=headers)
        assert answer.status_code in (200, 201) or (answer.status_code == 400 and answer.json()["error"])

    fuzz(push, [json.dumps(body)])


def test_signed_webhooks(api_shop):
    body, headers = api_shop.webhook(1)
    secret = api_shop.keys.secret if api_shop.platform == "shopify" else api_shop.webhooks[0]["secret"]
    name = next(name for name, value in headers.items() if value == signature(secret, body))

    def post(data):
        assert post_webhook(data, headers | {name: signature(secret, data)}).status_code == 200

    fuzz(post, [body])
