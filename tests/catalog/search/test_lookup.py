import threading

from catalog.search import lookup
from tests.support import Customer, import_files


def test_turns_go_on_while_a_large_import_is_learned(really_committed, garden, write, monkeypatch):
    def learn_later(*args, learn=lookup._learn_changes):
        assert may_learn.wait(60)
        learn(*args)

    may_learn = threading.Event()
    garden.open("")
    monkeypatch.setattr(lookup, "MANY_CHANGES", 1)
    monkeypatch.setattr(lookup, "_learn_changes", learn_later)
    import_files(write("more.csv", "sku,name,price\nFN-300,Teak Bench,330\nZZ-1,Zinc Tub,12\n"), currency="GBP")
    try:
        assert "£330" in Customer().say("How much is the Teak Bench?").text
    finally:
        may_learn.set()
    garden.learning.join()
    assert "£12" in Customer().say("price of ZZ-1").text
