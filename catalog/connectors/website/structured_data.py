"""Finds a page's schema.org data, in JSON-LD or microdata, as plain dictionaries."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from bs4 import BeautifulSoup, Tag

from catalog.connectors.records import Node
from catalog.importing.schema import Exact


def things_on(page: BeautifulSoup) -> list[Node]:
    """What the page is about, without the things that those only mention."""
    found: list[Any] = []
    for script in page.select("script[type*='ld+json' i]"):
        with suppress(ValueError, RecursionError):  # One broken block must not lose the others.
            # Themes often leave line breaks in a string, which `strict` would refuse.
            text = script.get_text()
            found += listed(json.loads(text, strict=False, parse_float=Exact, parse_int=Exact, object_hook=_named))
    things = list(_unwrapped(found))
    seen = {kind for thing in things for kind in types_of(thing)}
    scopes = (each for each in page.select("[itemscope]") if each.get("itemprop") in (None, "mainEntity"))
    return things + [thing for thing in map(_microdata, scopes) if seen.isdisjoint(types_of(thing))]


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


def _named(node: Node) -> Node:
    """Some platforms write "Offers" for "offers"."""
    return {name[:1].lower() + name[1:]: value for name, value in node.items()}


def _unwrapped(nodes: list[Any]) -> Iterator[Node]:
    for node in nodes_in(nodes):
        yield node
        yield from _unwrapped([*listed(node.get("@graph")), *listed(node.get("mainEntity"))])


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
    return str(attribute or tag.get_text(" ", strip=True))
