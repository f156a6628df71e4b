import django.core.validators
import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0002_time_zone_and_locale"),
        ("vault", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Server",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="A model sees each of its tools as NAME__TOOL.",
                        max_length=64,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9][A-Za-z0-9_-]*\\Z",
                                "Use letters, digits, hyphens and underscores, starting with a letter or a digit.",
                            )
                        ],
                    ),
                ),
                ("kind", models.CharField(choices=[("mcp", "MCP")], default="mcp", max_length=16)),
                (
                    "url",
                    models.CharField(
                        help_text="Changing it clears the token.",
                        max_length=2000,
                        validators=[core.fields.validate_address],
                        verbose_name="address",
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                (
                    "discovery",
                    models.CharField(choices=[("live", "Live")], default="live", max_length=16),
                ),
                (
                    "emits_citations",
                    models.BooleanField(
                        default=False,
                        help_text="Its results are retrieved passages: their sources are cited, and later turns are not shown them.",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("archived_at", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "token",
                    models.OneToOneField(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="vault.secret",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="ServerGrant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.organization",
                    ),
                ),
                (
                    "server",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="tools.server",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="server",
            name="organizations",
            field=models.ManyToManyField(
                blank=True,
                help_text="Whose authors may bind it to an agent. With none, any author may.",
                related_name="+",
                through="tools.ServerGrant",
                to="accounts.organization",
            ),
        ),
        migrations.AddConstraint(
            model_name="servergrant",
            constraint=models.UniqueConstraint(
                fields=("server", "organization"), name="one_grant_each"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="servergrant",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'server grant', changed.id, coalesce(concat_ws(' to ',\n                    (SELECT name FROM tools_server WHERE id = changed.server_id),\n                    (SELECT name FROM accounts_organization WHERE id = changed.organization_id)), ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="9b64dad54b8d5ca252ff88c8bc879fd17c624037",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_22d27",
                    table="tools_servergrant",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="server",
            constraint=models.CheckConstraint(
                condition=models.Q(("kind__in", ["mcp"])), name="tools_server_known_kind"
            ),
        ),
        migrations.AddConstraint(
            model_name="server",
            constraint=models.CheckConstraint(
                condition=models.Q(("discovery__in", ["live"])), name="tools_server_known_discovery"
            ),
        ),
        migrations.AddConstraint(
            model_name="server",
            constraint=models.UniqueConstraint(
                condition=models.Q(("archived_at", None)),
                fields=("name",),
                name="tools_server_unique_name",
                violation_error_code="unique",
                violation_error_message="A server with this name already exists.",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="server",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{token_id}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'server', changed.id, coalesce(changed.name, ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="8add556a634d0b173cf739d48c8bb50736c5f22b",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_ea6db",
                    table="tools_server",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="server",
            trigger=pgtrigger.compiler.Trigger(
                name="forget_secret",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF TG_OP = 'UPDATE' AND NEW.token_id = OLD.token_id AND (NEW.url IS DISTINCT FROM OLD.url OR NEW.archived_at IS DISTINCT FROM OLD.archived_at) THEN\n                NEW.token_id := NULL;\n            END IF;\n            IF NEW.token_id IS DISTINCT FROM OLD.token_id THEN\n                DELETE FROM vault_secret WHERE id = OLD.token_id;\n            END IF;\n            RETURN COALESCE(NEW, OLD);\n        ",
                    hash="3695c66c85772257449cd9c99837ec0530479268",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_forget_secret_8c4e4",
                    table="tools_server",
                    when="BEFORE",
                ),
            ),
        ),
    ]
