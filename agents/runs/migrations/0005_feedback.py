import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0004_run_trace"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Feedback",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "rating",
                    models.CharField(
                        choices=[("up", "Thumbs up"), ("down", "Thumbs down")], max_length=8
                    ),
                ),
                ("comment", models.CharField(blank=True, max_length=2000)),
                (
                    "handled",
                    models.BooleanField(default=False, help_text="An author has dealt with it."),
                ),
                (
                    "given_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Or last changed."
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="feedback",
                        to="runs.run",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="from",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "feedback",
                "ordering": ["-id"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("handled", False)),
                        fields=["rating"],
                        name="feedback_to_handle",
                    )
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("rating__in", ["up", "down"])),
                        name="runs_feedback_known_rating",
                    ),
                    models.UniqueConstraint(fields=("run", "user"), name="one_feedback_each"),
                ],
            },
        ),
    ]
