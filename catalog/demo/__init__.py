"""The demo desk: an invented course provider."""

import csv
import io
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

from django.db import transaction
from django.dispatch import Signal

from catalog.entries.versions import delete_entries
from catalog.importing.files import read_paths
from catalog.importing.formats import plain
from catalog.importing.runs import checked, import_now
from catalog.importing.schema import Options
from catalog.importing.tables import build_table
from catalog.models import Entry, ImportRun
from desk.models import DeskSettings

SOURCE = "demo"
FOLDER = Path(__file__).parent
WORDING = {
    "name": "Larkspur Academy",
    "greeting": "Hello! Ask me about our courses, fees, start dates or policies.",
    "suggested_questions": "What programming courses do you have?\nWhich courses cost ₹12,000?\nCan I get a refund?",
    "time_zone": "Asia/Kolkata",
}

# Lets the apps above this one remove their own samples in the same transaction.
removed = Signal()


def is_loaded() -> bool:
    return Entry.objects.filter(source=SOURCE).exists()


@transaction.atomic
def load() -> None:
    settings, defaults = DeskSettings.load(), DeskSettings()
    for name, value in {**WORDING, "max_memory_messages": 12}.items():
        if getattr(settings, name) == getattr(defaults, name):
            setattr(settings, name, value)
    settings.save()
    options = Options(currency="INR", source=SOURCE)
    reading = read_paths([FOLDER / "policies", FOLDER / "faqs.csv"], options)
    if table := build_table("courses", _courses(settings.today()), any):
        plain.read(table, options, reading)
    for entry in reading.entries:
        entry.source = SOURCE
    import_now(checked(reading), "Factdesk")


@transaction.atomic
def remove() -> None:
    """Keeps whatever the operator has made their own: changed settings, and entries that an import overwrote."""
    delete_entries(Entry.objects.filter(source=SOURCE))
    ImportRun.objects.filter(source__startswith=SOURCE, author="Factdesk").delete()
    settings, defaults = DeskSettings.load(), DeskSettings()
    for name in WORDING.keys() - {"time_zone"}:
        if getattr(settings, name).replace("\r", "") == WORDING[name]:
            setattr(settings, name, getattr(defaults, name))
    settings.save()
    removed.send(sender=None)


def _courses(today: date) -> list[Sequence[str]]:
    """The file says in how many weeks each course starts, so the demo never goes out of date."""
    header, *rows = csv.reader(io.StringIO((FOLDER / "courses.csv").read_text(encoding="utf-8")))
    place, monday = header.index("starts_on"), today - timedelta(days=today.weekday())
    for row in rows:
        row[place] = (monday + timedelta(weeks=int(row[place]))).isoformat()
    return [header, *rows]
