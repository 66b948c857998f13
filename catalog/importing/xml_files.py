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
            if _local(element.tag) in ("item", "entry"):
                # Where both are given, g:title wins over title.
                fields = sorted(element, key=lambda child: "base.google" in child.tag)
                records.append({_local(each.tag).replace("summary", "description"): _value(each) for each in fields})
                refuse_past_row_limit(len(records))
                element.clear()
    except DefusedXmlException:
        raise BadValue("it declares XML entities, which are not allowed.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise error if isinstance(error, BadValue) else BadValue(f"it is not well-formed XML ({error}).") from None
    table = table_of_records(name, records, "item")
    if not {"id", "name", "price"} <= FORMATS["google"].columns_for(table.places).keys():
        raise BadValue("this XML is not a Google Merchant feed: it needs items with g:id, a title and g:price.")
    return table


def _value(field: Element) -> str:
    if not len(field):
        return field.text or field.get("href", "")
    parts = {_local(part.tag): (part.text or "").strip() for part in field}
    return ":".join(parts.get(name, "") for name in _PARTS.get(_local(field.tag), ())).rstrip(":")


def _local(tag: str) -> str:
    return tag.rpartition("}")[2]
