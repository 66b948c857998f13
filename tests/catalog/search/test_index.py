import shutil

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from catalog.entries.versions import delete_entries, rewrite_outdated_passages
from catalog.models import CatalogueState, Entry, Passage
from catalog.records import ITEMS
from catalog.search.embeddings import PINNED_MODEL, PINNED_REVISION, WordOverlap, load_embedder
from catalog.search.engine import SearchEngine
from catalog.search.full_text import full_text_matches
from catalog.search.index import Index, backlog
from catalog.text.terms import query_terms
from tests.support import Customer, embedded_only, import_files, keys

pytestmark = pytest.mark.cluster


def best(engine, text, keywords=()):
    lookup = engine.open("2030-01-01 00:00:00")
    return [
        record.key
        for record in lookup.read(hit.entry for hit in lookup.search(ITEMS, text, query_terms(" ".join(keywords)))[:1])
    ]


def test_chroma_finds_by_meaning_alone(garden):
    assert best(garden, "somewhere to sit") == ["FN-300"]


def test_a_new_entry_is_found_before_it_is_embedded(garden, write):
    import_files(write("new.csv", "sku,name,price,description\nBX-1,Owl Box,£30,A nest for barn owls.\n"))
    assert backlog() == 1
    assert best(garden, "nest", ["nest"]) == ["BX-1"]


def test_a_deleted_entry_leaves_chroma_and_the_full_text_table(garden):
    before = garden.index.vector_store.count()
    assert full_text_matches(ITEMS, ["teak"], 10) == [Passage.objects.get(entry__key="FN-300").pk]
    delete_entries(Entry.objects.filter(key="FN-300"))
    assert full_text_matches(ITEMS, ["teak"], 10) == []
    garden.index.catch_up()
    assert garden.index.vector_store.count() == before - 1 == Passage.objects.count()


@embedded_only
def test_an_idle_index_does_not_read_every_passage(garden):
    garden.index.catch_up()
    with CaptureQueriesContext(connection) as queries:
        assert not garden.index.work_once(16)
    (query,) = (each["sql"] for each in queries if 'NOT "catalog_passage"."embedded"' in each["sql"])
    with connection.cursor() as cursor:
        assert "passages_to_embed" in str(cursor.execute(f"EXPLAIN QUERY PLAN {query}").fetchall())


@embedded_only
def test_a_deleted_folder_heals(garden, settings):
    garden.index.catch_up()
    shutil.rmtree(settings.DATA_DIR / "index")
    garden.index.catch_up()
    assert garden.index.vector_store.count() == Passage.objects.count()
    assert best(garden, "somewhere to sit") == ["FN-300"]


@embedded_only
def test_a_damaged_folder_heals_at_the_next_start(garden, settings):
    garden.index.close()
    next((settings.DATA_DIR / "index").glob("*/chroma.sqlite3")).write_bytes(b"not a database" * 999)
    garden.index = Index(load_embedder())
    garden.index.catch_up()
    assert best(garden, "somewhere to sit") == ["FN-300"]


def test_search_syntax_in_a_message_is_only_text(garden):
    assert best(garden, "teak", ['"teak', "AND", "NEAR(", "*", "text:"]) == ["FN-300"]


@embedded_only
def test_the_migrations_leave_the_full_text_triggers_in_place(db):
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'catalog_passage'")
        assert cursor.fetchone() == (6,)


def test_without_the_model_the_desk_says_so_and_answers_by_keyword(garden, settings, tmp_path, caplog, monkeypatch):
    settings.EMBEDDING_DIR = str(tmp_path / "nothing")
    embedder = load_embedder.__wrapped__()
    assert isinstance(embedder, WordOverlap) and "keyword search" in caplog.text
    keyword_only = SearchEngine(embedder)
    monkeypatch.setattr("conversations.turns.offline_answerer.search_engine", lambda: keyword_only)
    customer = Customer()
    assert keys(customer.say("what lawn mowers do you have?"))[1] == "MW-200"
    assert "£249" in customer.say("how much is the second one?").text
    assert keys(customer.say("can I return it?")) == ["returns"]
    assert keys(customer.say("something to cut branches")) == ["TL-040"]
    assert customer.say("thanks").outcome == "chat"
    assert customer.say("I want to talk to a human").outcome == "handoff"


def test_the_index_is_rebuilt_for_another_model_and_a_process_with_the_old_one_leaves_it(garden, embedder):
    garden.index.catch_up()
    before = CatalogueState.load()
    garden.index.close()
    restarted = Index(embedder)
    assert not restarted.work_once(16) and before.embedding_model == embedder.identity
    restarted.close()
    (other := WordOverlap()).identity = "another model"
    (rebuilt := Index(other)).catch_up()
    assert not garden.index.work_once(16) and garden.index.vector_store is None
    assert (
        CatalogueState.load().embedding_model == "another model"
        and CatalogueState.load().index_name != before.index_name
    )
    assert rebuilt.vector_store.count() == Passage.objects.count()
    assert (
        len(rebuilt.vector_store.nearest(ITEMS, other.embed("teak bench"), 1)) == 1
    )  # Its vectors have another length.
    rebuilt.close()


def test_the_model_is_chosen_by_name(settings, caplog, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    settings.EMBEDDING_MODEL, settings.EMBEDDING_DIR = "example/another-model", ""
    assert not load_embedder.__wrapped__().is_semantic and "example/another-model" in caplog.text


def test_a_cached_model_that_is_not_the_pinned_one_is_refused(settings, caplog, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    settings.EMBEDDING_DIR = ""
    folder = tmp_path / f"models--{PINNED_MODEL.replace('/', '--')}" / "snapshots" / PINNED_REVISION / "onnx"
    folder.mkdir(parents=True)
    (folder / "model_quantized.onnx").write_text("other weights")
    assert not load_embedder.__wrapped__().is_semantic and "not the file that this release" in caplog.text


def test_passages_of_an_earlier_format_are_written_again(garden):
    expected = set(Passage.objects.values_list("entry_id", "section", "text", "terms"))
    old = [Passage(entry_id=entry, shelf=ITEMS, section=0, text="old") for entry, *_ in expected]
    Passage.objects.all().delete()
    Passage.objects.bulk_create(old)
    CatalogueState.objects.update(passage_format=0)
    rewrite_outdated_passages()
    assert set(Passage.objects.exclude(entry=None).values_list("entry_id", "section", "text", "terms")) == expected
    assert CatalogueState.load().passage_format > 0 and full_text_matches(ITEMS, ["teak"], 10)
