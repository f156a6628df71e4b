from django.db import migrations, models

import providers.models


class Migration(migrations.Migration):
    dependencies = [("providers", "0004_cache_prices")]

    operations = [
        migrations.RemoveConstraint(model_name="provider", name="providers_provider_known_kind"),
        migrations.AlterField(
            model_name="provider",
            name="kind",
            field=models.CharField(choices=providers.models.provider_kinds, max_length=32),
        ),
    ]
