"""JSON and JSON Lines as a list of records. Numbers keep their digits, and never pass through a float."""

import json
from typing import Any

from catalog.importing.headings import FORMATS, column_name
from catalog.importing.schema import BadValue, Exact
from catalog.importing.tables import refuse_past_row_limit


def parse(text: str) -> Any:
    try:
        return json.loads(text, parse_float=Exact, parse_int=Exact, parse_constant=str)
    except RecursionError:
        raise BadValue("it is nested too deeply.") from None


def read_records(text: str) -> list[dict[str, Any]]:
    try:
        content = parse(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise BadValue(f"line {error.lineno} is not valid JSON ({error.msg}).") from None
        content = _lines(text)
    if isinstance(content, dict):
        content = _records_in(content)
    if not content or not isinstance(content, list) or not all(isinstance(record, dict) for record in content):
        raise BadValue("it must be a list of objects, or one object on each line.")
    refuse_past_row_limit(len(content))
    return content


def _records_in(outer: dict[str, Any]) -> list[Any]:
    """Returns the list of records inside an object. An object with no such list is itself the only record."""
    lists = [value for value in outer.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) > 1:
        raise BadValue("it holds several lists. Put each in a file of its own.")
    if not lists:
        return [outer]
    # A currency beside the list holds for each record that names none.
    shared = {name: value for name, value in outer.items() if _names_a_currency(column_name(name))}
    return [_with_currency(record, shared) for record in lists[0]]


def _names_a_currency(name: str) -> bool:
    return "currency" in FORMATS["items"].columns_for([name])


def _with_currency(record: Any, shared: dict[str, Any]) -> Any:
    if not shared or not isinstance(record, dict):
        return record
    has_its_own = any("currency" in name or _names_a_currency(name) for name in map(column_name, flattened(record)))
    return record if has_its_own else record | shared


def _lines(text: str) -> list[Any]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    refuse_past_row_limit(len(lines))
    records = []
    for number, line in lines:
        try:
            records.append(parse(line))
        except json.JSONDecodeError as error:
            raise BadValue(f"line {number} is not valid JSON ({error.msg}).") from None
    return records


def flattened(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """Returns a record as cells by their column, so that {"price": {"amount": 5}} has the column price_amount."""
    flat: dict[str, str] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat |= flattened(value, "" if name == "attributes" else f"{prefix}{name}_")
        elif isinstance(value, list) and any(isinstance(part, dict | list) for part in value):
            raise BadValue(f"“{name}” is a list of objects. Give each variant a record of its own.")
        elif isinstance(value, list):
            flat[prefix + name] = ", ".join(str(part) for part in value if part is not None)
        elif value is None:
            flat[prefix + name] = ""
        elif isinstance(value, str):  # An Exact must keep its type.
            flat[prefix + name] = value
        else:
            flat[prefix + name] = str(value)
    return flat
