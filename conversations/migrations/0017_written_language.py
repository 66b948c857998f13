"""Keeps the language that a customer types apart from that of their page."""

from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('conversations', '0016_one_trace_column'),
    ]

    operations = [
        migrations.AddField(
            model_name='conversation',
            name='written_language',
            field=models.CharField(blank=True, max_length=16),
        ),
    ]
