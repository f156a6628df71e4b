from django.db import migrations, models
from django.db.models.functions import Lower


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0002_version_token_id")]

    operations = [
        migrations.AddIndex(
            "document",
            models.Index(
                *("scope", Lower("source"), "id"),
                name="documents_by_place",
                condition=models.Q(deleted_at=None),
            ),
        )
    ]
