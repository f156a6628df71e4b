"""Binds agents to sources. With none, the key is no part of a revision."""

from importlib import import_module

import django.core.validators
import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

TRIGGERS = import_module("agents.migrations.0002_revisions_by_trigger")
FORMER = import_module("agents.migrations.0003_summaries_memories_and_state").DEFINITION

CATALOG = """'catalog', (
            SELECT jsonb_agg(
                jsonb_build_object(
                    'source_id', source.id, 'source', source.name,
                    'capabilities', bound.capabilities, 'partitions', bound.partitions,
                    'budgets', jsonb_build_object('queries', bound.queries, 'rows', bound.rows),
                    'minutes', bound.minutes, 'writes', bound.writes)
                ORDER BY bound.position, bound.id)
            FROM agents_catalogbinding bound JOIN catalog_source source ON source.id = bound.source_id
            WHERE bound.agent_id = agent.id),
        """
DEFINITION = FORMER.replace("'limits',", f"{CATALOG}'limits',")

FOLLOW_RENAMES = """CREATE CONSTRAINT TRIGGER snapshot_on_rename AFTER UPDATE OF name ON catalog_source
    DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (OLD.name <> NEW.name)
    EXECUTE FUNCTION agents_snapshot_affected(
        'SELECT agent_id FROM agents_catalogbinding WHERE source_id = $1.id',
        $name$'source ' || $1.name$name$)"""


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0004_chained_workflows_and_schedules"),
        ("catalog", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="CatalogBinding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="catalog_bindings",
                        to="agents.agent",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="bindings",
                        to="catalog.source",
                    ),
                ),
                ("capabilities", models.JSONField(blank=True)),
                ("partitions", models.JSONField(blank=True)),
                (
                    "queries",
                    models.PositiveIntegerField(
                        db_default=40, default=40, help_text="For one run, with its sub-agents."
                    ),
                ),
                (
                    "rows",
                    models.PositiveIntegerField(
                        db_default=50000,
                        default=50000,
                        help_text="For one run, with its sub-agents.",
                    ),
                ),
                (
                    "minutes",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="From the start of a run until its scope expires.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(525600),
                        ],
                    ),
                ),
                (
                    "writes",
                    models.CharField(
                        choices=[
                            ("deny", "Read only"),
                            ("approve", "Write after approval"),
                            ("allow", "Read and write"),
                        ],
                        max_length=8,
                    ),
                ),
                ("position", models.PositiveIntegerField(db_default=0)),
            ],
            options={
                "verbose_name": "agent's source",
                "ordering": ["position", "id"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("writes__in", ["deny", "approve", "allow"])),
                        name="agents_catalogbinding_known_writes",
                    ),
                    models.UniqueConstraint(
                        fields=("agent", "source"), name="one_binding_per_source"
                    ),
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="catalogbinding",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'catalog binding', changed.id, coalesce(concat_ws(' to ',\n                    (SELECT name FROM catalog_source WHERE id = changed.source_id),\n                    (SELECT name FROM agents_agent WHERE id = changed.agent_id)), ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="087657e3bc67f4abaebd776d90b98fca2f85b81f",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_3691b",
                    table="agents_catalogbinding",
                    when="AFTER",
                ),
            ),
        ),
        migrations.RunSQL([DEFINITION], [FORMER]),
        TRIGGERS.watch("agents_catalogbinding", TRIGGERS.ANY_CHANGE, "SELECT $1.agent_id", "''"),
        migrations.RunSQL([FOLLOW_RENAMES], ["DROP TRIGGER snapshot_on_rename ON catalog_source"]),
    ]
