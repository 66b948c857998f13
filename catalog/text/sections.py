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
    is_open = False  # Whether the next block may be added to the last section.
    document = SyntaxTreeNode(_parser.parse(_TEMPLATE_LINK.sub(r"\1", markdown)))
    for node in document.children:
        if node.type == "heading":
            level = int(node.tag[1])
            headings = {above: text for above, text in headings.items() if above < level}
            headings[level] = _inline(node)
            is_open = False
            continue
        if node.type == "table":
            # A row is found and quoted alone, with the line that introduces its table.
            lead = ""
            if is_open and sections[-1].text.endswith(":"):
                lead = sections[-1].text.rpartition("\n")[2]
                if lead == sections[-1].text:
                    sections.pop()
            for row in _lines(node):
                if row != "- ":
                    sections.append(Section(_path(headings), f"{lead}\n\n{row}".lstrip(), is_row=True))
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
    """Cuts an FAQ's answer, which is plain text, into sections. A short answer is one section."""
    return tuple(Section("", piece) for piece in _pieces(text))


def _path(headings: dict[int, str]) -> str:
    """The two innermost headings, as "Returns › Sale items"."""
    return " › ".join(list(headings.values())[-2:])


def _blocks(node: SyntaxTreeNode) -> Iterator[str]:
    text = "\n".join(_lines(node)).strip()
    return filter(None, _pieces(text) if node.type == "paragraph" else [text])


def _pieces(text: str) -> Iterator[str]:
    """Runs of whole sentences, each about a section long at most."""
    if len(text) <= SECTION_LENGTH:
        yield text
        return
    piece_start = 0
    piece_end = 0
    for start, end in sentence_spans(text):
        if piece_end and end - piece_start > SECTION_LENGTH:
            yield text[piece_start:piece_end]
            piece_start = start
        piece_end = end
    yield text[piece_start:]


def _lines(node: SyntaxTreeNode) -> list[str]:
    if node.type in ("paragraph", "heading"):
        return [_inline(node)]
    if node.type == "table":
        return _table_lines(node)
    if not node.children:
        return [_LAYOUT_TAG.sub(" ", node.content).strip()] if node.token else []
    lines = [line for child in node.children for line in _lines(child)]
    if node.type == "list_item" and lines:
        return [f"- {lines[0]}", *(f"  {line}" for line in lines[1:])]
    return lines


def _table_lines(table: SyntaxTreeNode) -> list[str]:
    """A line for each row, with each cell after its header: "- Zone: Europe, Cost: €5"."""
    row_nodes = [row for part in table.children for row in part.children]
    header, *rows = ([_inline(cell) for cell in row.children] for row in row_nodes)
    lines = []
    for row in rows:
        cells = [f"{name}: {value}".lstrip(": ") for name, value in zip(header, row, strict=True) if value]
        lines.append("- " + ", ".join(cells))
    return lines


def _inline(node: SyntaxTreeNode) -> str:
    """The text of a paragraph, heading or cell on one line. Of its markup, only links to the web are kept."""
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
