import csv
import io
from datetime import date

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext

from conversations import handoff, ratings, transcript, workspace
from conversations.insights.reports import report_on
from desk.models import DeskSettings
from tests.support import Customer, configure, set_price

PRICE = "How much is the Teak Bench?"


def listed(user, query):
    page = BeautifulSoup(user.client.get(f"/staff/?{query}").text, "html.parser")
    return [row["href"].partition("?")[0] for row in page.select(".rows a")]


def test_queues_search_and_filters(garden, hire):
    agent, (priced, missed, waiting, mine) = hire("Agent"), (Customer() for _ in range(4))
    priced.say(PRICE, draft="It is £1.")
    handoff.close(priced.conversation)
    ratings.rate(priced.conversation, 5, "")
    missed.say("do you sell pianos?")
    workspace.add_tag(missed.conversation, " Music ")
    waiting.say("get me a person")
    transcript.reply_as_staff(mine.conversation, agent, "We are delivering tomorrow.")
    expected = {
        "state=waiting": [waiting],
        "state=mine": [mine],
        "state=assistant": [missed],
        "state=closed": [priced],
        "q=piano": [missed],
        "q=delivered+tomorrow": [mine],
        'q="piano+OR+*+NEAR(': [],
        "q=%00": [],
        "rating=good": [priced],
        "rating=poor": [],
        "rejected=on": [priced],
        "unanswered=on": [missed],
        "tag=music": [missed],
        "until=2020-01-01": [],
        "since=2020-01-01": [mine, waiting, missed, priced],
        "since=soon": [],
    }
    assert {query: listed(agent, query) for query in expected} == {
        query: [each.page for each in found] for query, found in expected.items()
    }


def test_the_number_of_queries_does_not_grow(customer, hire):
    agent, counts = hire("Supervisor"), []
    for _ in range(2):
        for other in (customer, *(Customer() for _ in range(3))):
            other.say(PRICE)
            workspace.add_tag(other.conversation, "tagged")
            workspace.add_note(other.conversation, agent, "noted")
            transcript.reply_as_staff(other.conversation, agent, "Hello")
            transcript.hand_back(other.conversation)
        with CaptureQueriesContext(connection) as queries:
            agent.client.get(customer.page)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_trace_says_what_had_fallen_out_and_what_has_changed(customer, hire):
    configure(max_memory_messages=2)
    for text in ("hello", PRICE, "how heavy is it?"):
        customer.say(text)
    set_price("FN-300", 350)
    page = BeautifulSoup(hire("Agent").client.get(customer.page).text, "html.parser")
    trace = " ".join(page.select(".trace")[-1].text.split())
    assert all(part in trace for part in ("#3 to #4", "#1 to #2 had fallen out", "Teak Bench, from #4", "now v2"))
    assert hire("Agent").client.get(page.select(".evidence a")[-1]["href"]).status_code == 200


@pytest.mark.parametrize(
    ("role", "allowed"),
    [
        ("Agent", "inbox pulse list tools"),
        ("Supervisor", "inbox pulse list tools reports export"),
        ("Catalogue editor", "import"),
        ("Administrator", "inbox pulse list tools reports export import settings"),
    ],
)
def test_each_role_opens_its_own_pages(customer, hire, client, role, allowed):
    customer.say("hello")
    paths = {"inbox": customer.page, "tools": "/staff/catalogue?q=bench", "reports": "/staff/reports/"}
    paths |= {name: f"/staff/{name}" for name in ("pulse", "list", "export")}
    paths |= {"import": "/admin/catalog/importrun/add/", "settings": "/admin/desk/desksettings/1/change/"}
    member = hire(role)
    assert {name for name, path in paths.items() if member.client.get(path).status_code == 200} == set(allowed.split())
    assert {client.get(path).status_code for path in paths.values()} == {302}


def test_exports_keep_cells_as_text_and_leave_notes_behind(customer, hire):
    supervisor, texts = hire("Supervisor"), ['=HYPERLINK("x")', "0012", "1/2", "two\nlines, “quoted”"]
    for text in texts:
        customer.say(text)
    workspace.add_note(customer.conversation, supervisor, "between us")
    files = {ending: supervisor.client.get(f"/staff/export?format={ending}") for ending in ("csv", "json", "txt")}
    rows = csv.DictReader(io.StringIO(files["csv"].content.decode("utf-8-sig")))
    assert [row["text"] for row in rows if row["role"] == "customer"] == [*(f"'{t}" for t in texts[:3]), texts[3]]
    assert [message["text"] for message in files["json"].json()["conversations"][0]["messages"][::2]] == texts
    assert "    two\n    lines" in files["txt"].text and not any("between us" in file.text for file in files.values())
    assert supervisor.client.get("/staff/export?format=pdf").status_code == 400


def test_a_customer_who_merely_leaves_is_not_counted_as_answered(garden, hire):
    configure(prompt_token_price=2)
    thanks, thumb, leaves, calls = (Customer() for _ in range(4))
    for each in (thanks, thumb, leaves):
        each.say(PRICE, draft="It is £1.")
    thanks.say("thanks!")
    ratings.give_thumb(thumb.conversation, 2, "up")
    calls.say("get me a person")
    transcript.reply_as_staff(calls.conversation, hire("Agent"), "Hello")
    report = report_on(7, DeskSettings.load())
    assert [report[name] for name in ("conversations", "solved", "left", "handed_over")] == [4, 2, 1, 1]
    assert (report["rejections"], report["most_asked"]) == ([("money", 3)], [("Teak Bench", 3)])
    assert (
        report["cost"] > 0 and report["first_reply"]["median"] < 60 and report["daily"][-1]["day"] >= date(2025, 1, 1)
    )
