"""The names of an import are known once it is applied, and not before."""

import pytest

from catalog.entries.versions import delete_entries, record_changes
from catalog.importing.apply import _Writer
from catalog.models import Entry
from catalog.search.lexicon_updates import CurrentLexicon
from tests.support import import_files

pytestmark = pytest.mark.cluster
HEADER = "sku,name,category,price,currency,colour\n"
OLD = HEADER + "B1,Teak Bench,Benches,320,GBP,brown\nB2,Oak Bench,Benches,200,GBP,grey\n"
NEW = f"description,{HEADER}" + "".join(f"A tarpaulin.,C{n},Bench Cover {n},Covers,1{n},GBP,green\n" for n in range(9))


@pytest.fixture
def names(db, write):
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


def test_the_names_of_an_import_are_known_only_once_it_is_applied(names, write, monkeypatch):
    while_staged = []
    import_with(write, monkeypatch, lambda: while_staged.append(names.get()[0].named("Bench Cover 1")))
    assert while_staged == [[]] and names.get()[0].named("Bench Cover 1")
    assert known(names) == known(CurrentLexicon())


@pytest.mark.parametrize("change", ["rename", "delete"])
def test_a_change_during_the_import_is_not_lost(names, write, monkeypatch, change):
    def make_the_change():
        oak = Entry.objects.filter(key="B2")
        if change == "delete":
            delete_entries(oak)
        else:
            oak.update(title="Elm Seat")
            record_changes([oak.get().pk], "admin")
        assert not names.get()[0].named("Oak Bench")

    import_with(write, monkeypatch, make_the_change)
    assert known(names) == known(CurrentLexicon())


def test_the_names_of_a_failed_import_are_never_known(names, write, monkeypatch):
    def fail():
        names.get()
        raise OSError

    with monkeypatch.context() as patched, pytest.raises(OSError):
        import_with(write, patched, fail)
    import_files(write("old.csv", OLD + "B3,Elm Seat,Benches,90,GBP,grey\n"))
    assert known(names) == known(CurrentLexicon()) and not names.get()[0].named("C1")
