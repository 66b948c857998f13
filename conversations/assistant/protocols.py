"""The catalogue interface that the assistant uses. `catalog.search.lookup.Lookup` implements it."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from catalog.evidence import Filter, Hit, Record, Ref
from catalog.text.lexicon import Lexicon


class Catalogue(Protocol):
    lexicon: Lexicon

    def read(self, ids: Iterable[int]) -> list[Record]: ...

    def search(self, shelf: str, text: str, keywords: Sequence[str]) -> list[Hit]: ...

    def search_faqs_of(self, item: int, text: str) -> list[Hit]: ...

    def filter(self, conditions: Filter, limit: int) -> list[int]: ...

    def count(self, conditions: Filter) -> int: ...

    def date_attribute_names(self) -> list[str]: ...

    def policy_ids(self, limit: int) -> list[int]: ...

    def similarities(self, text: str, others: Sequence[str]) -> list[float]: ...

    def is_english(self, word: str) -> bool: ...


def read_refs(catalogue: Catalogue, refs: Sequence[Ref]) -> list[Record]:
    """Reads the referenced entries as they are now. Deleted entries are left out."""
    records = {record.id: record for record in catalogue.read(ref.entry for ref in refs)}
    return [records[ref.entry].narrowed(ref.offers) for ref in dict.fromkeys(refs) if ref.entry in records]
