from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("overview", "0003_feedback_labels"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            "tally",
            models.Index(
                name="tallies_by_person",
                fields=["user", "day"],
                include=[
                    *("agent", "agent_name", "model", "runs", "errors", "timed_runs"),
                    *("total_seconds", "slowest_seconds", "known_cost_usd", "unpriced_calls"),
                ],
            ),
        ),
        migrations.AlterField(
            "tally",
            "user",
            models.ForeignKey(
                settings.AUTH_USER_MODEL,
                models.SET_NULL,
                null=True,
                related_name="+",
                db_index=False,
            ),
        ),
    ]
