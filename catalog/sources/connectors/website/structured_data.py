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
    """Leaves out the things that are only mentioned, such as a related product."""
    markup, found, nodes = Markup(), list[Any](), list[Node]()
    for script in page.select("script[type*='ld+json' i]"):
        try:
            found += _values_in(script.get_text(), nodes)
        except (ValueError, RecursionError):  # One broken block must not lose the others.
            markup.broken.append(script.get_text())
    _resolve_references(nodes)
    markup.things = _reached(found, _PARTS)
    seen = {kind for thing in markup.things for kind in types_of(thing)}
    scopes = (each for each in page.select("[itemscope]") if each.get("itemprop") in (None, "mainEntity"))
    markup.things += [thing for thing in map(_microdata, scopes) if seen.isdisjoint(types_of(thing))]
    own = set(map(id, markup.things))
    markup.members = [node for node in _reached(markup.things, _MEMBERS) if id(node) not in own]
    return markup


def _values_in(block: str, nodes: list[Node]) -> list[Any]:
    """The JSON values of one script. Each object in them is also added to `nodes`."""

    def named(node: Node) -> Node:
        """Some platforms write "Offers" for "offers"."""
        nodes.append({name[:1].lower() + name[1:]: value for name, value in node.items()})
        return nodes[-1]

    # Themes often leave line breaks in a string, which `strict` would refuse.
    decoder = json.JSONDecoder(strict=False, parse_float=Exact, parse_int=Exact, object_hook=named)
    text = _STRING_OR_NOISE.sub(lambda found: found[1] or "", block)
    values, place = [], 0
    while (gap := _BETWEEN_VALUES.match(text, place)) and gap.end() < len(text):
        value, place = decoder.raw_decode(text, gap.end())
        values += listed(value)
    return values


def _resolve_references(nodes: list[Node]) -> None:
    """A node that has only an `@id` and perhaps a type stands for the fuller one with that id."""
    with_an_id = [node for node in nodes if isinstance(node.get("@id"), str)]
    fullest = {node["@id"]: node for node in sorted(with_an_id, key=len)}
    for node in with_an_id:
        if node.keys() <= {"@id", "@type"}:
            node.update(fullest[node["@id"]])


def _reached(start: list[Any], properties: tuple[str, ...]) -> list[Node]:
    """These nodes, and all that the properties lead to. References may lead in a circle."""
    found: dict[int, Node] = {}
    waiting = nodes_in(start)[::-1]
    while waiting:
        if id(node := waiting.pop()) not in found:
            found[id(node)] = node
            waiting += [each for name in properties for each in nodes_in(node.get(name))][::-1]
    return list(found.values())


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def nodes_in(value: Any) -> list[Node]:
    return [each for each in listed(value) if isinstance(each, dict)]


def types_of(node: Node) -> set[str]:
    return {term(each) for each in listed(node.get("@type"))}


def term(value: Any) -> str:
    """The last word of "https://schema.org/InStock"."""
    return text_of(value, "@id").replace(":", "/").rpartition("/")[2]


def text_of(value: Any, name: str = "name") -> str:
    """A property may hold text, a thing that has a name, or a list of either."""
    first = next(iter(listed(value)), "")
    first = next(iter(listed(first.get(name, first.get("@value")))), "") if isinstance(first, dict) else first
    return first if isinstance(first, Exact) else first.strip() if isinstance(first, str) else ""


def _microdata(scope: Tag) -> Node:
    node: Node = {"@type": str(scope.get("itemtype", "")).split()}
    waiting = scope.find_all(True, recursive=False)[::-1]
    while waiting:
        tag = waiting.pop()
        for name in str(tag.get("itemprop", "")).split():
            node.setdefault(name, []).append(_microdata(tag) if tag.has_attr("itemscope") else _value(tag))
        waiting += [] if tag.has_attr("itemscope") else tag.find_all(True, recursive=False)[::-1]
    return node


def _value(tag: Tag) -> str:
    is_a_link = tag.name != "a" or tag.get("itemprop") in ("url", "image", "availability")
    attribute = tag.get("content") or (is_a_link and tag.get("href")) or tag.get("src") or tag.get("value")
    if not attribute and tag.find("sup"):
        spell_out_superscripts(tag)
        return " ".join(tag.get_text().split())
    return str(attribute or tag.get_text(" ", strip=True))
