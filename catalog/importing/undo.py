"""Undoes an import. An entry that has been changed since is left as it is."""

from django.db.models import F

from catalog.entries.snapshots import State, batches, read_states, snapshot
from catalog.entries.versions import delete_entries
from catalog.importing.apply import apply_plan, only_import
from catalog.importing.diff import Change, Plan
from catalog.models import CatalogueState, Entry, EntryVersion, ImportRun


def undo(run: ImportRun, author: str) -> str:
    with only_import():
        plan, added, kept = Plan(CatalogueState.load().revision), [], []
        for ids in batches(list(run.versions.values_list("entry_id", flat=True))):
            made = {v.entry_id: v for v in run.versions.filter(entry_id__in=ids)}
            previous = EntryVersion.objects.filter(
                entry_id__in=ids, entry__versions__import_run=run, number=F("entry__versions__number") - 1
            )
            earlier = dict(previous.values_list("entry_id", "snapshot"))
            for id_, state in read_states(id__in=ids).items():
                if snapshot(state) != made[id_].snapshot:
                    kept.append(state["title"])
                elif id_ in earlier:
                    plan.changes.append(Change(state, _restored(state, earlier[id_])))
                else:
                    plan.changes.append(Change(state, state | {"active": False}))
                    added.append(id_)
        # What the import added is withdrawn with the rest in one step, and only then deleted.
        apply_plan(plan, f"{author}, undoing an import", run=None)
        for ids in batches(reversed(added)):
            delete_entries(Entry.objects.filter(id__in=ids).exclude(kind="item"))
        for ids in batches(added):
            delete_entries(Entry.objects.filter(id__in=ids, faqs=None))
    left = f" {len(kept):,} changed since and were left: {', '.join(kept[:10])}." if kept else ""
    return f"{len(plan.changes) - len(added):,} restored and {len(added):,} removed.{left}"


def _restored(state: State, facts: State) -> State:
    sources = {key: variant["source"] for key, variant in state["variants"].items()}
    variants = {
        key: variant | {"is_dropped": False, "source": sources.get(key, state["source"])}
        for key, variant in facts["variants"].items()
    }
    return state | facts | {"variants": variants}
