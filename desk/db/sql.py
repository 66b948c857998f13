"""Plain SQL for the queries that every turn makes. The ORM takes ten times as long to build one as SQL to run it.

A clause is always a constant of the code. Values go in as parameters, and come back converted as the ORM would.
"""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

M = TypeVar("M", bound=Model)


def marks(values: Sequence[object]) -> str:
    return f"({', '.join(['%s'] * len(values))})"


def values(model: type[Model], columns: tuple[str, ...], clause: str, *params: object) -> list[list[Any]]:
    start, conversions = _reader(model, columns)
    database = connections[DEFAULT_DB_ALIAS]
    with database.cursor() as cursor:
        cursor.execute(f"{start} {clause}", _adapted(params, database))
        rows = list(map(list, cursor.cursor.fetchall()))
    for place, convert, column in conversions:
        for row in rows:
            row[place] = convert(row[place], column, database)
    return rows


def instances(model: type[M], clause: str, *params: object) -> list[M]:
    columns = _columns(model)
    return [model.from_db(DEFAULT_DB_ALIAS, columns, row) for row in values(model, columns, clause, *params)]


def first(model: type[M], clause: str, *params: object) -> M | None:
    return next(iter(instances(model, clause, *params)), None)


def locked(model: type[M], pk: object) -> M | None:
    """Reads a row and locks it until the transaction ends. On SQLite the transaction already holds the write lock."""
    return first(model, "WHERE id = %s" + " FOR UPDATE" * (connections[DEFAULT_DB_ALIAS].vendor != "sqlite"), pk)


def insert(instance: M) -> M:
    database, meta = connections[DEFAULT_DB_ALIAS], instance._meta
    fields = [field for field in meta.concrete_fields if not field.primary_key]
    names = ", ".join(f'"{field.column}"' for field in fields)
    with database.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {meta.db_table} ({names}) VALUES {marks(fields)} RETURNING id",
            [field.get_db_prep_save(field.pre_save(instance, True), database) for field in fields],
        )
        instance.pk = cursor.cursor.fetchall()[0][0]
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    return instance


def update(model: type[Model], changes: dict[str, Any], clause: str, *params: object) -> int:
    database, fields = connections[DEFAULT_DB_ALIAS], _fields(model)
    assignments = ", ".join(f'"{fields[name].column}" = %s' for name in changes)
    new = [fields[name].get_db_prep_save(value, database) for name, value in changes.items()]
    with database.cursor() as cursor:
        cursor.execute(f"UPDATE {model._meta.db_table} SET {assignments} {clause}", new + _adapted(params, database))
        return cursor.rowcount


def _adapted(params: Sequence[object], database: Any) -> list[Any]:
    if database.vendor != "sqlite":
        return list(params)
    adapt = database.ops.adapt_datetimefield_value
    return [
        each.hex if isinstance(each, UUID) else adapt(each) if isinstance(each, datetime) else each for each in params
    ]


@cache
def _fields(model: type[Model]) -> dict[str, Any]:
    return {field.attname: field for field in model._meta.concrete_fields}


@cache
def _columns(model: type[Model]) -> tuple[str, ...]:
    return tuple(_fields(model))


@cache
def _reader(model: type[Model], columns: tuple[str, ...]) -> tuple[str, list[tuple[int, Any, Any]]]:
    database, fields = connections[DEFAULT_DB_ALIAS], [_fields(model)[name] for name in columns]
    conversions = [
        (place, convert, field.cached_col)
        for place, field in enumerate(fields)
        for convert in database.ops.get_db_converters(field.cached_col) + field.cached_col.get_db_converters(database)
    ]
    names = ", ".join(f'"{field.column}"' for field in fields)
    return f"SELECT {names} FROM {model._meta.db_table}", conversions
