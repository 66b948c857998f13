"""Brings two things that the first releases stored in other ways to where they are stored now."""

from django.db import migrations


def move_price_notes(apps, schema_editor):
    """What a price is for, such as "per night", was an attribute of the item. It is now said with the price."""
    alias = schema_editor.connection.alias
    notes = apps.get_model("catalog", "Attribute").objects.using(alias).filter(name="price_is", kind="text")
    variants = apps.get_model("catalog", "Variant").objects.using(alias)
    moved = []
    for id_, entry, note in list(notes.values_list("id", "entry_id", "value")):
        if len(note) <= 300 and variants.filter(entry_id=entry, price_note="").update(price_note=note):
            notes.filter(id=id_).delete()
            moved.append(id_)
    # The versions too, or an import's undo would take the item for one that has been edited since.
    versions = apps.get_model("catalog", "EntryVersion").objects.using(alias)
    for id_ in list(versions.filter(snapshot__attributes__has_key="price_is").values_list("id", flat=True)):
        version = versions.get(id=id_)
        kind, note = version.snapshot["attributes"]["price_is"]
        without_a_note = [each for each in version.snapshot["variants"].values() if not each.get("price_note")]
        if kind == "text" and len(note) <= 300 and without_a_note:
            del version.snapshot["attributes"]["price_is"]
            for variant in without_a_note:
                variant["price_note"] = note
            version.save(update_fields=["snapshot"])
    if moved:  # The items' passages name their attributes.
        apps.get_model("catalog", "CatalogueState").objects.using(alias).update(passage_format=0)


def note_feed_endings(apps, schema_editor):
    """A feed that is cut off is known by the lack of its last entry."""
    alias = schema_editor.connection.alias
    entries = apps.get_model("catalog", "Entry").objects.using(alias)
    for feed in apps.get_model("catalog", "Feed").objects.using(alias).filter(platform=""):
        last = entries.filter(source=f"feed {feed.pk}", active=True).order_by("id").last()
        if last and "key" not in feed.last_ending:
            feed.last_ending["key"] = last.key
            feed.save(update_fields=["last_ending"])


class Migration(migrations.Migration):
    dependencies = [("catalog", "0009_private_by_default")]

    operations = [
        migrations.RunPython(move_price_notes, migrations.RunPython.noop),
        migrations.RunPython(note_feed_endings, migrations.RunPython.noop),
    ]
