"""Renames a model and a field. Their table and column stay as they are."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("conversations", "0012_safe_defaults")]

    operations = [
        migrations.AlterModelTable("cluster", "conversations_cluster"),
        migrations.RenameModel("Cluster", "MissGroup"),
        migrations.AlterField(
            "miss",
            "cluster",
            models.ForeignKey(
                "conversations.MissGroup", models.CASCADE, null=True, related_name="misses", db_column="cluster_id"
            ),
        ),
        migrations.RenameField("miss", "cluster", "group"),
    ]
