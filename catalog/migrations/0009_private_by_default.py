"""Columns become private by default, and a withdrawal by the owner holds."""

from django.db import migrations, models


def keep_stored_attributes_public(apps, schema_editor):
    alias = schema_editor.connection.alias
    choices = apps.get_model("catalog", "AttributeChoice").objects.using(alias)
    attributes = apps.get_model("catalog", "Attribute").objects.using(alias)
    undecided = attributes.exclude(name__in=choices.values("name")).order_by("name").values_list("name", flat=True)
    for name in list(undecided.distinct()):
        choices.create(name=name, is_public=True, is_confirmed=False)


def add_is_withheld(model):
    """In plain SQL, because Django would rebuild the table on SQLite and forget the ids of deleted rows."""
    return migrations.RunSQL(
        f"ALTER TABLE catalog_{model} ADD COLUMN is_withheld boolean NOT NULL DEFAULT false",
        state_operations=[
            migrations.AddField(model, "is_withheld", models.BooleanField(default=False, editable=False)),
        ],
    )


class Migration(migrations.Migration):
    dependencies = [("catalog", "0008_connected_shops")]

    operations = [
        migrations.AddField("attributechoice", "is_confirmed", models.BooleanField(default=True)),
        add_is_withheld("entry"),
        add_is_withheld("variant"),
        migrations.RunPython(keep_stored_attributes_public),
    ]
