"""Keyword search over the passages, in the database's own full-text engine. It is current at every commit."""

from collections.abc import Sequence

from django.db import connection, transaction

from catalog.evidence import ITEMS, SHOP_TEXTS
from catalog.text.words import words

MAX_KEYWORDS = 16
_TABLES = {ITEMS: "catalog_item_search", SHOP_TEXTS: "catalog_text_search"}
_ON_POSTGRESQL = """
    SELECT id FROM catalog_passage, to_tsquery('english', %s) AS wanted
    WHERE shelf = %s AND entry_id IS NOT NULL AND words @@ wanted ORDER BY ts_rank(words, wanted, 1) DESC, id LIMIT %s
"""


def full_text_matches(shelf: str, keywords: Sequence[str], limit: int) -> list[int]:
    # Quoted words of letters and digits cannot be taken for either engine's syntax.
    terms = list(dict.fromkeys(words(" ".join(keywords))))[:MAX_KEYWORDS]
    if not terms:
        return []
    # Ranking is the cost, so passages with any of the words are ranked only if too few have them all.
    with_all = _best(shelf, terms, limit, needs_all=True) if len(terms) > 1 and shelf == ITEMS else []
    return with_all if len(with_all) == limit else _best(shelf, terms, limit, needs_all=False)


def _best(shelf: str, terms: list[str], limit: int, needs_all: bool) -> list[int]:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            query = f"SELECT rowid FROM {_TABLES[shelf]} WHERE {_TABLES[shelf]} MATCH %s ORDER BY rank LIMIT %s"
            cursor.execute(query, [(" AND " if needs_all else " OR ").join(f'"{term}"' for term in terms), limit])
        else:
            wanted = (" & " if needs_all else " | ").join("'" + term.replace("'", "''") + "'" for term in terms)
            cursor.execute(_ON_POSTGRESQL, [wanted, shelf, limit])
        return [row[0] for row in cursor.fetchall()]


@transaction.atomic
def rebuild_full_text() -> None:
    if connection.vendor != "sqlite":  # PostgreSQL's is a generated column, which cannot fall out of step.
        return
    with connection.cursor() as cursor:
        for shelf, table in _TABLES.items():
            cursor.execute(f"INSERT INTO {table}({table}) VALUES ('delete-all')")
            live = "SELECT id, text FROM catalog_passage WHERE shelf = %s AND entry_id IS NOT NULL"
            cursor.execute(f"INSERT INTO {table}(rowid, text) {live}", [shelf])
