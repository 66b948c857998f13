import django.core.serializers.json
from django.db import migrations, models

import desk.db.fields


class Migration(migrations.Migration):

    dependencies = [
        ('conversations', '0010_mask_stored_secrets'),
    ]

    operations = [
        # The column keeps its name, so no table is copied.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField(model_name='turn', old_name='trace', new_name='plain_trace'),
                migrations.AlterField(
                    model_name='turn',
                    name='plain_trace',
                    field=models.JSONField(db_column='trace', default=dict, encoder=django.core.serializers.json.DjangoJSONEncoder),
                ),
            ],
        ),
        migrations.AddField(
            model_name='turn',
            name='compressed_trace',
            field=desk.db.fields.CompressedJSONField(null=True),
        ),
        migrations.CreateModel(
            name='SystemPrompt',
            fields=[
                ('digest', models.CharField(max_length=16, primary_key=True, serialize=False)),
                ('text', models.TextField()),
            ],
            options={
                'default_permissions': (),
            },
        ),
    ]
