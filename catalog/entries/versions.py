"""After an edit, stores a new version of each changed entry and updates its searchable text."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from catalog.entries.snapshots import State, batches, read_states, snapshot
from catalog.models import CatalogueState, Entry, EntryVersion, Passage
from catalog.models.entries import PASSAGE_FORMAT
from catalog.text.passages import PassageRow, passages_of
from desk.db.locks import one_at_a_time


@transaction.atomic
def record_changes(ids: Iterable[int], author: str) -> list[int]:
    """Stores a new version of each entry that differs from its last one, and returns the ids of those entries.

    Call it in the transaction that changed the entries.
    """
    one_at_a_time("catalogue")
    changed: list[int] = []
    for batch in batches(ids):
        latest = EntryVersion.objects.filter(entry_id__in=batch, number=F("entry__version"))
        before = dict(latest.values_list("entry_id", "snapshot"))
        different = {
            id_: state for id_, state in read_states(id__in=batch).items() if snapshot(state) != before.get(id_)
        }
        EntryVersion.objects.bulk_create(
            EntryVersion(entry_id=id_, number=state["version"] + 1, snapshot=snapshot(state), author=author)
            for id_, state in different.items()
        )
        Entry.objects.filter(id__in=different).update(
            version=F("version") + 1,
            revision=next_revision(),
            updated_at=timezone.now(),
            was_published=Q(was_published=True) | Q(active=True),
        )
        _replace_passages(different)
        changed += different
    return changed


def set_active(entries: QuerySet[Any], active: bool, author: str, is_withheld: bool = False) -> int:
    """Publishes or withdraws entries, and returns how many changed. No shop or feed publishes a withheld one."""
    changed = 0
    for batch in batches(list(entries.values_list("id", flat=True))):
        with transaction.atomic():
            Entry.objects.filter(id__in=batch).update(active=active, is_withheld=is_withheld)
            changed += len(record_changes(batch, author))
    return changed


def delete_entries(entries: QuerySet[Any]) -> None:
    """Deletes entries in short transactions, so that a long list does not block the chat."""
    for batch in batches(list(entries.values_list("id", flat=True))):
        with transaction.atomic():
            Entry.objects.filter(id__in=batch).delete()
            CatalogueState.objects.update(last_deletion=next_revision())


def next_revision() -> int:
    one_at_a_time("catalogue")  # Servers learn of changes by revision, so they must be committed in that order.
    revision = CatalogueState.load().revision + 1
    CatalogueState.objects.update(revision=revision)
    return revision


def rewrite_outdated_passages() -> None:
    """Cuts every entry into passages again if `PASSAGE_FORMAT` has changed. If stopped, the next call does the rest."""
    if CatalogueState.load().passage_format == PASSAGE_FORMAT:
        return
    for batch in batches(list(Entry.objects.filter(kind__in=Entry.Kind.values).values_list("id", flat=True))):
        with transaction.atomic():
            one_at_a_time("catalogue")
            _replace_passages(read_states(id__in=batch))
    CatalogueState.objects.update(passage_format=PASSAGE_FORMAT)


def _replace_passages(states: dict[int, State]) -> None:
    """Retires the passages that no longer fit the entries, and adds the missing ones. Unchanged ones stay indexed."""
    missing: dict[tuple[Any, ...], None] = dict.fromkeys(
        (entry, *row) for entry, state in states.items() for row in passages_of(state)
    )
    stale = []
    for id_, *row in Passage.objects.filter(entry_id__in=states).values_list("id", "entry_id", *PassageRow._fields):
        if tuple(row) in missing:
            del missing[tuple(row)]
        else:
            stale.append(id_)
    for batch in batches(stale):
        Passage.objects.filter(id__in=batch).update(entry=None)
    Passage.objects.bulk_create(Passage(entry_id=entry, **PassageRow(*row)._asdict()) for entry, *row in missing)
