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
_FAQ_PAGE = re.compile(r"\bfaqs?\b|frequently asked", re.I)
_GOODS = ("product", "item", "article")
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
    front, body = ({}, markdown.strip()) if was_converted else _split(markdown)
    if not is_a_web_page:  # That is public already.
        body = _TABLE.sub(lambda table: _without_private_columns(table[0], options, reading), body)
    if not split_sections(body):
        raise BadValue("it has no text.")
    key = options.key or key_of(path)
    heading = _TITLE.search(body)
    title = front.get("title") or (heading and re.sub(r"[*\\]", "", heading[1] or heading[2]))
    title = cells.one_line(title or re.sub("[-_]+", " ", key).capitalize())
    fields = _settings(front, options)
    # A Markdown file is a policy unless it says otherwise. Other formats have only their name to go by.
    is_faq = front.get("kind", "").lower() == FAQ or (
        was_converted and _FAQ_PAGE.search(f"{title} {key.replace('_', ' ')}")
    )
    if is_faq and (answers := _answers(body)):
        return [
            IncomingEntry(FAQ, f"{key}: {asked}", name, fields | {"title": asked, "body": text})
            for asked, text in answers.items()
        ]
    return [IncomingEntry(POLICY, key, name, fields | {"title": title, "body": body})]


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
            example = "".join(rows[2][place : place + 1]).strip() or heading
            use = privacy.decide(names[place], heading, example, privacy.reason_against(heading), options, reading)
            if use is not privacy.Use.TOLD:
                private.add(place)
    return "\n".join("|".join(cell for place, cell in enumerate(row) if place not in private) for row in rows)


def _lists_goods(headings: list[str], roles: dict[str, str]) -> bool:
    """A document is written for customers, so this takes a sign. Where Cost is the only amount, they pay it."""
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
    fields: dict[str, Any] = {
        "active": cells.yes_or_no(front.get("active", front.get("published", "")), "active") and not is_draft
    }
    written = {field: next((front[name] for name in names if front.get(name)), "") for field, names in _PERIOD.items()}
    dates = cells.DateReader(written.values(), options)
    fields |= {field: value and dates.moment(value, is_end=field == "ends") for field, value in written.items()}
    check_period(fields["starts"], fields["ends"])
    return fields | ({"url": cells.link(front["url"], "url")} if front.get("url", "").startswith("http") else {})


def _answers(body: str) -> dict[str, str]:
    """Each heading with the text under it, if most headings are questions."""
    answers: dict[str, str] = {}
    for section in split_sections(body):
        heading = section.heading.rpartition("› ")[2] or "About these questions"
        answers[heading] = f"{answers.get(heading, '')}\n\n{section.text}".strip()
    return answers if 2 * sum(heading.endswith("?") for heading in answers) > len(answers) else {}


def _split(text: str) -> tuple[dict[str, str], str]:
    if not (block := _FRONT_MATTER.match(text)):
        return {}, text.strip()
    try:
        front = yaml.load(block[1] or "", yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise BadValue(f"its front matter is not valid YAML ({' '.join(str(error).split())[:150]}).") from None
    if not isinstance(front, dict):
        return {}, text.strip()  # Only a rule above a paragraph.
    return {str(name).lower(): value for name, value in front.items() if isinstance(value, str)}, text[
        block.end() :
    ].strip()
