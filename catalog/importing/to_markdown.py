"""Turns HTML, DOCX and plain text into Markdown, keeping the headings that a policy is split by."""

import io
import re
from collections.abc import Iterator, Sequence

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from catalog.importing.html_figures import fill_spanned_cells, spell_out_superscripts
from catalog.importing.schema import BadValue

LONGEST_HEADING = 90
MAX_DEPTH = 400
HIDDEN_HTML = (
    "[hidden]:not([hidden=until-found]), [style*='display:none' i], [style*='display: none' i], "
    "[style*='visibility:hidden' i], [style*='visibility: hidden' i]"
)
STRUCK_OUT = "del, s, strike, [style*=line-through i]"
_FURNITURE = (
    "script, style, template, noscript, nav, aside, svg, iframe, img, select, input, "
    f"button, textarea, form label, [role=search], {HIDDEN_HTML}, {STRUCK_OUT}, "
    "[role=navigation], [role=banner], [role=contentinfo], [role=dialog], [class*=cookie-banner], [class*=breadcrumb]"
)
_PRESSABLE = (
    "[onclick], [role=button], [aria-expanded], [data-toggle], [data-bs-toggle], a[href^='#'], a[href^=javascript], "
    "dt, [class*=accordion i], [class*=toggle i], [class*=collaps i], [class*=faq i], [class*=question i]"
)
_FRAMES = ("nav", "aside", "header", "footer", "select", "svg")
_HEADING = re.compile(r"^h\d$")
_LIST_MARK = re.compile(r"[-*•●▪◦\x7f\uf0b7]\s+")


def from_html(html: str) -> str:
    page = BeautifulSoup(html, "html.parser")
    _bound_the_nesting(page)
    title = page.title.get_text(" ", strip=True) if page.title else ""
    content = _main_content(page)
    # The page's own header and footer go. An article's header holds its title.
    frame = [
        tag
        for tag in content.select("head, header, footer")
        if not (tag.name == "header" and content.name in ("main", "article"))
    ]
    _open_panels(content)
    _open_panels_without_a_button(content)
    _unwrap_layout_tables(content)
    for tag in [*content.select(_FURNITURE), *frame]:
        tag.extract()
    for tag in list(_menus_and_forms(content)):
        tag.extract()
    spell_out_superscripts(content)
    fill_spanned_cells(content)
    for tag in content.select("summary, dt"):
        tag.name = "h3"
    for part in content.select(":is(ul, ol, li):has(h2, h3, h4, h5)"):
        part.name = "div"  # An accordion is often a list, in which a heading would not start a section.
    for paragraph in content.select("p"):
        # People often make a heading by setting a line in bold.
        if _is_a_bold_heading(paragraph):
            paragraph.name = "h3"
    markdown = MarkdownConverter(heading_style="ATX", escape_misc=True, table_infer_header=True).convert_soup(content)
    return f"# {title}\n\n{markdown}" if title and not content.h1 else markdown


def _main_content(page: BeautifulSoup) -> Tag:
    if main := page.select_one("main, [role=main]"):
        return main
    articles = page.select("article")
    if len(articles) == 1:
        return articles[0]
    return page.body or page


def _is_a_bold_heading(paragraph: Tag) -> bool:
    bold = paragraph.find(["strong", "b"])
    text = paragraph.get_text().strip()
    if not bold or bold.get_text().strip() != text:
        return False
    return may_be_heading(text) and not paragraph.find_parent(["td", "th", "li"])


def _bound_the_nesting(page: Tag) -> None:
    """Removes menus and other frames that are nested too deeply, and raises RecursionError if the content is.

    Some steps take time that grows with the depth. Unclosed tags count as nested, so a long menu may be deep.
    """
    places: dict[int, tuple[int, Tag | None]] = {id(page): (0, None)}  # Each tag's depth, and the frame that it is in.
    too_deep = {}
    for tag in page.find_all():
        depth, frame = places[id(tag.parent)]
        if frame is None and tag.name in _FRAMES:
            places[id(tag)] = depth + 1, tag
        else:
            places[id(tag)] = depth + 1, frame
        if depth >= MAX_DEPTH:
            if frame is None:
                raise RecursionError(f"its tags are nested over {MAX_DEPTH} deep")
            too_deep[id(frame)] = frame
    for frame in too_deep.values():
        frame.extract()


def _open_panels(content: Tag) -> None:
    """Turns the button of each accordion or tab into a heading, and shows the panel that it would open."""
    by_id = {str(panel["id"]): panel for panel in content.select("[id]:not([role=dialog])")}
    for button in content.select("button, [aria-controls], a[role=tab]"):
        heading = button.find_parent(_HEADING)
        following = button.find_next_sibling()
        is_closed = isinstance(following, Tag) and following.css.match(HIDDEN_HTML) and not following.has_attr("role")
        panel_id = str(button.get("aria-controls") or button.get("href")).removeprefix("#")
        panel = by_id.get(panel_id)
        inner = button.find(_HEADING)
        if not panel and (is_closed or inner):
            panel = following
        if panel:
            # What is hidden may be a wrapper inside the panel.
            for part in [panel, *panel.select(f":scope > :only-child:is({HIDDEN_HTML})")]:
                part.attrs = {}
        if inner and panel:
            button.string = button.get_text(" ", strip=True)
        if heading or panel:
            button.attrs = {}
            button.name = "span" if heading else "h3"
        if panel and not heading and not any(parent is button for parent in panel.parents):
            panel.insert_before(button.extract())  # A row of tabs stands apart from its panels.


def _open_panels_without_a_button(content: Tag) -> None:
    """Shows the panels that a script opens, and turns their titles into headings.

    What is hidden is a panel if it follows something to press, or one of several questions.
    """
    hidden = content.select(f":is({HIDDEN_HTML}):not([role], span, input, script, template)")
    titled = [(title, panel) for panel in hidden if (title := _title_before(panel))]
    questions = {id(title) for title, _ in titled if title.get_text().rstrip(" \n+-–▾▼").endswith(("?", "？"))}
    for title, panel in titled:
        if _is_pressable(title) or (id(title) in questions and len(questions) > 1):
            for part in title.select(f"{STRUCK_OUT}, {HIDDEN_HTML}"):
                part.extract()
            panel.attrs = {}
            title.attrs = {}
            title.string = title.get_text(" ", strip=True).strip(" +▾▼")
            if not _HEADING.match(title.name):
                title.name = "h3"


def _title_before(panel: Tag) -> Tag | None:
    """Returns the short line just before a panel, or None. A neighbour of the same class is another panel."""
    title = panel.find_previous_sibling()
    if not isinstance(title, Tag) or title.css.match(HIDDEN_HTML):
        return None
    is_a_twin = panel.has_attr("class") and panel.get("class") == title.get("class")
    is_short = 0 < len(title.get_text(" ", strip=True)) <= 2 * LONGEST_HEADING
    return title if is_short and not is_a_twin else None


def _is_pressable(title: Tag) -> bool:
    """Whether the whole title is something to press. A sentence with a link in it is not."""
    words = re.findall(r"\w+", title.get_text(" "))
    parts = title.select(_PRESSABLE)
    return title.css.match(_PRESSABLE) or any(re.findall(r"\w+", part.get_text(" ")) == words for part in parts)


def _unwrap_layout_tables(content: Tag) -> None:
    """Turns a table that holds another, or the page's title, into divs: it only places things side by side."""
    for table in content.select("table:has(table, h1)"):
        for part in table.select("tbody, tr, td, th"):
            if part.find_parent("table") is table:
                part.name = "div"
        table.name = "div"


def _menus_and_forms(content: Tag) -> Iterator[Tag]:
    """Yields what can hold nothing of a policy: links before the first heading, and forms without a sentence."""
    heading = content.select_one("h1, h2")
    before_heading = heading.find_all_previous(["div", "ul", "ol", "a"]) if heading else ()
    for tag in before_heading:
        links = [tag] if tag.name == "a" else tag.select("a[href]")
        is_inside = any(parent is content for parent in tag.parents) and not tag.select_one("h1, h2")
        is_a_link = tag.name == "a" and tag.find_parent(["p", "td"]) is None
        if is_inside and (is_a_link or len(links) > 1) and sum(map(_letters, links)) > 0.6 * _letters(tag):
            yield tag
    yield from (form for form in content.select("form") if not re.search(r"[.。\d]", form.get_text()))


def _letters(tag: Tag) -> int:
    return sum(map(str.isalnum, tag.get_text()))


def from_docx(data: bytes) -> str:
    import mammoth

    try:
        skip_images = mammoth.images.img_element(lambda image: {})
        return from_html(
            mammoth.convert_to_html(io.BytesIO(data), style_map="p.Title => h1:fresh", convert_image=skip_images).value
        )
    except BadValue:
        raise
    except Exception as error:  # mammoth lets through whatever a damaged part makes its parser raise.
        raise BadValue(f"it is not a readable DOCX document ({error}).") from None


def from_text(text: str) -> str:
    """Returns plain text as Markdown. A short line that stands alone, is underlined or is in capitals is a heading."""
    lines = [line.strip() for line in text.strip().split("\n")]
    marked = []
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        is_set_off = (not before or line.isupper() or line.endswith("?")) and not after[:1].islower()
        if not re.fullmatch("[-=_*]{3,}", line):
            marked.append((line, is_set_off and may_be_heading(line) and not _LIST_MARK.match(line)))
    return as_markdown(marked)


def may_be_heading(line: str) -> bool:
    """Whether a line could be a heading. One with a figure, such as "Express: $15", must stay in the text."""
    has_figure = bool(re.search(r"\d", re.sub(r"^[\d.]+\)? ", "", line))) and not line.endswith("?")
    return 0 < len(line) <= LONGEST_HEADING and not line.endswith((".", ",", ";", ":", "!")) and not has_figure


def as_markdown(parts: Sequence[tuple[str, bool] | list[list[str]]]) -> str:
    """Joins lines and tables into Markdown. The first heading is the title.

    Each part is a line with whether it is a heading, or the rows of a table.
    """
    blocks: list[str] = []
    for number, part in enumerate(parts):
        if isinstance(part, list):
            rows = [f"| {' | '.join(map(_escaped, row))} |" for row in part]
            blocks += ["", rows[0], "|" + " --- |" * len(part[0]), *rows[1:], ""]
            continue
        line, is_heading = part
        list_mark = _LIST_MARK.match(line)
        text = _escaped(line[list_mark.end() :] if list_mark else line)
        # A heading with nothing under it would be lost, so the last line is always text.
        if is_heading and number < len(parts) - 1:
            level = "##" if blocks else "#"
            blocks.append(f"\n{level} {text}\n")
        elif list_mark:
            blocks.append(f"- {text}")
        else:
            blocks.append(text)
    return "\n".join(blocks)


def _escaped(text: str) -> str:
    return re.sub(r"[\\*_`\[\]<>#|]", r"\\\g<0>", text)
