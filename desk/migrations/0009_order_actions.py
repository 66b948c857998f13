import desk.lists
import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('desk', '0008_safe_defaults'),
    ]

    operations = [
        migrations.AddField(
            model_name='desksettings',
            name='agent_limit',
            field=models.CharField(blank=True, help_text='The most that staff who are not supervisors may refund or replace on one order, such as 50 USD. If it is empty, a supervisor decides whatever costs money.', max_length=200, validators=[desk.lists.read_amounts]),
        ),
        migrations.AddField(
            model_name='desksettings',
            name='automatic_actions',
            field=models.CharField(blank=True, default='cancel', help_text='Any of cancel, address, swap, return and refund, separated by commas. A refund is money back with no goods returned. A supervisor decides the others.', max_length=500, validators=[desk.lists.read_actions]),
        ),
        migrations.AddField(
            model_name='desksettings',
            name='model_reads_orders',
            field=models.CharField(choices=[('on', "on: the model answers from a verified customer's orders, and proposes changes to them"), ('off', "off: no order is sent to the model, and customers use the orders' cards and forms")], default='on', help_text='It is sent the items, amounts, dates, tracking numbers and town, but no name, street, postcode, phone number or e-mail address.', max_length=8),
        ),
        migrations.AddField(
            model_name='desksettings',
            name='offers_order_reading',
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name='desksettings',
            name='return_exclusions',
            field=models.TextField(blank=True, help_text='One category, product name or SKU on each line.', max_length=4000),
        ),
        migrations.AddField(
            model_name='desksettings',
            name='return_fee',
            field=models.CharField(blank=True, help_text='Taken off the money for each return, such as 4.95 USD; 4.50 EUR. An exchange has no fee.', max_length=200, validators=[desk.lists.read_amounts]),
        ),
        migrations.AddField(
            model_name='desksettings',
            name='return_instructions',
            field=models.TextField(blank=True, help_text='Where and how to send the goods. The customer is told this once a return or exchange is approved. With neither instructions nor a link, staff are asked to tell them.', max_length=2000),
        ),
        migrations.AddField(
            model_name='desksettings',
            name='return_link',
            field=models.URLField(blank=True, help_text='Your returns portal, or the page on which customers get a label.', max_length=500, validators=[django.core.validators.URLValidator(schemes=['http', 'https'])]),
        ),
        migrations.AddField(
            model_name='desksettings',
            name='return_window_days',
            field=models.PositiveSmallIntegerField(blank=True, help_text='Counted from delivery, or from dispatch if that is not known. Empty means as many as for a refund.', null=True, validators=[django.core.validators.MaxValueValidator(30000)]),
        ),
        migrations.AlterField(
            model_name='desksettings',
            name='auto_approval_limit',
            field=models.CharField(blank=True, help_text='The most that one order is refunded without a supervisor, such as 50 USD; 45 EUR. If it is empty, a supervisor decides whatever pays money back.', max_length=200, validators=[desk.lists.read_amounts], verbose_name='auto-approval limit'),
        ),
    ]
