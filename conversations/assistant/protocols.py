"""The catalogue interface that the assistant uses. `catalog.search.engine.CatalogueReader` implements it."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from catalog.records import Filter, Hit, Record, Ref
from catalog.text.frequencies import Frequencies
from catalog.text.lexicon import Lexicon


class Catalogue(Protocol):
    @property
    def lexicon(self) -> Lexicon: ...

    def pause(self) -> None:
        """Lets other customers' turns go first, if this one is costly. Reads do so too."""

    def read(self, ids: Iterable[int]) -> list[Record]: ...

    def search(self, shelf: str, text: str, terms: Sequence[str], limit: int = ...) -> list[Hit]: ...

    def search_entries(self, shelf: str, text: str, terms: Sequence[str], entries: Sequence[int]) -> list[Hit]: ...

    def faqs_of(self, item: int) -> list[int]: ...

    def frequencies(self, shelf: str) -> Frequencies: ...

    def matching_offers(self, conditions: Filter) -> list[Ref]: ...

    def filter(self, conditions: Filter, limit: int) -> list[int]: ...

    def count(self, conditions: Filter) -> int: ...

    def attribute_names(self, kind: str) -> list[str]: ...

    def policy_ids(self, limit: int) -> list[int]: ...

    def titles(self) -> dict[str, list[str]]: ...

    def similarities(self, text: str, others: Sequence[str]) -> list[float]: ...

    def is_word(self, word: str) -> bool: ...


def read_refs(catalogue: Catalogue, refs: Sequence[Ref]) -> list[Record]:
    """Reads the referenced entries as they are now. Deleted entries are left out."""
    records = {record.id: record for record in catalogue.read(ref.entry for ref in refs)}
    return [records[ref.entry].narrowed(ref.offers) for ref in dict.fromkeys(refs) if ref.entry in records]
