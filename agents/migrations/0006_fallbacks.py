"""Adds an agent's fallback models. With none, they are no part of a revision."""

from importlib import import_module

import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

TRIGGERS = import_module("agents.migrations.0002_revisions_by_trigger")
FORMER = import_module("agents.migrations.0005_catalog").DEFINITION

LINKS = "agents_fallbacklink link JOIN providers_model spare ON spare.id = link.model_id"
FALLBACKS = f"""'fallbacks', (
            SELECT jsonb_agg(
                jsonb_build_object(
                    'id', spare.id, 'api_name', spare.api_name,
                    'provider_id', home.id, 'provider', home.name)
                ORDER BY link.position, link.id)
            FROM {LINKS} JOIN providers_provider home ON home.id = spare.provider_id
            WHERE link.agent_id = agent.id),
        """
DEFINITION = FORMER.replace("'limits',", f"{FALLBACKS}'limits',")


def follow(table: str, column: str, through: str) -> migrations.RunSQL:
    return migrations.RunSQL(
        f"""CREATE CONSTRAINT TRIGGER snapshot_fallbacks AFTER UPDATE ON {table}
        DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION agents_snapshot_affected(
            'SELECT link.agent_id FROM {LINKS} WHERE spare.{column} = $1.id',
            $name${through}$name$)""",
        f"DROP TRIGGER snapshot_fallbacks ON {table}",
    )


class Migration(migrations.Migration):
    dependencies = [("agents", "0005_catalog"), ("providers", "0003_model_context_tokens")]

    operations = [
        migrations.CreateModel(
            name="FallbackLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(db_default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="fallback_links",
                        to="agents.agent",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="fallback_links",
                        to="providers.languagemodel",
                    ),
                ),
            ],
            options={
                "verbose_name": "agent's fallback",
                "ordering": ["position", "id"],
                "constraints": [
                    models.UniqueConstraint(fields=("agent", "model"), name="one_link_per_fallback")
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="fallbacklink",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'fallback link', changed.id, coalesce(concat_ws(' to ',\n                    (SELECT api_name FROM providers_model WHERE id = changed.model_id),\n                    (SELECT name FROM agents_agent WHERE id = changed.agent_id)), ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="4a33891374dc083fcd2237730787b70e35611ec5",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_66d55",
                    table="agents_fallbacklink",
                    when="AFTER",
                ),
            ),
        ),
        migrations.RunSQL([DEFINITION], [FORMER]),
        TRIGGERS.watch("agents_fallbacklink", TRIGGERS.ANY_CHANGE, "SELECT $1.agent_id", "''"),
        follow("providers_model", "id", "'model ' || $1.api_name"),
        follow("providers_provider", "provider_id", "'provider ' || $1.name"),
    ]
