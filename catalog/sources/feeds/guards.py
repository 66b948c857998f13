"""Tells a bad download from a real change. Nobody previews a feed, so a doubtful read fails and changes nothing."""

import hashlib
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from catalog.importing.diff import ImportPlan
from catalog.importing.files import ENDINGS, without_gz
from catalog.importing.schema import BadValue, Doubt, Reading
from catalog.models import Entry, Feed
from catalog.records import FAQ, ITEM, POLICY
from catalog.text.terms import text_terms

_KINDS = {ITEM: "items", FAQ: "FAQs", POLICY: "a policy"}


def refuse_to_garble(feed: Feed, data: bytes) -> None:
    """Raises if a download that is not valid UTF-8 has the UTF-8 bytes of a non-ASCII letter that the feed holds.

    One stray byte in a UTF-8 feed would turn every stored “é” into “Ã©”.
    """
    texts = Entry.objects.filter(source=feed.source).values_list("title", "body")
    letters = {letter for title, body in texts.iterator() for letter in title + body}
    if any(not letter.isascii() and letter.encode() in data for letter in letters):
        raise BadValue("It used to be UTF-8, and now has bytes that are not. Correct the file at its source.")


def refuse_a_page_in_place_of_a_file(path: PurePath, reading: Reading) -> None:
    """Raises if a page came in place of a file. A login or maintenance page often comes with the status 200."""
    ending = without_gz(path).suffix.lower()
    is_a_page = "HTML" in reading.formats.values() or ("Text" in reading.formats.values() and ending != ".txt")
    if is_a_page and ending in ENDINGS and ending not in (".html", ".htm"):
        raise BadValue(f"It should be a {ending} file, and is a page of text. Check the address.")
    body = reading.entries[0].fields.get("body", "")
    if ending in (".md", ".markdown") and body.lower().startswith(("<!doctype", "<html")):
        raise BadValue(f"It should be a {ending} file, and is a web page. Check the address.")


def refuse_other_content(feed: Feed, reading: Reading) -> None:
    """Raises if the feed holds another kind of entry than it did, or a policy that is another text altogether.

    Where the address does not say what to expect, what the feed held until now does.
    """
    stored = Entry.objects.filter(source=feed.source, active=True)
    kinds = set(stored.order_by().values_list("kind", flat=True).distinct())
    if kinds and kinds.isdisjoint(entry.kind for entry in reading.entries):
        raise Doubt(f"It used to hold {_KINDS[min(kinds)]}, and now holds {_KINDS[reading.entries[0].kind]}.")
    if not kinds and _format(reading) == "HTML" and any(feed.options.get(name) for name in ("currency", "column")):
        raise Doubt("It is set up as a table, and is a web page.")
    for new in reading.entries:
        if new.kind != POLICY or "body" not in new.fields:
            continue
        old = stored.filter(kind=POLICY, key=new.key).first()
        if old:
            has_another_format = feed.last_ending.get("format") not in (None, _format(reading))
            _refuse_another_text(old, new.fields.get("title", ""), new.fields["body"], has_another_format)


def refuse_other_pages(feed: Feed, reading: Reading) -> None:
    """Raises if a shop's page has both a new title and a new text. A real edit hardly changes both at once."""
    stored = {entry.key: entry for entry in Entry.objects.filter(source=feed.source, active=True).exclude(kind=ITEM)}
    new_keys = {entry.key for entry in reading.entries if entry.kind != ITEM}
    for new in reading.entries:
        if new.kind != POLICY:
            continue
        lost_answers = [
            entry.body for key, entry in stored.items() if key.startswith(f"{new.key}: ") and key not in new_keys
        ]
        old = stored.get(new.key) or Entry(title="a page of FAQs", body=" ".join(lost_answers))
        if new.fields["title"] != old.title and _is_unlike(old, new.fields["body"]):
            raise _replacement_doubt(old, new.fields["body"], f"The page {new.where}")


def _refuse_another_text(old: Entry, title: str, body: str, has_another_format: bool) -> None:
    is_retitled = title and set(text_terms(old.title)).isdisjoint(text_terms(title)) and title != old.title
    is_reshaped = 3 * len(body) < len(old.body) or has_another_format
    if is_retitled or (_is_unlike(old, body) and (is_reshaped or title != old.title)):
        raise _replacement_doubt(old, body)


def _is_unlike(old: Entry, body: str) -> bool:
    """Whether the new text has less than a third of the old entry's search terms."""
    old_terms = set(text_terms(old.body))
    return 3 * len(old_terms.intersection(text_terms(body))) < len(old_terms)


def _replacement_doubt(old: Entry, body: str, subject: str = "It") -> Doubt:
    return Doubt(f"{subject} used to be “{old.title}”, and is now another text: “{' '.join(body.split())[:80]}”.")


def unless_most_is_withdrawn(force: bool) -> Callable[[ImportPlan], bool]:
    """Returns an `approve` callback for an import. Unless forced, it raises if most entries would be withdrawn."""

    def approve(plan: ImportPlan) -> bool:
        if plan.withdraws_most() and not force:
            raise Doubt("It would withdraw most of what it used to hold.")
        return True

    return approve


def shows_its_end(data: bytes) -> bool:
    """Whether the format cannot be read once its end is missing: gzip, XLSX, DOCX, XML, or a list in JSON."""
    if data.startswith((b"\x1f\x8b", b"PK")):
        return True
    return data.rstrip().lower().endswith((b"</rss>", b"</feed>", b"</html>", b"}]", b"%%eof"))


def ending_of(data: bytes, reading: Reading) -> dict[str, Any]:
    """Describes how a download ends, so that a later one can be checked for being cut off."""
    last = reading.entries[-1]
    last_key = list(last.variants)[-1] if last.variants else last.key
    return {
        "is_marked": data.endswith((b"\n", b"\r", b"\x00")) or shows_its_end(data),
        "key": last_key,
        "line": data.rpartition(b"\n")[2][:2000].hex(),
        "format": _format(reading),
    }


def refuse_if_cut_off(feed: Feed, data: bytes, reading: Reading, is_steady: bool, is_a_file: bool) -> None:
    """Raises if a download whose end the server did not mark, or a file that may be half written, looks cut off.

    `is_steady` says whether a second read gave the same bytes.
    """
    old_ending = feed.last_ending
    new_ending = ending_of(data, reading)
    if not is_steady:
        raise Doubt("It gave something else when it was read again, so it may have been cut off.")
    keys = {key for entry in reading.entries for key in (entry.key, *entry.variants)}
    last_key = old_ending.get("key")
    is_last_missing = bool(last_key) and last_key not in keys
    old_line = old_ending.get("line", "")
    is_last_line_shorter = new_ending["line"] != old_line and old_line.startswith(new_ending["line"])
    if not new_ending["is_marked"] and (old_ending.get("is_marked") or is_last_missing or is_last_line_shorter):
        raise Doubt("It stops in the middle of a line, so it may have been cut off.")
    digest = hashlib.sha256(data).hexdigest()
    if is_last_missing and not is_a_file and old_ending.get("doubted") != digest:
        feed.last_ending = old_ending | {"doubted": digest}
        raise Doubt(
            f"It lacks “{last_key}”, its last entry, so it may have been cut off. The same read again is applied."
        )


def _format(reading: Reading) -> str:
    return next(iter(reading.formats.values()), "")
