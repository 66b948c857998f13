from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("conversations", "0019_keep_order_promises")]

    operations = [
        migrations.RemoveField(model_name="order", name="carrier"),
        migrations.RemoveField(model_name="order", name="tracking"),
    ]
