from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('catalog', '0010_price_notes_and_feed_endings'),
    ]

    operations = [
        migrations.AlterField(
            model_name='feed',
            name='moves_money',
            field=models.BooleanField(default=False, help_text='Refunds, cancellations, addresses, swaps and returns. Otherwise they become a to-do for staff.', verbose_name='carry out approved changes to orders in this shop'),
        ),
    ]
