"""Reads a WordPress list to its end. Pages go by offset, so a deletion during the read would hide another product."""

from collections.abc import Callable
from typing import TypeVar

from catalog.importing.schema import BadValue
from catalog.sources.connectors.http import Response
from catalog.sources.connectors.shop_data import Node

T = TypeVar("T")
PER_PAGE, MAX_PAGES = 100, 1000


def read_list(get: Callable[..., Response], convert: Callable[[Node], T], **query: object) -> list[T]:
    """`get` takes the query's parameters. Only what `convert` returns is kept, as the pages are large."""
    for _ in range(2):
        found: dict[str, T] = {}
        totals = set()
        for page in range(1, MAX_PAGES + 1):
            response = get(**query, per_page=PER_PAGE, page=page, orderby="id", order="asc")
            if not isinstance(nodes := response.json(), list):
                raise BadValue(f"Page {page} of the shop's list is not a list. A firewall may be in the way.")
            found |= {node["id"]: convert(node) for node in nodes}
            totals.add(total := response.headers.get("X-WP-Total"))
            if page * PER_PAGE >= int(total) if total else len(nodes) < PER_PAGE:
                break
        else:
            raise BadValue(f"The shop's list is longer than the limit of {PER_PAGE * MAX_PAGES:,}.")
        if totals in ({None}, {str(len(found))}):
            return list(found.values())
    raise BadValue(f"The shop gave {len(found):,} entries of a list that it says has {total}. It will be read again.")
