"""A policy or a page of FAQs, from Markdown with optional front matter. Other documents are converted first."""

import re
from pathlib import PurePath
from typing import Any

import yaml

from catalog.importing import cells, privacy
from catalog.importing.headings import FORMATS, column_name, has_word, speaks_of_costs
from catalog.importing.offers import check_period
from catalog.importing.price_headings import rank_of
from catalog.importing.schema import BadValue, IncomingEntry, Options, Reading
from catalog.records import FAQ, POLICY
from catalog.text.sections import split_sections

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)", re.S)
_TITLE = re.compile(r"^# +(.+?)[ #]*$|^(\S.*)\n={3,} *$", re.M)
_TABLE = re.compile(r"^\|.*\n\|[-:| ]+(?:\n\|.*)+", re.M)
# A converted document has no front matter, so only its title or name can say that it holds FAQs.
_FAQ_PAGE = re.compile(r"\bfaqs?\b|frequently asked", re.I)
# Headings that mark a table as a list of goods, whose other columns may be private.
_GOODS = ("product", "item", "article")
# The names that front matter may give to the two ends of a policy's period.
_PERIOD = {"starts": ("starts", "valid_from", "effective_from"), "ends": ("ends", "valid_until", "valid_to", "expires")}


def read(
    path: PurePath,
    name: str,
    markdown: str,
    options: Options,
    reading: Reading,
    was_converted: bool = False,
    is_a_web_page: bool = False,
) -> list[IncomingEntry]:
    front: dict[str, str] = {}
    if was_converted:
        body = markdown.strip()
    else:
        front, body = _split_front_matter(markdown)
    if not is_a_web_page:  # That is public already.
        body = _TABLE.sub(lambda table: _without_private_columns(table[0], options, reading), body)
    if not split_sections(body):
        raise BadValue("it has no text.")
    key = options.key or key_of(path)
    title = cells.one_line(front.get("title") or _first_heading(body) or re.sub("[-_]+", " ", key).capitalize())
    fields = _settings(front, options)
    # A Markdown file is a policy unless it says otherwise. Other formats have only their name to go by.
    is_faq = front.get("kind", "").lower() == FAQ
    if was_converted and _FAQ_PAGE.search(f"{title} {key.replace('_', ' ')}"):
        is_faq = True
    answers = _answers(body) if is_faq else {}
    if answers:
        return [
            IncomingEntry(FAQ, f"{key}: {question}", name, fields | {"title": question, "body": answer})
            for question, answer in answers.items()
        ]
    return [IncomingEntry(POLICY, key, name, fields | {"title": title, "body": body})]


def _first_heading(body: str) -> str:
    heading = _TITLE.search(body)
    if not heading:
        return ""
    return re.sub(r"[*\\]", "", heading[1] or heading[2])


def _without_private_columns(table: str, options: Options, reading: Reading) -> str:
    """Holds back the columns of a list of goods, as in any other file. A table of zones or fees stays as it is."""
    rows = [re.split(r"(?<!\\)\|", line) for line in table.split("\n")]
    headings = [heading.strip(" *") for heading in rows[0]]
    names = [column_name(heading) for heading in headings]
    roles = FORMATS["items"].columns_for(names)
    if not _lists_goods(headings, roles):
        return table
    private = set()
    for place, heading in enumerate(headings):
        is_a_price = rank_of(heading) and not speaks_of_costs(heading)
        is_first = place == 1 and "name" not in roles  # It names the rows.
        if heading and not (is_a_price or is_first or names[place] in roles.values()):
            first_value = rows[2][place].strip() if place < len(rows[2]) else ""
            example = first_value or heading
            use = privacy.decide(names[place], heading, example, privacy.reason_against(heading), options, reading)
            if use is not privacy.Use.TOLD:
                private.add(place)
    lines = []
    for row in rows:
        lines.append("|".join(cell for place, cell in enumerate(row) if place not in private))
    return "\n".join(lines)


def _lists_goods(headings: list[str], roles: dict[str, str]) -> bool:
    """Whether a document's table is a list of goods, which may have private columns.

    A document is written for customers, so this needs evidence. Where Cost is the only amount, they pay it.
    """
    amounts = [heading for heading in headings if rank_of(heading)]
    prices = [heading for heading in amounts if not speaks_of_costs(heading)]
    name = roles.get("name", "")
    names_goods = bool(name) and (name.startswith(_GOODS) or not has_word(name, "thing"))  # Not Service or Plan.
    counts_stock = "sku" in roles or "stock" in roles
    if prices:
        is_priced = names_goods and any(has_word(heading, "price") or rank_of(heading) == "paid" for heading in prices)
        return is_priced or counts_stock or any(map(speaks_of_costs, headings))
    is_for_the_trade = any(has_word(heading, "trade") for heading in headings)
    return bool(amounts) and (is_for_the_trade or (names_goods and counts_stock))


def key_of(path: PurePath) -> str:
    return path.parent.name if path.stem.lower() == "index" and path.parent.name else path.stem


def _settings(front: dict[str, str], options: Options) -> dict[str, Any]:
    is_draft = cells.yes_or_no(front.get("draft", ""), "draft", when_empty=False)
    is_active = cells.yes_or_no(front.get("active", front.get("published", "")), "active")
    fields: dict[str, Any] = {"active": is_active and not is_draft}
    period = {field: _first_value(front, names) for field, names in _PERIOD.items()}
    dates = cells.DateReader(period.values(), options)
    for field, value in period.items():
        fields[field] = dates.moment(value, is_end=field == "ends") if value else ""
    check_period(fields["starts"], fields["ends"])
    if front.get("url", "").startswith("http"):
        fields["url"] = cells.link(front["url"], "url")
    return fields


def _first_value(front: dict[str, str], names: tuple[str, ...]) -> str:
    for name in names:
        if front.get(name):
            return front[name]
    return ""


def _answers(body: str) -> dict[str, str]:
    """Each heading with the text under it, if most headings are questions."""
    answers: dict[str, str] = {}
    for section in split_sections(body):
        heading = section.own_heading or "About these questions"
        answers[heading] = f"{answers.get(heading, '')}\n\n{section.text}".strip()
    question_count = sum(heading.endswith("?") for heading in answers)
    return answers if 2 * question_count > len(answers) else {}


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    block = _FRONT_MATTER.match(text)
    if not block:
        return {}, text.strip()
    try:
        front = yaml.load(block[1] or "", yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise BadValue(f"its front matter is not valid YAML ({' '.join(str(error).split())[:150]}).") from None
    if not isinstance(front, dict):
        return {}, text.strip()  # Only a rule above a paragraph.
    settings = {str(name).lower(): value for name, value in front.items() if isinstance(value, str)}
    return settings, text[block.end() :].strip()
