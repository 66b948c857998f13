"""Finds a page's schema.org data, in JSON-LD or microdata, as plain dictionaries."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from bs4 import BeautifulSoup, Tag

from catalog.importing.html_figures import spell_out_superscripts
from catalog.importing.schema import Exact
from catalog.sources.connectors.shop_data import Node

# A string, which stays, or what templates leave round and inside JSON: wrappers, comments and a last comma.
_STRING_OR_NOISE = re.compile(
    r"""("(?:\\.|[^"\\])*+"?)|(?://[ \t]*+)?(?:<!\[CDATA\[|<!--)|\]\]>|-->|/\*.*?(?:\*/|\Z)|//[^\n]*|,(?=\s*+[}\]])""",
    re.S,
)
_BETWEEN_VALUES = re.compile(r"[\s;,]*")
_PARTS = ("@graph", "mainEntity")
_MEMBERS = ("itemListElement", "item", "hasOfferCatalog", "makesOffer")


@dataclass
class Markup:
    things: list[Node] = field(default_factory=list)  # What the page is about.
    members: list[Node] = field(default_factory=list)  # What its lists hold.
    broken: list[str] = field(default_factory=list)  # The blocks that are not JSON.


def markup_of(page: BeautifulSoup) -> Markup:
    """Returns the page's schema.org data, without the things that are only mentioned, such as a related product."""
    markup = Markup()
    values: list[Any] = []
    nodes: list[Node] = []
    for script in page.select("script[type*='ld+json' i]"):
        try:
            values += _values_in(script.get_text(), nodes)
        except (ValueError, RecursionError):  # One broken block must not lose the others.
            markup.broken.append(script.get_text())
    _resolve_references(nodes)
    markup.things = _reachable_nodes(values, _PARTS)
    json_types = {kind for thing in markup.things for kind in types_of(thing)}
    for scope in page.select("[itemscope]"):
        if scope.get("itemprop") in (None, "mainEntity"):
            thing = _microdata(scope)
            if json_types.isdisjoint(types_of(thing)):
                markup.things.append(thing)
    thing_ids = set(map(id, markup.things))
    markup.members = [node for node in _reachable_nodes(markup.things, _MEMBERS) if id(node) not in thing_ids]
    return markup


def _values_in(block: str, nodes: list[Node]) -> list[Any]:
    """The JSON values of one script. Each object in them is also added to `nodes`."""

    def add_node(node: Node) -> Node:
        """Lowers the first letter of each name, as some platforms write "Offers" for "offers", and notes the node."""
        nodes.append({name[:1].lower() + name[1:]: value for name, value in node.items()})
        return nodes[-1]

    # Themes often leave line breaks in a string, which `strict` would refuse.
    decoder = json.JSONDecoder(strict=False, parse_float=Exact, parse_int=Exact, object_hook=add_node)
    text = _STRING_OR_NOISE.sub(lambda match: match[1] or "", block)
    values = []
    position = 0
    while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
        value, position = decoder.raw_decode(text, gap.end())
        values += as_list(value)
    return values


def _resolve_references(nodes: list[Node]) -> None:
    """Fills in each node that has only an `@id`, and perhaps a type, from the fullest node with that id."""
    with_an_id = [node for node in nodes if isinstance(node.get("@id"), str)]
    fullest = {node["@id"]: node for node in sorted(with_an_id, key=len)}
    for node in with_an_id:
        if node.keys() <= {"@id", "@type"}:
            node.update(fullest[node["@id"]])


def _reachable_nodes(start: list[Any], properties: tuple[str, ...]) -> list[Node]:
    """Returns these nodes and all that the properties lead to, each once, as references may lead in a circle."""
    visited: dict[int, Node] = {}
    stack = nodes_in(start)[::-1]
    while stack:
        node = stack.pop()
        if id(node) not in visited:
            visited[id(node)] = node
            children = [child for name in properties for child in nodes_in(node.get(name))]
            stack += reversed(children)
    return list(visited.values())


def as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    if value is None:
        return []
    return [value]


def nodes_in(value: Any) -> list[Node]:
    return [member for member in as_list(value) if isinstance(member, dict)]


def first_node(value: Any, default: Node) -> Node:
    nodes = nodes_in(value)
    return nodes[0] if nodes else default


def types_of(node: Node) -> set[str]:
    return {short_name(kind) for kind in as_list(node.get("@type"))}


def short_name(value: Any) -> str:
    """Returns the last part of a schema.org name, such as "InStock" for "https://schema.org/InStock"."""
    return text_of(value, "@id").replace(":", "/").rpartition("/")[2]


def text_of(value: Any, name: str = "name") -> str:
    """Returns the text of a property, or "". It may hold text, a thing with its text under `name`, or a list."""
    first = _first_value(value)
    if isinstance(first, dict):
        first = _first_value(first.get(name, first.get("@value")))
    if isinstance(first, Exact):
        return first
    if isinstance(first, str):
        return first.strip()
    return ""


def _first_value(value: Any) -> Any:
    values = as_list(value)
    return values[0] if values else ""


def _microdata(scope: Tag) -> Node:
    node: Node = {"@type": str(scope.get("itemtype", "")).split()}
    stack = scope.find_all(True, recursive=False)[::-1]
    while stack:
        tag = stack.pop()
        for name in str(tag.get("itemprop", "")).split():
            value = _microdata(tag) if tag.has_attr("itemscope") else _value(tag)
            node.setdefault(name, []).append(value)
        if not tag.has_attr("itemscope"):
            stack += tag.find_all(True, recursive=False)[::-1]
    return node


def _value(tag: Tag) -> str:
    is_a_link = tag.name != "a" or tag.get("itemprop") in ("url", "image", "availability")
    href = tag.get("href") if is_a_link else None
    attribute = tag.get("content") or href or tag.get("src") or tag.get("value")
    if not attribute and tag.find("sup"):
        spell_out_superscripts(tag)
        return " ".join(tag.get_text().split())
    return str(attribute or tag.get_text(" ", strip=True))
