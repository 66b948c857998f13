"""Data that earlier releases wrote. 0.1 was written by commit b206188, and 0.2-795ef48 by commit 795ef48."""

import json
import shutil
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from tests.served.harness import EMBEDDED, Chat, ForkedDesk

RELEASES = sorted((Path(__file__).parents[1] / "releases").glob("[0-9]*"))
COUNTS = "print([model.objects.count() for model in (Entry, EntryVersion, Variant)])"
FILES = "print(sum(len(file.read()) == file.size for file in Attachment.objects.all()))"


@pytest.fixture
def desk(tmp_path):
    desk = ForkedDesk(tmp_path, **EMBEDDED)
    yield desk
    desk.kill()


def query(desk, sql):
    with closing(sqlite3.connect(desk.folder / "data" / "desk.sqlite3")) as database:
        return database.execute(sql).fetchall()


def queries_for_all_rows(desk):
    """One for each table, naming the columns that it has now. Full-text tables are left out: they can be rebuilt."""
    columns = """
        SELECT tables.name, group_concat('[' || columns.name || ']')
        FROM pragma_table_list tables, pragma_table_info(tables.name) columns
        WHERE tables.type = 'table' AND tables.name NOT LIKE 'sqlite%' GROUP BY tables.name
    """
    return [f"SELECT {names} FROM {table}" for table, names in query(desk, columns)]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_the_data_of_each_release_opens_whole(release, desk):
    expected = json.loads((release / "expected.json").read_text())
    shutil.unpack_archive(release / "data.tar.xz", desk.folder)
    stored = {sql: set(query(desk, sql)) for sql in queries_for_all_rows(desk)}
    assert json.loads(desk.manage("configure")).items() >= expected["settings"].items()  # Any command migrates first.
    lost = {sql: rows - set(query(desk, sql)) for sql, rows in stored.items()}
    assert stored and not any(lost.values()), lost

    desk.start()
    (chat := Chat(desk)).token, chat.path = expected["token"], expected["path"]
    assert chat.messages() == expected["messages"] and "28 kg" in chat.say("how heavy is it?")["text"]
    assert "TL-020" in str(Chat(desk).say("I need something to dig with")["sources"])
    found = "print(Selection({'q': 'paypal'}).conversations(None)[0].opening)"
    assert desk.execute(f"from conversations.inbox.queues import Selection; {found}") == "Do you take PayPal?"
    assert json.loads(desk.execute(COUNTS)) == expected["catalogue"] and desk.run("doctor").returncode == 0

    keys = (
        "from catalog.sources.shops.connections import keys_of; from desk.secrets import decrypt; "
        "print(*(keys_of(shop).secret for shop in Shop.objects.all()), "
        "*(decrypt(each.key) for each in ModelSettings.objects.all()))"
    )
    assert desk.execute(keys).split() == [
        key for since, key in (("0.4", "cs_2"), ("0.5", "sk-1")) if release.name >= since
    ]

    assert desk.execute(FILES) == ("2" if release.name >= "0.6" else "0")

    desk.kill()
    if (release / "backup.zip").exists():
        desk.manage("restore", release / "backup.zip", "--replace")
        assert json.loads(desk.execute(COUNTS)) == expected["catalogue"]


def test_an_upgrade_keeps_stored_columns_public_and_holds_back_new_ones(desk):
    shutil.unpack_archive(RELEASES[0] / "data.tar.xz", desk.folder)
    with closing(sqlite3.connect(desk.folder / "data" / "desk.sqlite3")) as database, database:
        database.execute("UPDATE catalog_attribute SET name = 'kiln' WHERE name = 'weight'")
        database.execute("UPDATE catalog_attribute SET name = 'notes' WHERE name = 'warranty'")
    desk.import_text("name,price,Kiln,Shelf,Notes\nJug,£5,Gas,B2,Chipped\n")
    assert query(desk, "SELECT 1 FROM catalog_attribute WHERE name = 'notes'")
    told = "SELECT name FROM catalog_attribute JOIN catalog_entry ON entry_id = catalog_entry.id WHERE title = 'Jug'"
    assert query(desk, told) == [("kiln",)] and "nobody chose to publish: " in desk.run("doctor").stdout


@pytest.mark.parametrize(("was_chosen", "rules"), [(False, [(None, "")]), (True, [(10, "5000 INR")])])
def test_an_upgrade_takes_away_the_demos_refund_rules_but_not_the_owners(desk, was_chosen, rules):
    shutil.unpack_archive(RELEASES[0].with_name("0.7") / "data.tar.xz", desk.folder)
    with closing(sqlite3.connect(desk.folder / "data" / "desk.sqlite3")) as database, database:
        database.execute("UPDATE desk_desksettings SET refund_window_days = 10, auto_approval_limit = '5000 INR'")
        if was_chosen:
            database.execute("DROP TRIGGER audit_no_update")
            change = json.dumps({"auto_approval_limit": ["", "5000 INR"]})
            database.execute("UPDATE desk_auditevent SET detail = ? WHERE action = 'settings'", [change])
    desk.manage("configure")
    assert query(desk, "SELECT refund_window_days, auto_approval_limit FROM desk_desksettings") == rules


def test_restoring_a_backup_over_data_that_is_not_yet_upgraded_keeps_a_later_refund(desk):
    release = RELEASES[0].with_name("0.7")
    shutil.unpack_archive(release / "data.tar.xz", desk.folder)
    with closing(sqlite3.connect(desk.folder / "data" / "desk.sqlite3")) as database, database:
        database.execute("UPDATE conversations_payout SET key = ?, task_id = NULL", [uuid.uuid4().hex])
    assert "still on record: 1 refunds" in desk.manage("restore", release / "backup.zip", "--replace")
    assert query(desk, "SELECT count(*) FROM conversations_payout") == [(2,)]


@pytest.mark.parametrize(("sku", "left"), [("PR-210", 0), ("MY-OWN", 1)])
def test_an_upgrade_deletes_a_refund_that_the_demo_left_on_a_real_order(desk, sku, left):
    shutil.unpack_archive(RELEASES[0].with_name("0.7") / "data.tar.xz", desk.folder)
    with closing(sqlite3.connect(desk.folder / "data" / "desk.sqlite3")) as database, database:
        database.execute("UPDATE conversations_payout SET currency = 'INR', lines = ?", [json.dumps({sku: 1})])
    desk.manage("configure")
    assert query(desk, "SELECT count(*) FROM conversations_payout") == [(left,)]


def test_an_upgrade_masks_a_card_number_that_the_first_release_stored(desk):
    shutil.unpack_archive(RELEASES[0] / "data.tar.xz", desk.folder)
    question, card = json.loads((RELEASES[0] / "expected.json").read_text())["messages"][0]["text"], "4000056655665556"
    with closing(sqlite3.connect(desk.folder / "data" / "desk.sqlite3")) as database, database:
        change = [question, f"Card {card} with password hunter2, {question}"]
        database.execute("UPDATE conversations_message SET text = replace(text, ?, ?)", change)
        database.execute("UPDATE conversations_scenarioturn SET message = replace(message, ?, ?)", change)
        database.execute("UPDATE conversations_turn SET trace = replace(trace, ?, ?)", change)
    desk.manage("configure")
    stored = b"".join(path.read_bytes() for path in (desk.folder / "data").glob("desk.sqlite3*"))
    assert card.encode() not in stored and b"hunter2" not in stored
    expected = (f"Card •••• 5556 with password •••••• {question}",)
    assert expected in query(desk, "SELECT text FROM conversations_message")
    assert expected in query(desk, "SELECT opening FROM conversations_conversation")
    assert query(desk, "SELECT rowid FROM message_search('5556')")


@pytest.mark.parametrize(
    "release", [each for each in RELEASES if (each / "backup.zip").exists()], ids=lambda each: each.name
)
def test_the_backup_of_each_release_is_restored(release, desk):
    expected = json.loads((release / "expected.json").read_text())
    desk.manage("restore", release / "backup.zip")
    assert json.loads(desk.execute(COUNTS)) == expected["catalogue"]
    texts = {text for (text,) in query(desk, "SELECT text FROM conversations_message")}
    assert texts > {message["text"] for message in expected["messages"]}
