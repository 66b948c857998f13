"""The steps of an import in the admin. Here each runs at once; the browser test has them in their own process."""

import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile

from catalog.importing import runs, uploads
from catalog.models import Entry, ImportRun, Variant
from tests.support import GARDEN, import_files, set_price

CHANGES = "sku,name,price\nFN-300,Teak Bench,£300\nTL-010,Bypass Secateurs,£21\nBX-1,Owl Box,£30\n"


@pytest.fixture
def upload(admin_client, garden, monkeypatch):
    monkeypatch.setattr(runs, "start_in_background", runs.work_on)

    def upload(text, name="prices.csv", **fields):
        file = SimpleUploadedFile(name, text if isinstance(text, bytes) else text.encode())
        return admin_client.post("/admin/catalog/importrun/add/", {"uploads": file, **fields}, follow=True)

    return upload


def act(client, action, run=None, **fields):
    url = f"/admin/catalog/importrun/{(run or ImportRun.objects.latest('id')).pk}/change/"
    return client.post(url, {"action": action, "source": "prices.csv", **fields}, follow=True)


def undo(client, run=None):
    digest = act(client, "undo", run).context["undo"]["digest"]
    return act(client, "confirm_undo", run, digest=digest)


def prices(*skus):
    return [Variant.objects.filter(sku=sku).values_list("price", flat=True).first() for sku in skus]


@pytest.mark.cluster
def test_preview_apply_and_undo(admin_client, upload):
    set_price("FN-300", 340)
    page = upload(CHANGES).text
    assert "1 added, 2 changed" in page and "<del>18.95 GBP</del> → 21.00 GBP" in page
    overwritten = page.partition("Overwrites an edit")[2].partition("</table>")[0]
    assert "<del>340.00 GBP</del> → 300.00 GBP" in overwritten and "Secateurs" not in overwritten
    assert prices("FN-300", "BX-1") == [340, None]

    assert "Undo this import" in act(admin_client, "apply").text
    assert prices("FN-300", "TL-010", "BX-1") == [300, 21, 30]

    set_price("TL-010", 22)
    assert "1 changed since and were left: Bypass Secateurs" in undo(admin_client).text
    assert prices("FN-300", "TL-010", "BX-1") == [340, 22, None]


@pytest.mark.cluster
def test_undo_brings_back_what_a_replace_withdrew_and_the_old_wording(admin_client, upload, customer, write):
    import_files(write("a.csv", "name,price\nOwl Box,£30\nBat Box,£20\n"))
    import_files(
        write("a.csv", "name,price,description\nOwl Box,£31,Cedar.\n"), write("returns.md", "None."), replace=True
    )
    undo(admin_client)
    assert "£20" in customer.say("Bat Box").text and "Cedar" not in customer.say("Owl Box").text
    assert "28 days" in customer.say("can I return it?").text


def test_problems_are_listed_and_the_columns_can_be_corrected(admin_client, upload):
    page = upload("Wares,Tag\nOwl Box,30\nBat Box,20\n").text
    assert "1 problem is settled" in page and 'name="column-wares"' in page and 'value="apply"' not in page
    mapping = {"column-wares": "name", "column-tag": "price"}
    assert "names no currency" in act(admin_client, "read", **mapping).text
    assert "2 added" in act(admin_client, "read", currency="gbp", **mapping).text


@pytest.mark.cluster
def test_a_replace_that_withdraws_most_asks_first(admin_client, upload):
    upload(CHANGES)
    act(admin_client, "read", source=str(GARDEN), replace="on")
    assert "Tick the box" in act(admin_client, "apply").text
    assert Entry.objects.filter(kind="item", active=True).count() == 19
    act(admin_client, "apply", confirm="on")
    assert Entry.objects.filter(kind="item", active=True).count() == 3


@pytest.mark.cluster
def test_what_is_applied_is_what_was_previewed(admin_client, upload):
    upload(CHANGES)
    set_price("FN-300", 340)
    assert "changed after the preview" in act(admin_client, "apply").text
    assert prices("FN-300", "BX-1") == [340, None]


def test_importing_needs_its_permission(upload, signed_in):
    upload(CHANGES)
    reader = signed_in("view_importrun")
    assert reader.get("/admin/catalog/importrun/add/").status_code == act(reader, "apply").status_code == 403


FORM = {"currency": "", "replace_policies": "on"}


def test_apply_previews_again_what_was_changed_on_screen(admin_client, upload):
    upload("name,price,Shelf\nOwl Box,£30,B2\n")
    assert "Nothing was applied yet" in act(admin_client, "apply", **FORM, **{"column-shelf": "ignore"}).text
    assert "Nothing was applied yet" in act(admin_client, "apply", **FORM, replace="on").text
    assert not Entry.objects.filter(key="Owl Box").exists()
    act(admin_client, "apply", **FORM, replace="on", **{"column-shelf": "ignore", "column-price": "price"})
    assert not Entry.objects.get(key="Owl Box").attributes.exists()


def ticks(page):
    boxes = BeautifulSoup(page.text, "html.parser").select("[name=publish]")
    return {box["value"]: box.has_attr("checked") for box in boxes}


def sample(page):
    return BeautifulSoup(page.text, "html.parser").select_one("#sample").get_text(" ", strip=True)


def test_the_owner_ticks_what_is_held_back_and_sees_what_customers_would_hear(admin_client, upload):
    page = upload("name,price,Colour,Notes,Cost\nOwl Box,£30,Red,Cedar,£9\n")
    assert ticks(page) == {"notes": False, "cost": False}
    assert "£30" in sample(page) and "Red" in sample(page) and "Cedar" not in sample(page)
    page = act(admin_client, "read", **FORM, has_ticks="yes", publish=["notes", "cost"])
    assert ticks(page) == {"notes": True, "cost": True} and "Cedar" in sample(page)
    assert "Nothing was applied yet" in act(admin_client, "apply", **FORM, has_ticks="yes", publish="notes").text
    act(admin_client, "apply", **FORM, has_ticks="yes", publish="notes")
    assert [each.value for each in Entry.objects.get(key="Owl Box").attributes.all()] == ["Red", "Cedar"]


def test_undoing_takes_back_a_publication(admin_client, upload):
    upload(text := "name,price,Cost\nOwl Box,£30,£9\n")
    act(admin_client, "read", **FORM, has_ticks="yes", publish="cost")
    act(admin_client, "apply", **FORM)
    undo(admin_client)
    assert ticks(upload(text)) == {"cost": False}


@pytest.mark.parametrize("name", ["boxes.csv", "boxes (1).csv"])
@pytest.mark.parametrize(("answer", "is_offered"), [("withdraw", False), ("keep", True)])
def test_the_preview_asks_about_a_row_that_has_left_the_file(admin_client, upload, name, answer, is_offered):
    rows = "name,price\nOwl Box,£30\nBat Box,£20\nBee Box,£10\n"
    upload(rows + "Wren Box,£15\n", "boxes.csv")
    act(admin_client, "apply")
    assert "1 row is no longer in the file:</strong> Wren Box" in upload(rows, name).text
    assert "Say what is to happen" in act(admin_client, "apply").text
    if "Nothing was applied yet" in act(admin_client, "apply", missing=answer).text:
        act(admin_client, "apply", missing=answer)
    assert ImportRun.objects.latest("id").state == "applied"
    assert Entry.objects.get(key="Wren Box").active == is_offered and Entry.objects.get(key="FN-300").active


def test_an_undo_is_not_taken_for_an_edit_by_hand(admin_client, upload):
    upload(CHANGES)
    act(admin_client, "apply")
    undo(admin_client)
    assert "Overwrites an edit" not in upload(CHANGES).text


def test_a_full_disk_is_named_and_leaves_no_import_behind(upload, monkeypatch):
    def fill(run, files):
        Path("/dev/full").write_bytes(files[0].read())

    monkeypatch.setattr(uploads, "store", fill)
    runs_before = ImportRun.objects.count()
    page = upload(CHANGES)
    assert page.status_code == 200 and "disk is nearly full" in page.text and ImportRun.objects.count() == runs_before


def test_a_step_that_starts_as_the_last_one_exits_is_not_taken_for_cut_off(db, monkeypatch):
    run = ImportRun.objects.create(source="a.csv")
    monkeypatch.setattr(runs, "run_in_background", lambda name, work: work())
    for has_ended_well, state in ((True, "reading"), (False, "refused")):
        monkeypatch.setattr(runs, "run_command", lambda *args, result=has_ended_well: result)
        runs.start_in_background(run)
        assert ImportRun.objects.get().state == state


def offered(*keys):
    return [key for key in keys if Entry.objects.filter(key=key, active=True).exists()]


@pytest.mark.cluster
def test_undoing_asks_first_and_leaves_what_a_later_import_lists(admin_client, upload, write):
    import_files(write("a.csv", "name,price\nA,£1\nB,£2\nC,£3\nD,£4\n"))
    first = ImportRun.objects.latest("id")
    import_files(write("b.csv", "name,price\nA,£1\nC,£9\n"))
    assert "2 to delete, 0 to restore, 2 to leave" in act(admin_client, "undo", first).text
    assert "nothing was undone" in act(admin_client, "confirm_undo", first, digest="stale").text
    assert offered(*"ABCD") == [*"ABCD"]
    page = undo(admin_client, first).text
    assert (
        offered(*"ABCD") == ["A", "C"] and "Undone:</strong> 0 restored and 2 removed" in page and "4 added" not in page
    )


@pytest.mark.cluster
def test_undoing_gives_entries_their_source_back(admin_client, upload, write):
    import_files(write("a.csv", "name,price\nA,£1\nB,£2\nC,£3\n"))
    import_files(write("b.csv", "name,price\nA,£9\nB,£2\n"))
    undo(admin_client)
    assert import_files(write("a.csv", "name,price\nC,£3\n"), replace=True)["withdrawn"] == 2


def test_a_policy_under_a_new_file_name_replaces_the_one_of_its_title(admin_client, upload, customer):
    text = f"# {Entry.objects.get(key='returns').title}\n\nSend it back within 14 days."
    assert "1 added, 0 changed, 0 unchanged, 1 withdrawn" in upload(text, "returns-new.md").text
    assert "both will be quoted" in act(admin_client, "read", currency="", source="returns-new.md").text
    act(admin_client, "read", **FORM)
    act(admin_client, "apply")
    assert offered("returns", "returns-new") == ["returns-new"]


def test_a_policy_for_a_season_leaves_the_usual_one(upload):
    text = f"---\ntitle: {Entry.objects.get(key='returns').title}\nends: 2099-01-06\n---\nLonger."
    assert "0 withdrawn" in (page := upload(text, "winter.md").text) and "both will be quoted" in page


@pytest.mark.cluster
def test_replace_finds_the_earlier_source_when_the_files_name_differs(admin_client, upload):
    upload("name,price\nA,£1\nB,£2\nC,£3\n", "export.csv")
    act(admin_client, "apply")
    upload("name,price\nA,£1\nB,£2\n", "export (1).csv")
    page = act(admin_client, "read", **FORM, source="export (1).csv", replace="on").text
    assert "replaces “export.csv”" in page and "1 withdrawn" in page
    assert "Nothing to change" in act(admin_client, "read", **FORM, source="export (1).csv", replace="on").text
    act(admin_client, "read", **FORM, source="export.csv", replace="on")
    act(admin_client, "apply")
    assert offered(*"ABC") == ["A", "B"]


def test_the_preview_shows_the_largest_change_and_the_part_of_a_text_that_differs(upload, write):
    def sizes(price, last):
        rows = (f"hat,Hat,{size},{last if size == 19 else price} GBP\n" for size in range(20))
        return "Handle,Title,Option1 Value,Variant Price\n" + "".join(rows)

    policy = "# Terms\n\n" + "Be kind to the staff. " * 20 + "You have 30 days."
    import_files(write("hats.csv", sizes(20, 20)), write("terms.md", policy))
    assert "→ 2.00 GBP" in (page := upload(sizes(21, 2)).text) and "and 8 more" in page
    assert re.search("30 days.</del> → … .*14 days", upload(policy.replace("30", "14"), "terms.md").text)


def test_a_missing_currency_is_one_question_and_the_totals_can_be_checked(admin_client, upload):
    text = (GARDEN / "clothing.csv").read_text().replace("potting", "digging").replace("gloves", "mitts")
    assert "1 problem is settled" in (page := upload(text).text) and "Enter it under Currency" in page
    assert "Read: 5 items (1 not published) with 8 variants." in upload(text, currency="gbp").text
    act(admin_client, "apply")
    assert "Nothing to change" in (page := upload(text).text) and 'value="apply"' not in page


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("Wares,Tag\nOwl Box,30\n", "choosing “Price that customers pay”"),
        ("name,price\nOwl Box,€1.299\n", "Choose the Decimal mark"),
        ("name,price,starts\nOwl Box,€1,03/04/2031\n", "Choose the Date order"),
        ("name,price\nOwl Box,€1\nOwl Box,€2\n", "give each a SKU"),
        ("name,price,Cost price\nOwl Box,€2,€1\n", "It is not known to be public"),
        ("name,price\nŁóżko,5 PLN\n".encode("cp1250"), "read as Windows-1252. Does “£ó¿ko” look right?"),
    ],
)
def test_messages_speak_of_the_form(upload, content, advice):
    page = upload(content).text
    assert advice in page and not re.search(r" --[a-z]|>former_price<", page)
