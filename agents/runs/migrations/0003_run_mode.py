from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0002_actions_wait_for_approval"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="mode",
            field=models.TextField(
                choices=[("live", "live"), ("eval", "eval"), ("replay", "replay")],
                db_default="live",
                default="live",
                help_text="`live` is a real run. A judge's is `eval`.",
            ),
        ),
    ]
