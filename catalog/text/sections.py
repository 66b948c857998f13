"""Cuts a Markdown policy into sections that can be quoted alone, so that a clause keeps its conditions."""

import re
from collections.abc import Iterator
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from catalog.evidence import Section
from catalog.text.words import sentences

SECTION_LENGTH = 700

_parser = MarkdownIt("commonmark").enable("table")
_LAYOUT_TAG = re.compile(r"</?(?:span|div|p|br|b|i|u|em|strong|small|sup|sub|font|ul|ol|li)\b[^<>]*>|<!--.*?-->", re.S)
# A link whose address is a site generator's placeholder is not a link to Markdown.
_TEMPLATE_LINK = re.compile(r"\[([^\[\]]*)\]\(\{[{%][^()]*\)")


@lru_cache(maxsize=256)
def split_sections(markdown: str) -> tuple[Section, ...]:
    sections: list[Section] = []
    headings: dict[int, str] = {}
    is_open = False
    for node in SyntaxTreeNode(_parser.parse(_TEMPLATE_LINK.sub(r"\1", markdown))).children:
        if node.type == "heading":
            level = int(node.tag[1])
            headings = {above: text for above, text in headings.items() if above < level} | {level: _inline(node)}
            is_open = False
            continue
        for block in _blocks(node):
            # A list means little without the line that introduces it.
            belongs = is_open and (node.type.endswith("list") or sections[-1].text.endswith(":"))
            if belongs or (is_open and len(sections[-1].text) + len(block) <= SECTION_LENGTH):
                sections[-1] = Section(sections[-1].heading, f"{sections[-1].text}\n\n{block}")
            else:
                sections.append(Section(" › ".join(list(headings.values())[-2:]), block))
            is_open = True
    return tuple(sections)


def _blocks(node: SyntaxTreeNode) -> Iterator[str]:
    text = "\n".join(_lines(node)).strip()
    if node.type != "paragraph" or len(text) <= SECTION_LENGTH:
        yield from filter(None, [text])
        return
    piece = ""
    for sentence in sentences(text):
        if piece and len(piece) + len(sentence) > SECTION_LENGTH:
            yield piece
            piece = ""
        piece = f"{piece} {sentence}".strip()
    yield piece


def _lines(node: SyntaxTreeNode) -> list[str]:
    if node.type in ("paragraph", "heading"):
        return [_inline(node)]
    if node.type == "table":
        header, *rows = ([_inline(cell) for cell in row.children] for part in node.children for row in part.children)
        cells = (zip(header, row, strict=True) for row in rows)
        return ["- " + ", ".join(f"{name}: {value}".lstrip(": ") for name, value in row if value) for row in cells]
    if not node.children:
        return [_LAYOUT_TAG.sub(" ", node.content).strip()] if node.token else []
    lines = [line for child in node.children for line in _lines(child)]
    if node.type == "list_item" and lines:
        return [f"- {lines[0]}", *(f"  {line}" for line in lines[1:])]
    return lines


def _inline(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return " "
    if node.type == "image":
        return ""
    if not node.children:
        return _LAYOUT_TAG.sub("", node.content) if node.token else ""
    text = "".join(_inline(child) for child in node.children)
    address = str(node.attrs.get("href", "")) if node.type == "link" else ""
    if address.startswith(("http://", "https://")) and address != text:
        return f"[{text}]({address.replace('(', '%28').replace(')', '%29')})"
    return text
