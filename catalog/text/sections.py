"""Cuts a policy or a long answer into sections that can be quoted alone, so that a clause keeps its conditions."""

import re
from collections.abc import Iterator
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from catalog.records import Section
from catalog.text.words import sentence_spans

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
        if node.type == "table":
            # A row is found and quoted alone, with the line that introduces its table.
            lead = sections[-1].text.rpartition("\n")[2] if is_open and sections[-1].text.endswith(":") else ""
            if lead and lead == sections[-1].text:
                sections.pop()
            sections += (
                Section(_path(headings), f"{lead}\n\n{row}".lstrip(), True) for row in _lines(node) if row != "- "
            )
            is_open = False
            continue
        for block in _blocks(node):
            # A list means little without the line that introduces it.
            belongs = is_open and (node.type.endswith("list") or sections[-1].text.endswith(":"))
            if belongs or (is_open and len(sections[-1].text) + len(block) <= SECTION_LENGTH):
                sections[-1] = Section(sections[-1].heading, f"{sections[-1].text}\n\n{block}")
            else:
                sections.append(Section(_path(headings), block))
            is_open = True
    return tuple(sections)


@lru_cache(maxsize=256)
def split_answer(text: str) -> tuple[Section, ...]:
    """An FAQ's answer, which is plain text. Only a long one is cut."""
    return tuple(Section("", piece) for piece in _pieces(text))


def _path(headings: dict[int, str]) -> str:
    return " › ".join(list(headings.values())[-2:])


def _blocks(node: SyntaxTreeNode) -> Iterator[str]:
    text = "\n".join(_lines(node)).strip()
    return filter(None, _pieces(text) if node.type == "paragraph" else [text])


def _pieces(text: str) -> Iterator[str]:
    """Runs of whole sentences, each about a section long at most."""
    first = last = 0
    for start, end in sentence_spans(text) if len(text) > SECTION_LENGTH else ():
        if last and end - first > SECTION_LENGTH:
            yield text[first:last]
            first = start
        last = end
    yield text[first:]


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
