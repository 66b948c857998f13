"""Token counts for visitors, staff uploads that erasure can find, and the demo's refunds kept from real orders."""

from django.db import migrations, models

DEMO_ADDRESSES = ("learner@example.com", "analyst@example.com")
DEMO_ORDERS = {"1001": {"AN-140"}, "1002": {"PR-210", "AN-110"}, "1003": {"AN-220"}}  # With their SKUs.


def mark_what_is_the_demos(apps, schema_editor):
    """A real order may have replaced the demo's. A task is then known by its address, and a payout by its SKUs."""
    alias = schema_editor.connection.alias
    orders, tasks, payouts, conversations = (
        apps.get_model("conversations", name).objects.using(alias)
        for name in ("Order", "Task", "Payout", "Conversation")
    )
    samples = set(orders.filter(is_sample=True).values_list("key", flat=True))
    payouts.filter(order_key__in=samples).update(is_sample=True)
    for payout in payouts.filter(order_key__in=list(DEMO_ORDERS), currency="INR"):
        if payout.lines and set(payout.lines) <= DEMO_ORDERS[payout.order_key]:
            payouts.filter(pk=payout.pk).update(is_sample=True)
    for task in tasks.filter(offer__order__in=list(DEMO_ORDERS), offer__currency="INR"):
        if task.offer["order"] in samples:
            tasks.filter(pk=task.pk).update(offer=task.offer | {"is_sample": True})
        elif task.offer.get("email") in DEMO_ADDRESSES:
            payouts.filter(task=task).update(is_sample=True)
            if task.step == "confirmation":
                conversations.filter(pk=task.conversation_id).update(awaits="")
            task.delete()
    payouts.filter(is_sample=True).exclude(order_key__in=samples).delete()
    payouts.filter(is_sample=True, state="sending").update(state="to_do")


def clear_the_demos_rules(apps, schema_editor):
    """The window goes only with the limit: without it, the owner's own limit would approve older orders."""
    alias = schema_editor.connection.alias
    changes = apps.get_model("desk", "AuditEvent").objects.using(alias).filter(action="settings")
    desks = apps.get_model("desk", "DeskSettings").objects.using(alias).filter(auto_approval_limit="5000 INR")
    if changes.filter(detail__has_key="auto_approval_limit").exists():
        return
    if not changes.filter(detail__has_key="refund_window_days").exists():
        desks.filter(refund_window_days=10).update(refund_window_days=None)
    desks.update(auto_approval_limit="")


class Migration(migrations.Migration):

    dependencies = [
        ('conversations', '0011_compressed_traces'),
        ('desk', '0008_safe_defaults'),
    ]

    operations = [
        migrations.AddField(
            model_name='attachment',
            name='meant_for',
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name='payout',
            name='is_sample',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='tokenuse',
            name='was_reported',
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name='VisitorTokenUse',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField()),
                ('visitor', models.CharField(max_length=64)),
                ('tokens', models.BigIntegerField(default=0)),
                ('was_refused', models.BooleanField(default=False)),
            ],
            options={
                'default_permissions': (),
                'constraints': [models.UniqueConstraint(fields=('day', 'visitor'), name='one_count_per_visitor')],
            },
        ),
        migrations.RunPython(mark_what_is_the_demos),
        migrations.RunPython(clear_the_demos_rules),
    ]
