from decimal import Decimal

import django.core.validators
import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models

import core.fields
import providers.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("vault", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="LanguageModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "api_name",
                    models.CharField(
                        help_text="What the provider calls it in a request.",
                        max_length=300,
                        verbose_name="API name",
                    ),
                ),
                (
                    "label",
                    models.CharField(
                        blank=True, help_text="What people see in lists.", max_length=300
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("chat", "Chat"), ("embedding", "Embedding")],
                        default="chat",
                        max_length=16,
                    ),
                ),
                (
                    "dimensions",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The width of an embedding model's vectors.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(16000),
                        ],
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                (
                    "takes_images",
                    models.BooleanField(
                        blank=True,
                        help_text="Unknown: they are sent, and left out if the provider refuses them.",
                        null=True,
                    ),
                ),
                (
                    "max_tools",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="In one request. Left empty: 128, or no limit for Anthropic and local providers.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="most tools",
                    ),
                ),
                (
                    "input_usd_per_million",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="US dollars per million tokens. Leave it empty to use the list price.",
                        max_digits=14,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="input price",
                    ),
                ),
                (
                    "output_usd_per_million",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="US dollars per million tokens. Leave it empty to use the list price.",
                        max_digits=14,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="output price",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("archived_at", models.DateTimeField(blank=True, editable=False, null=True)),
            ],
            options={
                "verbose_name": "model",
                "db_table": "providers_model",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="ModelConfig",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "temperature",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2),
                        ],
                    ),
                ),
                (
                    "top_p",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                    ),
                ),
                (
                    "max_tokens",
                    models.PositiveIntegerField(
                        default=4096,
                        help_text="The longest reply, reasoning included.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000000),
                        ],
                    ),
                ),
                (
                    "extra",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="Further keys for the provider's request body.",
                        validators=[providers.models.validate_extra],
                    ),
                ),
                (
                    "shared",
                    models.BooleanField(
                        default=True,
                        editable=False,
                        help_text="False for one that an agent's document made, which goes when the agent does.",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="configs",
                        to="providers.languagemodel",
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        blank=True,
                        help_text="Its authors may edit this too.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.organization",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Provider",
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
                            ("openai", "OpenAI"),
                            ("anthropic", "Anthropic"),
                            ("mistral", "Mistral"),
                            ("azure", "Azure OpenAI"),
                            ("openai-compatible", "OpenAI-compatible server"),
                            ("local", "Local"),
                        ],
                        max_length=32,
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="Leave it empty for the vendor's own. Changing it clears the key.",
                        max_length=2000,
                        validators=[core.fields.validate_address],
                        verbose_name="address",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("archived_at", models.DateTimeField(blank=True, editable=False, null=True)),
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
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="languagemodel",
            name="provider",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="language_models",
                to="providers.provider",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="modelconfig",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'model config', changed.id, coalesce((SELECT api_name FROM providers_model WHERE id = changed.model_id), ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="5e7a6130e82330ce3cc3c518abb79e46aa9f40a9",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_6d2cb",
                    table="providers_modelconfig",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="provider",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "kind__in",
                        ["openai", "anthropic", "mistral", "azure", "openai-compatible", "local"],
                    )
                ),
                name="providers_provider_known_kind",
            ),
        ),
        migrations.AddConstraint(
            model_name="provider",
            constraint=models.UniqueConstraint(
                condition=models.Q(("archived_at", None)),
                fields=("name",),
                name="providers_provider_unique_name",
                violation_error_code="unique",
                violation_error_message="A provider with this name already exists.",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="provider",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{key_id}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'provider', changed.id, coalesce(changed.name, ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="2f17bc732f2530253d4ca30cbccddd82d41be1ae",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_c19b4",
                    table="providers_provider",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="provider",
            trigger=pgtrigger.compiler.Trigger(
                name="forget_secret",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF TG_OP = 'UPDATE' AND NEW.key_id = OLD.key_id AND (NEW.base_url IS DISTINCT FROM OLD.base_url OR NEW.kind IS DISTINCT FROM OLD.kind OR NEW.archived_at IS DISTINCT FROM OLD.archived_at) THEN\n                NEW.key_id := NULL;\n            END IF;\n            IF NEW.key_id IS DISTINCT FROM OLD.key_id THEN\n                DELETE FROM vault_secret WHERE id = OLD.key_id;\n            END IF;\n            RETURN COALESCE(NEW, OLD);\n        ",
                    hash="5984e0e774e01696e08bb3f6fa20bf60c78df05a",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_forget_secret_d36ac",
                    table="providers_provider",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="languagemodel",
            constraint=models.CheckConstraint(
                condition=models.Q(("kind__in", ["chat", "embedding"])),
                name="providers_languagemodel_known_kind",
            ),
        ),
        migrations.AddConstraint(
            model_name="languagemodel",
            constraint=models.UniqueConstraint(
                condition=models.Q(("archived_at", None)),
                fields=("provider", "api_name"),
                name="providers_languagemodel_unique_api_name",
                violation_error_code="unique",
                violation_error_message="The provider already has a model of this api_name.",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="languagemodel",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'model', changed.id, coalesce(changed.api_name, ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="2c202cca8b215b80ab764eb471b9e8a1e7a0f4aa",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_1c8b4",
                    table="providers_model",
                    when="AFTER",
                ),
            ),
        ),
    ]
