import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("providers", "0002_eval_requests_per_minute"),
    ]

    operations = [
        migrations.AddField(
            model_name="languagemodel",
            name="context_tokens",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="In tokens. Leave it empty to use the vendor's published figure.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(100000000),
                ],
                verbose_name="context window",
            ),
        ),
    ]
