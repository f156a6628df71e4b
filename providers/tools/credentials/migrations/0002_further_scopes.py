import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("credentials", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="connection",
            name="further_scopes",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.TextField(),
                db_default=[],
                default=list,
                help_text="That the server has asked for.",
                size=None,
            ),
        ),
        migrations.AddField(
            model_name="connection",
            name="lacks_scopes",
            field=models.BooleanField(
                db_default=False, default=False, help_text="Until the person connects again."
            ),
        ),
    ]
