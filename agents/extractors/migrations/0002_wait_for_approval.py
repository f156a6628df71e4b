from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("extractors", "0001_initial"),
        ("knowledge", "0001_initial"),
        ("runs", "0002_actions_wait_for_approval"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="extraction",
            name="extractors_extraction_known_status",
        ),
        migrations.AlterField(
            model_name="extraction",
            name="status",
            field=models.TextField(
                choices=[
                    ("queued", "Queued"),
                    ("running", "Running"),
                    ("waiting", "Waiting"),
                    ("succeeded", "Succeeded"),
                    ("failed", "Failed"),
                    ("skipped", "Skipped"),
                ],
                default="queued",
            ),
        ),
        migrations.AddIndex(
            model_name="extraction",
            index=models.Index(
                condition=models.Q(("status", "waiting")), fields=["id"], name="waiting_extractions"
            ),
        ),
        migrations.AddConstraint(
            model_name="extraction",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        ["queued", "running", "waiting", "succeeded", "failed", "skipped"],
                    )
                ),
                name="extractors_extraction_known_status",
            ),
        ),
    ]
