from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0007_memories"),
    ]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="summarized_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="conversation",
            name="summary",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="conversation",
            name="summary_failed_before",
            field=models.BigIntegerField(
                db_default=0, default=0, help_text="The message that a failed try was to reach."
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="summary_notes",
            field=models.JSONField(
                blank=True, db_default=[], default=list, help_text="How the latest try fell short."
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="summary_through",
            field=models.BigIntegerField(
                db_default=0,
                default=0,
                help_text="The id of the last message that the summary covers.",
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="mode",
            field=models.TextField(
                choices=[
                    ("live", "live"),
                    ("eval", "eval"),
                    ("replay", "replay"),
                    ("upkeep", "upkeep"),
                ],
                db_default="live",
                default="live",
                help_text="`live` is a real run. A judge's is `eval`.",
            ),
        ),
    ]
