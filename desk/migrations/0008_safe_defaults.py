import desk.models.settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('desk', '0007_stored_files'),
    ]

    operations = [
        migrations.AddField(
            model_name='desksettings',
            name='public_url',
            field=models.CharField(blank=True, help_text="Where customers' browsers reach this desk, such as https://support.shop.example. It goes into the widget's tag and into links in mail, and connected shops report their changes there.", max_length=200, validators=[desk.models.settings.validate_public_url], verbose_name="the desk's address"),
        ),
        migrations.AlterField(
            model_name='desksettings',
            name='daily_token_budget',
            field=models.PositiveBigIntegerField(blank=True, default=5000000, help_text='Once the model has used this many in a day, the catalogue is quoted instead. One visitor may use a tenth of it. Empty means 5,000,000, which is about 700 replies.', null=True),
        ),
    ]
