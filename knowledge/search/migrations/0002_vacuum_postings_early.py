from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("search", "0001_initial")]

    operations = [
        # A search can skip the table only for pages that a vacuum has seen.
        migrations.RunSQL(
            """ALTER TABLE search_posting SET (
                autovacuum_vacuum_insert_scale_factor = 0.02, autovacuum_vacuum_scale_factor = 0.05
            )""",
            migrations.RunSQL.noop,
        )
    ]
