import django.contrib.postgres.fields
import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models

import core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tools", "0001_initial"),
        ("vault", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="AddressedServer",
            fields=[],
            options={
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("tools.server",),
        ),
        migrations.CreateModel(
            name="Connection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("connected_at", models.DateTimeField(null=True)),
                ("renewing_until", models.DateTimeField(null=True)),
                (
                    "tokens",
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
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ExtraHeaders",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "names",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, size=None
                    ),
                ),
                (
                    "identity_origins",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, size=None
                    ),
                ),
                (
                    "server",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="extra_headers",
                        to="tools.server",
                    ),
                ),
                (
                    "values",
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
                "verbose_name_plural": "extra headers",
            },
        ),
        migrations.CreateModel(
            name="Handshake",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("state_digest", models.CharField(max_length=64, unique=True)),
                (
                    "connection",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="credentials.connection",
                    ),
                ),
                (
                    "pending",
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
        ),
        migrations.CreateModel(
            name="OAuthSetup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "grant",
                    models.CharField(
                        choices=[
                            ("client_credentials", "One account for everybody"),
                            ("authorization_code", "Each person connects their own account"),
                        ],
                        max_length=32,
                    ),
                ),
                (
                    "authorization_server",
                    models.CharField(
                        blank=True, max_length=2000, validators=[core.fields.validate_address]
                    ),
                ),
                (
                    "authorization_url",
                    models.CharField(
                        blank=True, max_length=2000, validators=[core.fields.validate_address]
                    ),
                ),
                (
                    "token_url",
                    models.CharField(
                        blank=True, max_length=2000, validators=[core.fields.validate_address]
                    ),
                ),
                ("client_id", models.CharField(blank=True, max_length=2000)),
                (
                    "scopes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=500),
                        blank=True,
                        default=list,
                        size=None,
                    ),
                ),
                (
                    "client_secret",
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
                    "server",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="oauth",
                        to="tools.server",
                    ),
                ),
            ],
            options={
                "verbose_name": "OAuth setup",
            },
        ),
        migrations.AddField(
            model_name="connection",
            name="setup",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="connections",
                to="credentials.oauthsetup",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="addressedserver",
            trigger=pgtrigger.compiler.Trigger(
                name="forget_credentials",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."archived_at" IS DISTINCT FROM (NEW."archived_at") OR OLD."base_url" IS DISTINCT FROM (NEW."base_url") OR OLD."url" IS DISTINCT FROM (NEW."url"))',
                    func="\n                    DELETE FROM credentials_handshake h\n                        USING credentials_connection c, credentials_oauthsetup s\n                        WHERE h.connection_id = c.id AND c.setup_id = s.id AND s.server_id = OLD.id;\n                    DELETE FROM credentials_connection c USING credentials_oauthsetup s\n                        WHERE c.setup_id = s.id AND s.server_id = OLD.id;\n                    DELETE FROM credentials_oauthsetup WHERE server_id = OLD.id;\n                    DELETE FROM credentials_extraheaders WHERE server_id = OLD.id;\n                    RETURN NULL;\n                ",
                    hash="22fdaa1eb50f91153b152db5951556445f9ca723",
                    operation="UPDATE",
                    pgid="pgtrigger_forget_credentials_b604d",
                    table="tools_server",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="extraheaders",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{values_id}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'server headers', changed.id, coalesce((SELECT name FROM tools_server WHERE id = changed.server_id), ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="4ba3f2447ded01dd1fb02548be1ca16375975b19",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_2df18",
                    table="credentials_extraheaders",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="extraheaders",
            trigger=pgtrigger.compiler.Trigger(
                name="forget_secret",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF TG_OP = 'UPDATE' AND NEW.values_id = OLD.values_id AND (NEW.server_id IS DISTINCT FROM OLD.server_id) THEN\n                NEW.values_id := NULL;\n            END IF;\n            IF NEW.values_id IS DISTINCT FROM OLD.values_id THEN\n                DELETE FROM vault_secret WHERE id = OLD.values_id;\n            END IF;\n            RETURN COALESCE(NEW, OLD);\n        ",
                    hash="415e2b26a4a452192f9b98216b99a932542df3dc",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_forget_secret_4daf6",
                    table="credentials_extraheaders",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="handshake",
            trigger=pgtrigger.compiler.Trigger(
                name="forget_secret",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF TG_OP = 'UPDATE' AND NEW.pending_id = OLD.pending_id AND (NEW.connection_id IS DISTINCT FROM OLD.connection_id) THEN\n                NEW.pending_id := NULL;\n            END IF;\n            IF NEW.pending_id IS DISTINCT FROM OLD.pending_id THEN\n                DELETE FROM vault_secret WHERE id = OLD.pending_id;\n            END IF;\n            RETURN COALESCE(NEW, OLD);\n        ",
                    hash="8a450f5e3946e18ae13fbe76689d1b34bf1b9268",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_forget_secret_fd52c",
                    table="credentials_handshake",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="oauthsetup",
            constraint=models.CheckConstraint(
                condition=models.Q(("grant__in", ["client_credentials", "authorization_code"])),
                name="credentials_oauthsetup_known_grant",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="oauthsetup",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{client_secret_id}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'server oauth', changed.id, coalesce((SELECT name FROM tools_server WHERE id = changed.server_id), ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="56b130673c8f7a25e160374320b36781b1ba4dd8",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_14ae2",
                    table="credentials_oauthsetup",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="oauthsetup",
            trigger=pgtrigger.compiler.Trigger(
                name="forget_secret",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF TG_OP = 'UPDATE' AND NEW.client_secret_id = OLD.client_secret_id AND (NEW.server_id IS DISTINCT FROM OLD.server_id) THEN\n                NEW.client_secret_id := NULL;\n            END IF;\n            IF NEW.client_secret_id IS DISTINCT FROM OLD.client_secret_id THEN\n                DELETE FROM vault_secret WHERE id = OLD.client_secret_id;\n            END IF;\n            RETURN COALESCE(NEW, OLD);\n        ",
                    hash="e9a4db12c5b7a9aff34087faafd98da6d633f005",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_forget_secret_58091",
                    table="credentials_oauthsetup",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="connection",
            constraint=models.UniqueConstraint(
                fields=("setup", "user"), name="one_connection_each", nulls_distinct=False
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="connection",
            trigger=pgtrigger.compiler.Trigger(
                name="forget_secret",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF TG_OP = 'UPDATE' AND NEW.tokens_id = OLD.tokens_id AND (NEW.setup_id IS DISTINCT FROM OLD.setup_id OR NEW.user_id IS DISTINCT FROM OLD.user_id) THEN\n                NEW.tokens_id := NULL;\n            END IF;\n            IF NEW.tokens_id IS DISTINCT FROM OLD.tokens_id THEN\n                DELETE FROM vault_secret WHERE id = OLD.tokens_id;\n            END IF;\n            RETURN COALESCE(NEW, OLD);\n        ",
                    hash="47fc1313d4cbacaf61bd85cd063a97710d3ce206",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_forget_secret_7b13d",
                    table="credentials_connection",
                    when="BEFORE",
                ),
            ),
        ),
    ]
