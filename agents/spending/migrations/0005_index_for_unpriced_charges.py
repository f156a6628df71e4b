from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("spending", "0004_indexes_for_rare_charges")]

    operations = [
        migrations.AddIndex(
            "charge",
            models.Index(
                fields=["-created_at"], name="unpriced_charges", condition=models.Q(cost_usd=None)
            ),
        )
    ]
