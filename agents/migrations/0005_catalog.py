"""Adds the key that binds an agent to a catalog. Unset, it is no part of a revision."""

from importlib import import_module

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import agents.models.querying

FORMER = import_module("agents.migrations.0003_summaries_memories_and_state")

CATALOG = """'catalog', CASE WHEN agent.catalog_source_id IS NOT NULL THEN jsonb_build_object(
            'source_id', agent.catalog_source_id,
            'source', (SELECT name FROM catalog_source WHERE id = agent.catalog_source_id),
            'capabilities', agent.catalog_capabilities, 'partitions', agent.catalog_partitions,
            'queries', agent.catalog_queries, 'rows', agent.catalog_rows,
            'minutes', agent.catalog_minutes, 'writes', agent.catalog_writes) END,
        """
DEFINITION = FORMER.DEFINITION.replace("'limits',", f"{CATALOG}'limits',")


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0004_chained_workflows_and_schedules"),
        ("catalog", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="catalog_capabilities",
            field=models.JSONField(
                blank=True,
                db_default=models.Value("*", models.JSONField()),
                default=agents.models.querying.everything,
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="catalog_minutes",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="From the start of a run until its scope expires.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(525600),
                ],
                verbose_name="minutes",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="catalog_partitions",
            field=models.JSONField(
                blank=True, db_default=models.Value({}, models.JSONField()), default=dict
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="catalog_queries",
            field=models.PositiveIntegerField(
                db_default=40,
                default=40,
                help_text="For one run, with its sub-agents.",
                verbose_name="queries",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="catalog_rows",
            field=models.PositiveIntegerField(
                db_default=50000,
                default=50000,
                help_text="For one run, with its sub-agents.",
                verbose_name="rows",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="catalog_source",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="agents",
                to="catalog.source",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="catalog_writes",
            field=models.CharField(
                choices=[
                    ("allow", "Allowed"),
                    ("approve", "Need approval"),
                    ("deny", "Not offered"),
                ],
                db_default="allow",
                default="allow",
                help_text="Storing records, datasets and charts.",
                max_length=8,
                verbose_name="writes",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.CheckConstraint(
                condition=models.Q(("catalog_writes__in", ["allow", "approve", "deny"])),
                name="agents_agent_known_catalog_writes",
            ),
        ),
        migrations.RunSQL([DEFINITION], [FORMER.DEFINITION]),
        FORMER.follow_renames("catalog_source", "catalog_source_id", "source"),
    ]
