"""Shops' own order exports, as they are."""

from io import StringIO

import pytest
from django.core.management import call_command

from conversations.models import Order
from tests.support import Customer

SHOPIFY = (
    "Name,Email,Financial Status,Fulfillment Status,Currency,Shipping,Total,Discount Amount,Created at,"
    "Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Cancelled at,Refunded Amount\n"
)
DAY = "2031-03-01 23:30:00 -0500"


@pytest.fixture
def load(db, write):
    def load(text, *flags):
        call_command(
            "import_orders", write("orders.csv", text), *flags, stdout=StringIO(), stderr=(errors := StringIO())
        )
        load.warnings = errors.getvalue()
        return {order.number: order for order in Order.objects.all()}

    return load


def lines(order):
    return [(line["sku"], line["quantity"], line["total"] and float(line["total"])) for line in order.lines]


def test_shopifys_lines_have_totals_only_where_they_add_up(load):
    orders = load(
        f"{SHOPIFY}#1,a@example.com,paid,fulfilled,GBP,4.00,54.00,0.00,{DAY},1,Mug,20.00,M,,0.00\n"
        f"#1,a@example.com,,,,,,,{DAY},2,Cap - Red,15.00,,,\n"
        f"#2,,partially_refunded,unfulfilled,GBP,4.00,40.00,4.00,{DAY},1,Mug,20.00,M,,5.00\n"
        f"#2,,,,,,,,{DAY},1,Mug,20.00,M,,\n"
    )
    first, second = orders["#1"], orders["#2"]
    assert (first.total, str(first.placed_on), lines(first)) == (54, "2031-03-02", [("M", 1, 20), ("Cap - Red", 2, 30)])
    assert (second.total, second.refunded, second.email, lines(second)) == (40, 5, "", [("M", 2, None)])
    assert "no e-mail address, such as #2" in load.warnings


@pytest.mark.parametrize(
    ("money", "goods", "cancelled", "status"),
    [
        ("paid", "unfulfilled", "", "paid"),
        ("paid", "fulfilled", "", "fulfilled"),
        ("paid", "partial", "", "partly fulfilled"),
        ("paid", "unfulfilled", DAY, "cancelled"),
        ("authorized", "unfulfilled", "", "pending"),
        ("pending", "fulfilled", "", "fulfilled but not paid"),
        ("refunded", "fulfilled", "", "refunded"),
    ],
)
def test_shopifys_three_columns_give_one_status(load, money, goods, cancelled, status):
    row = f"#1,a@example.com,{money},{goods},GBP,0,20,0,{DAY},1,Mug,20,M,{cancelled},0\n"
    assert load(SHOPIFY + row)["#1"].status == status


ADVANCED = "Order Number,Order Status,Order Date,Email (Billing),Order Total Amount,"
ADVANCED += "SKU,Item Name,Quantity (- Refund),Item Cost\n"
FACTS = "7,Completed,2031-03-01 09:30,a@example.com,50"


@pytest.mark.parametrize(
    "content",
    [
        f"{ADVANCED}{FACTS},M,Mug,1,20\n{FACTS},,Cap,2,15\n",
        f"{ADVANCED}{FACTS},M,Mug,1,20\n,,,,,,Cap,2,15\n",
        "order_id,order_number,order_date,status,order_total,customer_email,line_item_1,line_item_2,line_item_3\n"
        "93,7,2031-03-01 09:30:00,wc-completed,50.00,a@example.com,name:Mug|product_id:4|sku:M|quantity:1|total:20.00,"
        "name:Cap|product_id:5|sku:|quantity:2|total:30.00|meta:size:L,\n",
    ],
)
def test_woocommerces_export_plugins(load, content):
    order = load(content, "--currency=GBP")["7"]
    assert (order.status, order.total, lines(order)) == ("completed", 50, [("M", 1, 20), ("Cap", 2, 30)])


@pytest.mark.parametrize(
    "content",
    [
        f"{ADVANCED}{FACTS},M,Mug,0,20\n{FACTS},,Cap,2,15\n",
        "order_number,order_date,status,order_total,line_item_1\n7,2031-03-01,completed,50,sku:M|quantity:2|refunded:25\n",
    ],
)
def test_an_order_with_a_refund_of_unknown_size_is_not_refundable(load, content):
    assert load(content, "--currency=GBP")["7"].status == "partly refunded"


def test_an_order_with_no_address_stops_nothing_and_cannot_be_claimed(load, garden):
    header = "order,email,placed_on,status,sku,quantity,total,currency\n"
    load(f"{header}1001,,2031-01-02,paid,A,1,5,GBP\n1002,a@example.com,2031-01-02,paid,,1,5,GBP\n")
    assert load(f"{header}1002,,2031-01-02,shipped,,1,5,GBP\n")["1002"].email == "a@example.com"
    customer = Customer(id="", email="")
    assert "paid" not in customer.say("Where is my order 1001?").text and not customer.conversation.outgoing.exists()
