import pgcrypto.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [("pgcrypto", "0001_add_pgcrypto_extension")]

    operations = [
        migrations.CreateModel(
            name="Secret",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("purpose", models.TextField()),
                ("envelope", pgcrypto.fields.TextPGPSymmetricKeyField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "base_manager_name": "objects",
            },
        ),
    ]
