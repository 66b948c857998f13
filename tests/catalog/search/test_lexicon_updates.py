"""The names of a large import are learned while it is staged, and are known only once it is applied."""

import pytest

from catalog.entries.versions import delete_entries, record_changes
from catalog.importing.apply import _Writer
from catalog.models import Entry
from catalog.search import lexicon_updates
from catalog.search.lexicon_updates import CurrentLexicon
from tests.support import import_files

pytestmark = pytest.mark.cluster
HEADER = "sku,name,category,price,currency,colour\n"
OLD = HEADER + "B1,Teak Bench,Benches,320,GBP,brown\nB2,Oak Bench,Benches,200,GBP,grey\n"
NEW = f"description,{HEADER}" + "".join(f"A tarpaulin.,C{n},Bench Cover {n},Covers,1{n},GBP,green\n" for n in range(9))


@pytest.fixture
def names(db, write, monkeypatch):
    monkeypatch.setattr(lexicon_updates, "LARGE_IMPORT", 5)
    monkeypatch.setattr(lexicon_updates, "BATCH", 4)
    import_files(write("old.csv", OLD))
    (names := CurrentLexicon()).get()
    return names


def import_with(write, monkeypatch, before_the_switch):
    def switch(*args, switch=_Writer.switch):
        before_the_switch()
        switch(*args)

    monkeypatch.setattr(_Writer, "switch", switch)
    import_files(write("new.csv", NEW))


def known(names):
    lexicon = names.get()[0]
    return lexicon.names, lexicon.categories(), lexicon.facets_at(["green"], 0), lexicon.knows("cover")


def entries_learned_by(action, monkeypatch):
    counts, learn = [], lexicon_updates._learn
    with monkeypatch.context() as patched:
        patched.setattr(lexicon_updates, "_learn", lambda *args: (counts.append(args[1].count()), learn(*args)))
        action()
    return sum(counts)


@pytest.mark.parametrize(("batches", "left"), [(0, 9), (2, 3), (9, 0)])
def test_the_first_turn_after_an_import_learns_only_what_is_left(names, write, monkeypatch, batches, left):
    before = known(CurrentLexicon())

    def learn():
        for _ in range(batches):
            names.learn_ahead()
        assert known(names) == before

    import_with(write, monkeypatch, learn)
    assert entries_learned_by(names.get, monkeypatch) == left
    assert known(names) == known(CurrentLexicon()) != before


@pytest.mark.parametrize("change", ["rename", "delete"])
def test_a_change_during_the_import_is_not_lost(names, write, monkeypatch, change):
    def learn_and_change():
        while names.learn_ahead():
            pass
        oak = Entry.objects.filter(key="B2")
        if change == "delete":
            delete_entries(oak)
        else:
            oak.update(title="Elm Seat")
            record_changes([oak.get().pk], "admin")
        assert not names.get()[0].named("Oak Bench")

    import_with(write, monkeypatch, learn_and_change)
    assert known(names) == known(CurrentLexicon())


@pytest.mark.parametrize("is_noticed_first", [True, False])
def test_the_names_of_a_failed_import_are_never_known(names, write, monkeypatch, is_noticed_first):
    def learn_and_fail():
        while names.learn_ahead():
            pass
        raise OSError

    with monkeypatch.context() as patched, pytest.raises(OSError):
        import_with(write, patched, learn_and_fail)
    assert not (is_noticed_first and names.learn_ahead())
    import_files(write("old.csv", OLD + "B3,Elm Seat,Benches,90,GBP,grey\n"))
    assert known(names) == known(CurrentLexicon()) and not names.get()[0].named("C1")


def test_a_new_price_is_nothing_to_learn_and_a_new_name_is(names, write, monkeypatch):
    import_files(write("old.csv", OLD.replace("320", "330").replace("Oak", "Elm")))
    assert entries_learned_by(names.get, monkeypatch) == 1 and names.get()[0].named("Elm Bench")


def test_the_imports_descriptions_are_learned_however_many_the_shop_has(names, write, monkeypatch):
    monkeypatch.setattr(lexicon_updates, "DESCRIPTIONS_LEARNED", 2)
    import_with(write, monkeypatch, lambda: [names.learn_ahead() for _ in range(3)])
    assert names.get()[0].knows("tarpaulin")
