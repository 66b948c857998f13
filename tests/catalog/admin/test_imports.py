"""The steps of an import in the admin. Here each runs at once; the browser test has them in their own process."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from catalog.importing import runs
from catalog.models import Entry, ImportRun, Variant
from tests.support import GARDEN, import_files, set_price

pytestmark = pytest.mark.cluster
CHANGES = "sku,name,price\nFN-300,Teak Bench,£300\nTL-010,Bypass Secateurs,£21\nBX-1,Owl Box,£30\n"


@pytest.fixture
def upload(admin_client, garden, monkeypatch):
    monkeypatch.setattr(runs, "start_in_background", runs.work_on)

    def upload(text):
        file = SimpleUploadedFile("prices.csv", text.encode())
        return admin_client.post("/admin/catalog/importrun/add/", {"uploads": file}, follow=True)

    return upload


def act(client, action, **fields):
    url = f"/admin/catalog/importrun/{ImportRun.objects.latest('id').pk}/change/"
    return client.post(url, {"action": action, "source": "prices.csv", **fields}, follow=True)


def prices(*skus):
    return [Variant.objects.filter(sku=sku).values_list("price", flat=True).first() for sku in skus]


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
    assert "1 changed since and were left: Bypass Secateurs" in act(admin_client, "undo").text
    assert prices("FN-300", "TL-010", "BX-1") == [340, 22, None]


def test_undo_brings_back_what_a_replace_withdrew_and_the_old_wording(admin_client, upload, customer, write):
    import_files(write("a.csv", "name,price\nOwl Box,£30\nBat Box,£20\n"))
    import_files(
        write("a.csv", "name,price,description\nOwl Box,£31,Cedar.\n"), write("returns.md", "None."), replace=True
    )
    act(admin_client, "undo")
    assert "£20" in customer.say("Bat Box").text and "Cedar" not in customer.say("Owl Box").text
    assert "28 days" in customer.say("can I return it?").text


def test_problems_are_listed_and_the_columns_can_be_corrected(admin_client, upload):
    page = upload("Wares,Tag\nOwl Box,30\nBat Box,20\n").text
    assert "1 problem is settled" in page and 'name="column-wares"' in page and 'value="apply"' not in page
    mapping = {"column-wares": "name", "column-tag": "price"}
    assert "names no currency" in act(admin_client, "read", **mapping).text
    assert "2 added" in act(admin_client, "read", currency="gbp", **mapping).text


def test_a_replace_that_withdraws_most_asks_first(admin_client, upload):
    upload(CHANGES)
    act(admin_client, "read", source=str(GARDEN), replace="on")
    assert "Tick the box" in act(admin_client, "apply").text
    assert Entry.objects.filter(kind="item", active=True).count() == 19
    act(admin_client, "apply", confirm="on")
    assert Entry.objects.filter(kind="item", active=True).count() == 3


def test_what_is_applied_is_what_was_previewed(admin_client, upload):
    upload(CHANGES)
    set_price("FN-300", 340)
    assert "changed after the preview" in act(admin_client, "apply").text
    assert prices("FN-300", "BX-1") == [340, None]


def test_importing_needs_its_permission(upload, signed_in):
    upload(CHANGES)
    reader = signed_in("view_importrun")
    assert reader.get("/admin/catalog/importrun/add/").status_code == act(reader, "apply").status_code == 403
