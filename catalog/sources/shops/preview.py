"""A shop's import in the admin. The read is kept, so that what is applied is what was previewed."""

from django.core.files.base import ContentFile
from pydantic import TypeAdapter

from catalog.importing import advice, runs, uploads
from catalog.importing.schema import BadValue, Reading
from catalog.models import Feed, ImportRun, Shop
from catalog.sources.shops import configuration, sync
from catalog.sources.shops.comparison import Comparison
from catalog.sources.shops.sync import Snapshot

State = ImportRun.State
_FILE = "shop.json"


def begin(shop: Shop, author: str, connection: dict[str, str] | None = None) -> ImportRun:
    """Creates the import run for a preview. The caller starts it, once its transaction is committed.

    A new `connection` is saved only if the run is applied.
    """
    discard_previews(shop)
    options = shop.options | {"replace_policies": True, "connection": connection}
    return ImportRun.objects.create(source=shop.source, shop=shop, author=author, options=options)


def discard_previews(shop: Shop) -> None:
    """Deletes the shop's runs that have not been applied, as they may be of another address."""
    for run in shop.imports.filter(state__in=[State.READING, State.PREVIEWED, State.REFUSED]):
        uploads.discard(run)
        run.delete()


def work_on(run: ImportRun) -> None:
    shop = run.shop
    assert shop is not None
    if run.state == State.UNDOING:
        _undo(run, shop)
        return
    try:
        with advice.given_for(advice.UPLOAD):
            _read(run, shop)
    except BadValue as error:
        runs.refuse(run, Reading(), [str(error)])


def _read(run: ImportRun, shop: Shop) -> None:
    if connection := run.options.get("connection"):
        configuration.use_connection(shop, connection)
    snapshot = _snapshot(run, shop)
    is_new = not shop.last_success_at
    with sync.locked(shop):
        if not ImportRun.objects.filter(pk=run.pk, shop=shop).exists():
            uploads.discard(run)
            return
        comparison = Comparison(shop, run.options, is_attended=True)
        runs.settle(run, comparison.of_the_whole(snapshot.contents, snapshot.read_at))
        if run.state != State.APPLIED:
            return
        if connection:
            configuration.save(shop, run.author)
            run.update(options=run.options | {"connection": None})
        sync.turn_on(shop, run.options, snapshot, comparison, run.summary["counts"])
    sync.set_up(shop, is_new)


def _snapshot(run: ImportRun, shop: Shop) -> Snapshot:
    """Returns the read that is kept with the run, if it will still do. Otherwise it reads the shop, and keeps that."""
    if uploads.are_kept(run):
        with uploads.folder_of(run) as folder:
            kept_snapshot = TypeAdapter(Snapshot).validate_json((folder / _FILE).read_bytes())
        lacks_a_page = any(run.options.get("pages", {}).get(path) for path in kept_snapshot.left_out)
        is_empty = not (kept_snapshot.contents.products or kept_snapshot.contents.pages)
        if not (lacks_a_page or is_empty or sync.is_outdated(shop, kept_snapshot)):
            return kept_snapshot
        uploads.discard(run)
    snapshot = sync.read_shop(shop, run.options, trusts_changes=True)
    if ImportRun.objects.filter(pk=run.pk).exists():
        uploads.store(run, [ContentFile(TypeAdapter(Snapshot).dump_json(snapshot), _FILE)])
    return snapshot


def _undo(run: ImportRun, shop: Shop) -> None:
    """Undoes the run and pauses the shop, whose next read would otherwise bring it all back."""
    with sync.locked(shop):
        runs.work_on(run)
        if run.state == State.UNDONE and Feed.objects.filter(pk=shop.pk, enabled=True).update(enabled=False):
            run.update(message=f"{run.message} The shop is paused until you apply a new preview, or turn it on again.")
