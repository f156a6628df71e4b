from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0003_run_mode"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="parent_span_id",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="run",
            name="trace_id",
            field=models.TextField(
                blank=True, db_default="", default="", help_text="Empty if it was not traced."
            ),
        ),
    ]
