"""Moves stored orders and tasks to their new shape, and keeps what an earlier release promised of them."""

from django.db import migrations

BATCH = 500


def make_parcels(apps, schema_editor):
    orders = apps.get_model("conversations", "Order").objects.using(schema_editor.connection.alias)
    ids = list(orders.exclude(carrier="", tracking="").values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        batch = list(orders.filter(pk__in=ids[start : start + BATCH]))
        for order in batch:
            parcel = {"carrier": order.carrier, "number": order.tracking}
            order.parcels = [{name: text for name, text in parcel.items() if text}]
        orders.bulk_update(batch, ["parcels"])


def move_open_tasks(apps, schema_editor):
    """Finding and proving the order is now a task of its own, and a proposal no longer holds the conversation."""
    alias = schema_editor.connection.alias
    tasks = apps.get_model("conversations", "Task").objects.using(alias)
    tasks.filter(goal__in=["refund", "cancel"], step__in=["order", "proof"]).update(goal="status", offer={})
    conversations = apps.get_model("conversations", "Conversation").objects.using(alias)
    conversations.filter(awaits="confirmation").update(awaits="")


def keep_the_settings(apps, schema_editor):
    """A desk with orders was told that they reach no model, and one with a limit that it refunds up to that."""
    alias = schema_editor.connection.alias
    settings = apps.get_model("desk", "DeskSettings").objects.using(alias)
    settings.exclude(auto_approval_limit="").update(automatic_actions="cancel, refund")
    has_orders = apps.get_model("conversations", "Order").objects.using(alias).filter(is_sample=False).exists()
    has_a_shop = apps.get_model("catalog", "Feed").objects.using(alias).filter(looks_up_orders=True).exists()
    if has_orders or has_a_shop:
        settings.update_or_create(pk=1, defaults={"model_reads_orders": "off", "offers_order_reading": True})


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0018_order_actions"),
        ("catalog", "0011_order_actions"),
        ("desk", "0009_order_actions"),
    ]

    operations = [
        migrations.RunPython(make_parcels),
        migrations.RunPython(move_open_tasks),
        migrations.RunPython(keep_the_settings),
    ]
