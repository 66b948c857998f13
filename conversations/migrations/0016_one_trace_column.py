"""Drops the columns and the table that traces have left, and lets a turn stand for a suggested reply."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("conversations", "0015_one_shape_of_trace")]

    operations = [
        migrations.RemoveIndex("turn", "with_a_prompt"),
        migrations.RemoveField("turn", "plain_trace"),
        migrations.RemoveField("turn", "prompt"),
        migrations.RenameField("turn", "compressed_trace", "trace"),
        migrations.DeleteModel("SystemPrompt"),
        migrations.AddIndex(
            "turn",
            models.Index(
                fields=["prompt_expires_at"], condition=models.Q(prompt_expires_at__isnull=False), name="with_a_prompt"
            ),
        ),
        migrations.AlterField(
            "turn",
            "state",
            models.CharField(
                choices=[
                    ("pending", "Pending"),
                    ("done", "Done"),
                    ("dropped", "Dropped, because a person took over"),
                    ("suggestion", "A reply suggested to staff"),
                ],
                default="pending",
                max_length=16,
            ),
        ),
    ]
