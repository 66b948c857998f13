"""Checks what an operator chose for an import, on the command line or in the admin."""

from typing import Any

from catalog.importing import cells
from catalog.importing.headings import column_name
from catalog.importing.prices import currency_code
from catalog.importing.schema import ROLES, BadValue, Options

DECIMAL_MARKS = {"point": ".", "comma": ","}


def options_from(chosen: dict[str, Any]) -> Options:
    encoding = chosen.get("encoding", "")
    try:
        b"abcd".decode(encoding or "utf-8", "ignore")
    except (LookupError, ValueError):
        raise BadValue(f"There is no encoding called “{encoding}”.") from None
    return Options(
        currency=currency_code(chosen["currency"]) if chosen.get("currency") else "",
        decimal_mark=DECIMAL_MARKS.get(chosen.get("decimal_mark", ""), ""),
        date_order=chosen.get("date_order", ""),
        encoding=encoding,
        shop_url=cells.link(chosen.get("shop_url", ""), "the shop's address"),
        source=chosen.get("source", ""),
        columns=dict(map(_column, chosen.get("column", ()))),
        publish=frozenset(map(column_name, chosen.get("publish", ()))),
        replace_policies=bool(chosen.get("replace_policies")),
    )


def _column(choice: str) -> tuple[str, str]:
    heading, _, role = choice.rpartition("=")
    if not column_name(heading) or role.strip() not in ROLES:
        raise BadValue(f"Write a column as HEADING=ROLE, not “{choice}”. The roles are: {', '.join(ROLES)}.")
    return column_name(heading), role.strip()
