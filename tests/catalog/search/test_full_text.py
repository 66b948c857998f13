import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from catalog.models import Entry, Passage
from catalog.records import ITEMS
from catalog.search.full_text import full_text_matches
from catalog.text.terms import query_terms, text_terms
from tests.support import import_files

pytestmark = pytest.mark.cluster
FOUND_BY = {
    "Made by O'Neill": ["O’Neill", "oneill"],
    "Aus der Straße": ["Straße", "STRASSE"],
    "A café blend": ["café", "cafe", "cafe\u0301"],
    "革のバッグです": ["バッグ", "ﾊﾞｯｸﾞ"],
    "천연 비누를 팝니다": ["비누"],
    "हिंदी की किताब": ["किताब"],
    "台湾高山乌龙茶叶": ["高山"],
    "静岡県産の緑茶です": ["緑茶"],
    "สบู่สมุนไพร": ["สมุนไพร"],
}


def described_by(query):
    found = Passage.objects.filter(id__in=full_text_matches(ITEMS, query_terms(query), 10))
    return list(found.values_list("entry__body", flat=True))


def test_a_word_is_found_in_every_script(db, write):
    rows = (f"Item {number},$1,{text}" for number, text in enumerate(FOUND_BY))
    import_files(write("a.csv", "\n".join(["name,price,description", *rows])))
    expected = {query: [text] for text, queries in FOUND_BY.items() for query in queries}
    assert {query: described_by(query) for query in expected} == expected
    assert described_by("ハック") == described_by("कुतुब") == []  # Their marks are part of these words.


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(max_size=40))
def test_any_text_is_found_by_its_own_terms(db, text):
    entry = Entry.objects.get_or_create(kind="item", key="k")[0]
    entry.passages.all().delete()
    passage = Passage.objects.create(entry=entry, shelf=ITEMS, section=0, text="", terms=" ".join(text_terms(text)))
    assert all(full_text_matches(ITEMS, [term], 5) == [passage.pk] for term in query_terms(text))
