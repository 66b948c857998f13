import desk.languages
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('desk', '0004_notes_and_tasks'),
    ]

    operations = [
        migrations.AddField(
            model_name='desksettings',
            name='language',
            field=models.CharField(choices=desk.languages.language_choices, default='en', help_text="Of the desk's own words to a customer, if neither the widget, the API nor the browser names one of these. The translations are model-translated.", max_length=16),
        ),
    ]
