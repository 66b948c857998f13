"""Sales and policies start and end at the moment of the turn, on the desk's clock."""

from datetime import UTC, datetime

import pytest

from conversations.chat.source_cards import note_changes
from tests.support import Customer, configure, import_files, keys

SALE = (
    "sku,name,price,sale price,sale starts,sale ends\nA,Brass Lamp,€90,€60,2031-03-01,2031-03-10\nB,Oak Stool,€70,,,\n"
)


@pytest.fixture
def at(engine, monkeypatch):
    configure(time_zone="Asia/Tokyo")

    def at(utc):
        monkeypatch.setattr("django.utils.timezone.now", lambda: datetime.fromisoformat(utc).replace(tzinfo=UTC))
        return Customer()

    return at


def test_a_sale_runs_from_the_first_second_to_the_last_in_the_desks_zone(at, write):
    import_files(write("a.csv", SALE))
    moments = ["2031-02-28 14:59:59", "2031-02-28 15:00:00", "2031-03-10 14:59:58", "2031-03-10 15:00:00"]
    assert [at(moment).say("price of the Brass Lamp").sources[0]["price"] for moment in moments] == [
        "€90",
        "€60, reduced from €90",
        "€60, reduced from €90",
        "€90",
    ]
    assert [keys(at(moment).say("what is your cheapest item?")) for moment in moments] == [["B"], ["A"], ["A"], ["B"]]
    assert "10 March 2031" in at(moments[1]).say("when does the Brass Lamp sale end?").text


def test_a_sale_that_ends_while_the_model_writes_is_not_quoted(at, write):
    import_files(write("a.csv", SALE))
    customer = at("2031-03-10 14:59:50")
    card = customer.say("price of the Brass Lamp").sources[0]
    reply = customer.say("how much is it?", "It is €60.", "It is €90.", meanwhile=lambda: at("2031-03-10 15:00:05"))
    assert reply.text == "It is €90."
    note_changes([card])
    assert "price is now €90" in card["change"]


def test_only_the_policy_in_force_is_quoted(at, write):
    old = write("old.md", "---\nends: 2031-03-31\n---\n# Returns\n\nReturn goods within 60 days.")
    import_files(old, write("new.md", "---\nstarts: 1 April 2031\n---\n# Returns\n\nReturn goods within 14 days."))
    replies = [at(moment).say("what is your returns policy?") for moment in ("2031-03-31 14:00", "2031-03-31 15:00")]
    assert [keys(reply) for reply in replies] == [["old"], ["new"]]
