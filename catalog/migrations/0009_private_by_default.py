"""Columns become private by default, and a withdrawal by the owner holds."""

import re

from django.db import migrations, models

# Imports held these back before, even where an item had such an attribute. They must not start to spread now.
WAS_HELD_BACK = re.compile(
    r"(?:^|_)(?:costs?|cogs?|landed|buy(?:ing)?|bought|paid|we_pay|purchas\w+|trade|dealer|distributor|reseller|vendor"
    r"|factory|wholesale\w*|margins?|mark_?ups?|profits?|gp|sup+l+iers?|sourced|sold_to|units_sold|consignor|commission"
    r"|revenue|wages|payroll|max(?:imum)?_discount|(?:min|minimum|lowest|floor)_price|(?:stock|inventory)_value"
    r"|re_?order|confidential|intern\w*|private|staff|admin|notes?|comments?|remarks?|memo|(?:not|don_?t|never)_\w+"
    r"|ek|\w*einkauf\w*|lieferant\w*|marge[mn]?|margine|gewinn\w*|kosten|notiz\w*|bemerkung\w*|rohertrag|achat|coûts?"
    r"|fournisseurs?|proveedor\w*|ganancia|compra|c[ou]st[eo]s?|notas?|fornitore|fornecedor|lucro|inkoop\w*"
    r"|leverancier|winst|zakupu|marża|dostawca)(?:_|$)"
)


def keep_stored_attributes_public(apps, schema_editor):
    alias = schema_editor.connection.alias
    choices = apps.get_model("catalog", "AttributeChoice").objects.using(alias)
    attributes = apps.get_model("catalog", "Attribute").objects.using(alias)
    undecided = attributes.exclude(name__in=choices.values("name")).order_by("name").values_list("name", flat=True)
    for name in list(undecided.distinct()):
        choices.create(name=name, is_public=not WAS_HELD_BACK.search(name), is_confirmed=False)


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
