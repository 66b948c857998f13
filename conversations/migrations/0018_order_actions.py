import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('conversations', '0017_written_language'),
    ]

    operations = [
        migrations.AlterModelTable('Payout', 'conversations_payout'),
        migrations.RenameModel('Payout', 'OrderChange'),
        migrations.AlterModelOptions(
            name='order',
            options={'permissions': [('handle_order', 'Can look up orders beside a chat, and change them')]},
        ),
        migrations.AddField(
            model_name='order',
            name='address',
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name='order',
            name='confirmation_key',
            field=models.CharField(blank=True, db_index=True, default='', editable=False, max_length=60),
        ),
        migrations.AddField(
            model_name='order',
            name='delivered_on',
            field=models.DateField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='order',
            name='parcels',
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name='order',
            name='refunded_on',
            field=models.DateField(blank=True, null=True, verbose_name='last refunded on'),
        ),
        migrations.AddField(
            model_name='order',
            name='sent_on',
            field=models.DateField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='orderchange',
            name='address',
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name='orderchange',
            name='kept',
            field=models.DecimalField(decimal_places=4, default=0, max_digits=15),
        ),
        migrations.AddField(
            model_name='orderchange',
            name='needs_goods',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='orderchange',
            name='quantities_before',
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name='orderchange',
            name='received_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='orderchange',
            name='returned_before',
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name='orderchange',
            name='swaps',
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name='orderchange',
            name='total_before',
            field=models.DecimalField(decimal_places=4, default=0, max_digits=15),
        ),
        migrations.AddField(
            model_name='task',
            name='is_private',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='task',
            name='opened_by',
            field=models.CharField(blank=True, default='', max_length=150),
        ),
        migrations.AddField(
            model_name='task',
            name='reason',
            field=models.CharField(blank=True, default='', max_length=500),
        ),
        migrations.AlterField(
            model_name='orderchange',
            name='goal',
            field=models.CharField(choices=[('status', 'Order look-up'), ('cancel', 'Cancellation'), ('address', 'Change of address'), ('swap', 'Swap'), ('return', 'Return'), ('refund', 'Refund'), ('replace', 'Replacement'), ('problem', 'Problem'), ('document', 'Summary by e-mail')], max_length=16),
        ),
        migrations.AlterField(
            model_name='orderchange',
            name='state',
            field=models.CharField(choices=[('sending', 'Being sent to the shop'), ('to_do', 'To do by hand'), ('goods', 'Waiting for the goods'), ('done', 'Done'), ('dropped', 'Not carried out')], db_index=True, max_length=16),
        ),
        migrations.AlterField(
            model_name='orderchange',
            name='task',
            field=models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='change', to='conversations.task'),
        ),
        migrations.AlterField(
            model_name='task',
            name='goal',
            field=models.CharField(choices=[('status', 'Order look-up'), ('cancel', 'Cancellation'), ('address', 'Change of address'), ('swap', 'Swap'), ('return', 'Return'), ('refund', 'Refund'), ('replace', 'Replacement'), ('problem', 'Problem'), ('document', 'Summary by e-mail')], max_length=16),
        ),
        migrations.AlterField(
            model_name='task',
            name='step',
            field=models.CharField(choices=[('order', 'The order number'), ('address', 'An e-mail address'), ('proof', 'The e-mailed code'), ('confirmation', 'Confirmation'), ('approval', "A supervisor's approval"), ('execution', 'The shop carrying it out'), ('goods', 'The goods coming back'), ('done', 'Done'), ('handed_over', 'Passed to staff'), ('declined', 'Declined'), ('failed', 'Could not be done'), ('abandoned', 'Abandoned')], db_index=True, max_length=16),
        ),
    ]
