"""Changes how envelopes are written from now on. Those that are stored open as they are."""

from django.db import migrations

import core.vault.models


class Migration(migrations.Migration):
    dependencies = [("vault", "0002_retired_key")]

    operations = [migrations.AlterField("secret", "envelope", core.vault.models.EnvelopeField())]
