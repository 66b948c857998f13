"""Reads a WordPress list to its end. Pages go by offset, so a deletion during the read would hide another product."""

from collections.abc import Callable
from typing import TypeVar

from catalog.importing.schema import BadValue
from catalog.sources.connectors.http import Response
from catalog.sources.connectors.shop_data import Node

T = TypeVar("T")
PER_PAGE = 100
MAX_PAGES = 1000


def read_list(get: Callable[..., Response], convert: Callable[[Node], T], **query: object) -> list[T]:
    """Reads every page of a list, and all of them once more if the count does not match the shop's total.

    `get` takes the query's parameters. Only what `convert` returns is kept, as the pages are large.
    """
    for _ in range(2):
        by_id: dict[str, T] = {}
        totals = set()
        for page in range(1, MAX_PAGES + 1):
            response = get(**query, per_page=PER_PAGE, page=page, orderby="id", order="asc")
            nodes = response.json()
            if not isinstance(nodes, list):
                raise BadValue(f"Page {page} of the shop's list is not a list. A firewall may be in the way.")
            by_id |= {node["id"]: convert(node) for node in nodes}
            total = response.headers.get("X-WP-Total")
            totals.add(total)
            if total:
                is_last_page = page * PER_PAGE >= int(total)
            else:
                is_last_page = len(nodes) < PER_PAGE
            if is_last_page:
                break
        else:
            raise BadValue(f"The shop's list is longer than the limit of {PER_PAGE * MAX_PAGES:,}.")
        gives_no_total = totals == {None}
        if gives_no_total or totals == {str(len(by_id))}:
            return list(by_id.values())
    raise BadValue(f"The shop gave {len(by_id):,} entries of a list that it says has {total}. It will be read again.")
