"""A Google Merchant feed in RSS or Atom, as the table that its text form would be."""

import io
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from catalog.importing.headings import FORMATS
from catalog.importing.schema import BadValue
from catalog.importing.tables import Table, refuse_past_row_limit, table_of_records

# The text form joins the parts of these fields with colons, in this order.
_PARTS = {
    "installment": ("months", "amount", "downpayment"),
    "subscription_cost": ("period", "period_length", "amount"),
    "structured_title": ("content",),
    "structured_description": ("content",),
}


def table_from_xml(name: str, data: bytes) -> Table:
    records = []
    try:
        for _, element in iterparse(io.BytesIO(data.lstrip())):
            if _local_name(element.tag) in ("item", "entry"):
                records.append(_record(element))
                refuse_past_row_limit(len(records))
                element.clear()
    except DefusedXmlException:
        raise BadValue("it declares XML entities, which are not allowed.") from None
    except BadValue:
        raise
    except (ParseError, ValueError, LookupError) as error:
        raise BadValue(f"it is not well-formed XML ({error}).") from None
    table = table_of_records(name, records, "item")
    if not {"id", "name", "price"} <= FORMATS["google"].columns_for(table.places).keys():
        raise BadValue("this XML is not a Google Merchant feed: it needs items with g:id, a title and g:price.")
    return table


def _record(item: Element) -> dict[str, str]:
    record = {}
    # Where both are given, g:title wins over title.
    for field in sorted(item, key=lambda child: "base.google" in child.tag):
        name = _local_name(field.tag).replace("summary", "description")
        record[name] = _value(field)
    return record


def _value(field: Element) -> str:
    if len(field) == 0:
        return field.text or field.get("href", "")
    parts = {_local_name(part.tag): (part.text or "").strip() for part in field}
    order = _PARTS.get(_local_name(field.tag), ())
    return ":".join(parts.get(name, "") for name in order).rstrip(":")


def _local_name(tag: str) -> str:
    """Returns a tag's name without its namespace."""
    return tag.rpartition("}")[2]
