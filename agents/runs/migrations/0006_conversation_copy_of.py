import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0002_revisions_by_trigger"),
        ("knowledge", "0001_initial"),
        ("runs", "0005_feedback"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="copy_of",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                help_text="It replays a turn of this one, and so is deleted with it.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="runs.conversation",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("copy_of__isnull", False)), fields=["copy_of"], name="copies"
            ),
        ),
    ]
