import django.contrib.postgres.fields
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
                (
                    "kind",
                    models.CharField(
                        choices=[("mcp", "MCP"), ("openapi", "OpenAPI")],
                        default="mcp",
                        max_length=16,
                    ),
                ),
                (
                    "transport",
                    models.CharField(
                        choices=[
                            ("http", "Streamable HTTP"),
                            ("sse", "SSE (legacy)"),
                            ("stdio", "A command (stdio)"),
                        ],
                        default="http",
                        max_length=16,
                    ),
                ),
                (
                    "url",
                    models.CharField(
                        blank=True,
                        help_text="For OpenAPI, the document's. Changing it clears the token.",
                        max_length=2000,
                        validators=[core.fields.validate_address],
                        verbose_name="address",
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="Where calls go, if not to the origin that the document came from.",
                        max_length=2000,
                        validators=[core.fields.validate_address],
                        verbose_name="base address",
                    ),
                ),
                (
                    "command",
                    models.CharField(
                        blank=True,
                        help_text="One of the commands that the operator has listed.",
                        max_length=2000,
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                (
                    "discovery",
                    models.CharField(
                        choices=[
                            ("live", "Live: runs get whatever it lists"),
                            ("pinned", "Pinned: a new or changed tool waits for review"),
                        ],
                        default="live",
                        max_length=16,
                    ),
                ),
                (
                    "timeout_seconds",
                    models.PositiveIntegerField(
                        default=120,
                        help_text="How many seconds a call may take.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                        verbose_name="timeout",
                    ),
                ),
                (
                    "approve",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        blank=True,
                        default=list,
                        help_text="The tools that need approval, whichever agent calls them.",
                        size=None,
                    ),
                ),
                (
                    "read_only",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="By tool, whether it only reads, in place of what the server says.",
                    ),
                ),
                (
                    "serves_agents",
                    models.BooleanField(
                        default=False,
                        help_text="It is another deployment's /mcp: its agents share a run's budget.",
                    ),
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
                    "environment",
                    models.OneToOneField(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="vault.secret",
                    ),
                ),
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
            name="Listing",
            fields=[
                (
                    "server",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="listing",
                        serialize=False,
                        to="tools.server",
                    ),
                ),
                ("tools", models.JSONField(default=list)),
                ("digest", models.TextField(blank=True)),
                ("listed_at", models.DateTimeField(null=True)),
                ("problem", models.TextField(blank=True)),
                ("checked_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tools", models.JSONField(default=list)),
                ("digests", models.JSONField(default=dict)),
                (
                    "server",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="review",
                        to="tools.server",
                    ),
                ),
            ],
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
        pgtrigger.migrations.AddTrigger(
            model_name="review",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at,tools}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'tool review', changed.id, coalesce((SELECT name FROM tools_server WHERE id = changed.server_id), ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="bdcf283a17137e60a3a1a9c7fec5344f019c3023",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_035bf",
                    table="tools_review",
                    when="AFTER",
                ),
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
                condition=models.Q(("kind__in", ["mcp", "openapi"])), name="tools_server_known_kind"
            ),
        ),
        migrations.AddConstraint(
            model_name="server",
            constraint=models.CheckConstraint(
                condition=models.Q(("transport__in", ["http", "sse", "stdio"])),
                name="tools_server_known_transport",
            ),
        ),
        migrations.AddConstraint(
            model_name="server",
            constraint=models.CheckConstraint(
                condition=models.Q(("discovery__in", ["live", "pinned"])),
                name="tools_server_known_discovery",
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
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{token_id,environment_id}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'server', changed.id, coalesce(changed.name, ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="21fe62d6b8b9d1adfd7a68116df077ca51632e82",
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
                    func="\n            IF TG_OP = 'UPDATE' AND NEW.token_id = OLD.token_id AND (NEW.url IS DISTINCT FROM OLD.url OR NEW.base_url IS DISTINCT FROM OLD.base_url OR NEW.archived_at IS DISTINCT FROM OLD.archived_at) THEN\n                NEW.token_id := NULL;\n            END IF;\n            IF NEW.token_id IS DISTINCT FROM OLD.token_id THEN\n                DELETE FROM vault_secret WHERE id = OLD.token_id;\n            END IF;\n            RETURN COALESCE(NEW, OLD);\n        ",
                    hash="068c8a8ae585db42476f5761ba5eba50a00be74d",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_forget_secret_8c4e4",
                    table="tools_server",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="server",
            trigger=pgtrigger.compiler.Trigger(
                name="forget_environment",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF TG_OP = 'UPDATE' AND NEW.environment_id = OLD.environment_id AND (NEW.command IS DISTINCT FROM OLD.command OR NEW.archived_at IS DISTINCT FROM OLD.archived_at) THEN\n                NEW.environment_id := NULL;\n            END IF;\n            IF NEW.environment_id IS DISTINCT FROM OLD.environment_id THEN\n                DELETE FROM vault_secret WHERE id = OLD.environment_id;\n            END IF;\n            RETURN COALESCE(NEW, OLD);\n        ",
                    hash="b597b828e34398fdbb09360cdfce201047b3a379",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_forget_environment_83060",
                    table="tools_server",
                    when="BEFORE",
                ),
            ),
        ),
    ]
