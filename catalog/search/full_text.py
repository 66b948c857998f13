"""Keyword search over the passages' terms, in the database's own full-text engine. It is current at every commit."""

from collections.abc import Sequence

from django.db import connection, transaction
from django.db.models.expressions import RawSQL

from catalog.models.entries import STAGED_KINDS
from catalog.records import ITEMS, SHOP_TEXTS

MAX_TERMS = 24
_TABLES = {ITEMS: "catalog_item_search", SHOP_TEXTS: "catalog_text_search"}
# An import that is under way, or was killed, has passages that would take the places of real ones.
_STAGED = (
    "SELECT id FROM catalog_passage WHERE entry_id IN "
    f"(SELECT id FROM catalog_entry WHERE kind IN ({', '.join(map(repr, STAGED_KINDS))}))"
)
_ON_POSTGRESQL = "FROM catalog_passage WHERE shelf = %s AND entry_id IS NOT NULL AND words @@ %s::tsquery"


def full_text_matches(shelf: str, terms: Sequence[str], limit: int) -> list[int]:
    """The ids of the best passages that have any of the terms, which come from `catalog.text.terms`."""
    terms = terms[:MAX_TERMS]
    if not terms:
        return []
    # Ranking is the cost, so passages with any of the words are ranked only if too few have them all.
    with_all = _best(shelf, _query(terms, "AND"), limit) if len(terms) > 1 and shelf == ITEMS else []
    if len(with_all) == limit:
        return with_all
    return _best(shelf, _query(terms, "OR"), limit)


def items_with_all(terms: Sequence[str]) -> RawSQL:
    """A subquery for the ids of the items whose passage has all the terms."""
    query = _query(terms, "AND")
    table = _TABLES[ITEMS]
    if connection.vendor == "sqlite":
        passages = f"SELECT rowid FROM {table} WHERE {table} MATCH %s"
        return RawSQL(f"SELECT entry_id FROM catalog_passage WHERE id IN ({passages})", [query])
    return RawSQL(f"SELECT entry_id {_ON_POSTGRESQL}", [ITEMS, query])


def _query(terms: Sequence[str], operator: str) -> str:
    """Joins the terms with "AND" or "OR", in the syntax of the database's full-text engine.

    A term holds no quote or backslash, so once quoted it cannot be taken for either engine's syntax.
    """
    if connection.vendor == "sqlite":
        return f" {operator} ".join(f'"{term}"' for term in terms)
    separator = {"AND": " & ", "OR": " | "}[operator]
    return separator.join(f"'{term}'" for term in terms)


def _best(shelf: str, query: str, limit: int) -> list[int]:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            table = _TABLES[shelf]
            matching = f"SELECT rowid FROM {table} WHERE {table} MATCH %s AND rowid NOT IN ({_STAGED})"
            cursor.execute(f"{matching} ORDER BY rank LIMIT %s", [query, limit])
        else:
            # ts_rank needs positions for AND, and these vectors have none. Ranked as OR, it counts the terms found.
            matching = f"SELECT id {_ON_POSTGRESQL} AND id NOT IN ({_STAGED})"
            ranked = f"{matching} ORDER BY ts_rank(words, %s::tsquery) DESC, length(words), id LIMIT %s"
            cursor.execute(ranked, [shelf, query, query.replace(" & ", " | "), limit])
        return [row[0] for row in cursor.fetchall()]


@transaction.atomic
def rebuild_full_text() -> None:
    if connection.vendor != "sqlite":  # PostgreSQL's is a generated column, which cannot fall out of step.
        return
    with connection.cursor() as cursor:
        for shelf, table in _TABLES.items():
            cursor.execute(f"INSERT INTO {table}({table}) VALUES ('delete-all')")
            live = "SELECT id, terms FROM catalog_passage WHERE shelf = %s AND entry_id IS NOT NULL"
            cursor.execute(f"INSERT INTO {table}(rowid, terms) {live}", [shelf])
