import django.core.validators
import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("vault", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Backend",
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
                        max_length=64,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9][A-Za-z0-9._-]*\\Z",
                                "Use letters, digits, dots, hyphens and underscores, starting with a letter or a digit.",
                            )
                        ],
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("otlp", "OTLP"),
                            ("langfuse", "Langfuse"),
                            ("phoenix", "Phoenix"),
                            ("langsmith", "LangSmith"),
                            ("braintrust", "Braintrust"),
                            ("arize", "Arize"),
                        ],
                        max_length=32,
                    ),
                ),
                (
                    "url",
                    models.CharField(
                        blank=True,
                        help_text="Such as http://localhost:4318. Leave it empty for the vendor's own cloud.",
                        max_length=2000,
                        validators=[core.fields.validate_address],
                        verbose_name="address",
                    ),
                ),
                (
                    "key_header",
                    models.CharField(
                        blank=True,
                        help_text="The header that carries the key as it is. Leave it empty for a bearer token.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9_-]+\\Z", "Enter a header's name, such as x-api-key."
                            )
                        ],
                    ),
                ),
                (
                    "public_key",
                    models.CharField(
                        blank=True,
                        help_text="Langfuse's, which starts with pk-lf-. Its secret key is the key.",
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[ -~]*\\Z", "Use only ASCII: this is sent in an HTTP header."
                            )
                        ],
                    ),
                ),
                (
                    "space_id",
                    models.CharField(
                        blank=True,
                        help_text="Arize's.",
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[ -~]*\\Z", "Use only ASCII: this is sent in an HTTP header."
                            )
                        ],
                        verbose_name="space id",
                    ),
                ),
                (
                    "project",
                    models.CharField(
                        default="agentconsole",
                        help_text="Where the backend files these traces.",
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[ -~]*\\Z", "Use only ASCII: this is sent in an HTTP header."
                            )
                        ],
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                (
                    "send_content",
                    models.BooleanField(
                        default=False,
                        help_text="Prompts, messages, tool arguments and results, and passages from any folder.",
                    ),
                ),
                (
                    "send_logs",
                    models.BooleanField(
                        default=False, help_text="The server's warnings and errors."
                    ),
                ),
                (
                    "share_datasets",
                    models.BooleanField(
                        default=False,
                        help_text="Any author's suite may follow any dataset of this project, and send it scores.",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("tried_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("traces_error", models.TextField(blank=True, editable=False)),
                ("logs_error", models.TextField(blank=True, editable=False)),
                (
                    "key",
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
                "verbose_name": "trace backend",
                "ordering": ["name"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "kind__in",
                                ["otlp", "langfuse", "phoenix", "langsmith", "braintrust", "arize"],
                            )
                        ),
                        name="tracing_backend_known_kind",
                    )
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="backend",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{key_id}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at,tried_at,traces_error,logs_error}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'trace_backend', changed.id, coalesce(changed.name, ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="b807d45edd6ecfe69e37e721aeb19b320a615aa5",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_5ae27",
                    table="tracing_backend",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="backend",
            trigger=pgtrigger.compiler.Trigger(
                name="forget_secret",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF TG_OP = 'UPDATE' AND NEW.key_id = OLD.key_id AND (NEW.url IS DISTINCT FROM OLD.url OR NEW.kind IS DISTINCT FROM OLD.kind) THEN\n                NEW.key_id := NULL;\n            END IF;\n            IF NEW.key_id IS DISTINCT FROM OLD.key_id THEN\n                DELETE FROM vault_secret WHERE id = OLD.key_id;\n            END IF;\n            RETURN COALESCE(NEW, OLD);\n        ",
                    hash="af5dcad8d867f05eaae4b28870280f58f9995441",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_forget_secret_04d32",
                    table="tracing_backend",
                    when="BEFORE",
                ),
            ),
        ),
    ]
