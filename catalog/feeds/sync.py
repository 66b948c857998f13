"""Reads one feed and applies it. A failure changes nothing but the feed's own result."""

import hashlib
from dataclasses import replace
from pathlib import Path, PurePath
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.utils import timezone
from django.utils.text import slugify

from catalog.connectors.http import fetch
from catalog.evidence import ITEM
from catalog.importing import runs
from catalog.importing.diff import Plan
from catalog.importing.files import MAX_FILE_BYTES, read_bytes
from catalog.importing.options import options_from
from catalog.importing.schema import BadValue, ImportRefused, Reading
from catalog.importing.validation import validate
from catalog.models import Entry, Feed

WARNINGS_SHOWN = 3
TOO_MANY_WITHDRAWN = "It would withdraw most of the catalogue. If that is right, use the action “Read now, even so”."


def sync(feed: Feed, force: bool = False) -> None:
    try:
        feed.last_result, feed.is_failing = _sync(feed, force), False
    except (BadValue, ImportRefused) as error:
        feed.last_result, feed.is_failing = str(error), True
    result = {"last_result": feed.last_result, "is_failing": feed.is_failing, "validators": feed.validators}
    # Not if the feed was edited meanwhile: it is then due again, with its validators cleared.
    Feed.objects.filter(pk=feed.pk, location=feed.location, options=feed.options).update(
        **result, last_read_at=timezone.now()
    )


def is_address(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def feed_file(location: str) -> Path:
    path = (settings.FEED_DIR / location).resolve()
    if not path.is_relative_to(settings.FEED_DIR):
        raise BadValue(f"A feed's file must be inside {settings.FEED_DIR} (DESK_FEED_DIR).")
    return path


def _sync(feed: Feed, force: bool) -> str:
    known = {} if feed.is_failing else feed.validators
    data, validators = (
        fetch(feed.location, known) if is_address(feed.location) else (_read(feed_file(feed.location)), {})
    )
    if data is None or (digest := hashlib.sha256(data).hexdigest()) == known.get("digest"):
        feed.validators = known | validators
        return f"Unchanged since the last read.{known.get('warnings', '')}"
    options = runs.with_desk_zone(replace(options_from(feed.options), source=feed.source))
    reading = Reading(sources=[feed.source])
    name = PurePath(unquote(urlsplit(feed.location).path)).name or slugify(feed.name)
    read_bytes(data, PurePath(name), name, options, reading)
    if reading.is_encoding_assumed:
        _refuse_to_garble(feed, data)
    runs.checked(validate(reading))
    _refuse_a_change_of_kind(feed, reading)

    def approve(plan: Plan) -> bool:
        if plan.withdraws_most() and not force:
            raise ImportRefused(TOO_MANY_WITHDRAWN)
        return True

    summary = runs.import_now(reading, f"the feed {feed.name}", replace=feed.replace, approve=approve)
    warnings = "".join(f" Warning: {warning}" for warning in reading.warnings[:WARNINGS_SHOWN])
    feed.validators = validators | {"digest": digest, "warnings": warnings}
    return f"{runs.describe(summary['counts'])}.{warnings}"


def _refuse_a_change_of_kind(feed: Feed, reading: Reading) -> None:
    """A login or error page where products used to be would otherwise become a policy."""
    if Entry.objects.filter(source=feed.source, kind=ITEM).exists() and not any(
        e.kind == ITEM for e in reading.entries
    ):
        raise BadValue("It used to hold items, and is now a page of text. Check the address.")


def _refuse_to_garble(feed: Feed, data: bytes) -> None:
    """One stray byte in a UTF-8 feed would turn every stored “é” into “Ã©”, and nobody previews a feed."""
    texts = Entry.objects.filter(source=feed.source).values_list("title", "body")
    letters = {letter for title, body in texts.iterator() for letter in title + body}
    if any(not letter.isascii() and letter.encode() in data for letter in letters):
        raise BadValue("It used to be UTF-8, and now has bytes that are not. Correct the file at its source.")


def _read(path: Path) -> bytes:
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            raise BadValue(f"{path} is not there, or is larger than the limit of {MAX_FILE_BYTES // 1024**2} MB.")
        return path.read_bytes()
    except OSError as error:
        raise BadValue(f"{path}: {error.strerror}.") from None
