from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0013_edited_conversations")]

    operations = [
        migrations.AddIndex(
            "run", models.Index(fields=["model", "-started_at"], name="runs_by_model")
        ),
        migrations.AddIndex(
            "run",
            models.Index(
                fields=["mode", "-started_at"], name="trial_runs", condition=~models.Q(mode="live")
            ),
        ),
        migrations.AddIndex(
            "citation", models.Index(fields=["chunk", "run"], name="citations_by_chunk")
        ),
        migrations.AlterField(
            "citation",
            "chunk",
            models.ForeignKey(
                "knowledge.chunk", models.PROTECT, related_name="citations", db_index=False
            ),
        ),
        migrations.RemoveIndex("run", "runs_by_caller"),
        migrations.AddIndex(
            "run",
            models.Index(fields=["user", "-started_at"], include=["agent"], name="runs_by_caller"),
        ),
    ]
