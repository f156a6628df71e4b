import django.core.validators
from django.db import migrations, models

import core.accounts.models.people


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="locale",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="Your language and region, such as de or en-GB.",
                max_length=35,
                validators=[
                    django.core.validators.RegexValidator(
                        "^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*\\Z",
                        "Write a language tag, such as de or en-GB.",
                    )
                ],
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="timezone",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                max_length=64,
                validators=[core.accounts.models.people.validate_time_zone],
                verbose_name="time zone",
            ),
        ),
    ]
