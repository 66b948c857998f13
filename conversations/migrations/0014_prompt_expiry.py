"""The first of three that bring a turn's trace into one column. PostgreSQL cannot change rows and columns at once."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("conversations", "0013_miss_groups")]

    operations = [migrations.AddField("turn", "prompt_expires_at", models.DateTimeField(null=True))]
