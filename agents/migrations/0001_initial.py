from decimal import Decimal

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.datetime
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models

import core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0002_time_zone_and_locale"),
        ("providers", "0001_initial"),
        ("tools", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Agent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "visibility",
                    models.CharField(
                        choices=[
                            ("private", "Private: only its editors"),
                            ("org", "Its organization"),
                            ("public", "Anyone who is signed in"),
                        ],
                        default="private",
                        max_length=16,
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
                    "summary",
                    models.CharField(
                        blank=True,
                        help_text="What it is for, in a line. People see this.",
                        max_length=1000,
                    ),
                ),
                (
                    "scopes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=500),
                        blank=True,
                        default=list,
                        help_text="It may read these, and all that is below them.",
                        size=100,
                        verbose_name="folders",
                    ),
                ),
                (
                    "retrieval_mode",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("auto", "Search before each answer"),
                            ("tool", "Let the model search"),
                            ("both", "Both"),
                            ("off", "Off"),
                        ],
                        max_length=8,
                        null=True,
                        verbose_name="retrieval",
                    ),
                ),
                (
                    "retrieval_top_k",
                    models.PositiveIntegerField(
                        default=6,
                        help_text="The most hits from one search.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(50),
                        ],
                        verbose_name="passages",
                    ),
                ),
                (
                    "retrieval_max_distance",
                    models.FloatField(
                        blank=True,
                        help_text="Hits further in meaning than this are dropped. Try values in the search tester.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2),
                        ],
                        verbose_name="greatest distance",
                    ),
                ),
                (
                    "window_messages",
                    models.PositiveIntegerField(
                        default=40,
                        help_text="How many earlier messages of a conversation the model is shown.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "limit_steps",
                    models.PositiveIntegerField(
                        default=25,
                        help_text="The most rounds, and the most tool calls, in one run.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="step limit",
                    ),
                ),
                (
                    "limit_depth",
                    models.PositiveIntegerField(
                        db_default=3,
                        default=3,
                        help_text="How many levels of sub-agents may run below it.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10),
                        ],
                        verbose_name="depth limit",
                    ),
                ),
                (
                    "limit_seconds",
                    models.PositiveIntegerField(
                        default=600,
                        help_text="Seconds for one run.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(86400),
                        ],
                        verbose_name="time limit",
                    ),
                ),
                (
                    "limit_tokens",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="token limit",
                    ),
                ),
                (
                    "limit_cost_usd",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="US dollars for one run.",
                        max_digits=14,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                        verbose_name="cost limit",
                    ),
                ),
                ("output_schema_json", models.TextField(blank=True, db_default="", default="")),
                (
                    "action_kind",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("tool", "A tool"),
                            ("handler", "A Python handler"),
                            ("pg_function", "A PostgreSQL function"),
                        ],
                        max_length=16,
                        verbose_name="chained action",
                    ),
                ),
                ("action_target", models.CharField(blank=True, max_length=200)),
                (
                    "audience",
                    models.CharField(
                        choices=[
                            ("user", "People: shown in pickers"),
                            ("system", "Programs: kept out of pickers"),
                        ],
                        default="user",
                        max_length=16,
                    ),
                ),
                (
                    "category",
                    models.CharField(
                        choices=[
                            ("assistant", "Assistant"),
                            ("tool_user", "Tool user"),
                            ("router", "Router"),
                            ("classifier", "Classifier"),
                            ("extractor", "Extractor"),
                            ("summarizer", "Summarizer"),
                            ("judge", "Judge"),
                        ],
                        default="assistant",
                        max_length=16,
                    ),
                ),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64),
                        blank=True,
                        default=list,
                        size=50,
                    ),
                ),
                (
                    "extracts_origin",
                    models.CharField(blank=True, max_length=100, verbose_name="origin"),
                ),
                (
                    "extracts_doctype",
                    models.CharField(blank=True, max_length=100, verbose_name="doctype"),
                ),
                ("enabled", models.BooleanField(default=True)),
                (
                    "is_default",
                    models.BooleanField(
                        default=False,
                        help_text="It answers requests that name no agent.",
                        verbose_name="default",
                    ),
                ),
                (
                    "published",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The revision that callers get. Empty: the newest.",
                        null=True,
                    ),
                ),
                ("archived_at", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "action_server",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="chained_from",
                        to="tools.server",
                    ),
                ),
                (
                    "config",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="agents",
                        to="providers.modelconfig",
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
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="AllowedFunction",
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
                        help_text="As schema.function, without quotes. With no schema, it is in public.",
                        max_length=127,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[^./]+(\\.[^./]+)?\\Z", "Write it as schema.function."
                            )
                        ],
                    ),
                ),
                (
                    "description",
                    models.CharField(blank=True, help_text="Authors see this.", max_length=1000),
                ),
                (
                    "timeout_seconds",
                    models.PositiveIntegerField(
                        default=10,
                        help_text="Seconds for one call.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(300),
                        ],
                        verbose_name="time limit",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "verbose_name": "database function",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Prompt",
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
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9][A-Za-z0-9._-]*\\Z",
                                "Use letters, digits, dots, hyphens and underscores, starting with a letter or a digit.",
                            )
                        ],
                    ),
                ),
                ("version", models.PositiveIntegerField(db_default=0, editable=False)),
                ("body", models.TextField()),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), editable=False
                    ),
                ),
            ],
            options={
                "verbose_name": "prompt version",
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Publication",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(help_text="Empty: back to the newest.", null=True),
                ),
                ("author", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField()),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("spec", models.JSONField()),
                (
                    "author",
                    models.TextField(
                        blank=True, help_text="Empty for an edit made with plain SQL."
                    ),
                ),
                ("reason", models.TextField(blank=True, help_text="Why, in the author's words.")),
                (
                    "through",
                    models.TextField(
                        blank=True, help_text="The shared row that was edited, if one was."
                    ),
                ),
                ("created_at", models.DateTimeField()),
            ],
            options={
                "ordering": ["-number"],
            },
        ),
        migrations.CreateModel(
            name="Skill",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "visibility",
                    models.CharField(
                        choices=[
                            ("private", "Private: only its editors"),
                            ("org", "Its organization"),
                            ("public", "Anyone who is signed in"),
                        ],
                        default="private",
                        max_length=16,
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
                    "description",
                    models.CharField(
                        blank=True,
                        help_text="When it is of use. Matching and the model go by it.",
                        max_length=1024,
                    ),
                ),
                ("content", models.TextField()),
                (
                    "front_matter",
                    models.JSONField(blank=True, db_default={}, default=dict, editable=False),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("archived_at", models.DateTimeField(blank=True, editable=False, null=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="SkillLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "load",
                    models.CharField(
                        choices=[
                            ("always", "Always"),
                            ("match", "When the message matches it"),
                            ("on_request", "When the model asks for it"),
                        ],
                        db_default="always",
                        max_length=16,
                    ),
                ),
                ("position", models.PositiveIntegerField(db_default=0)),
            ],
            options={
                "verbose_name": "agent's skill",
                "ordering": ["position", "id"],
            },
        ),
        migrations.CreateModel(
            name="SubAgentLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(db_default=0)),
            ],
            options={
                "verbose_name": "parent agent",
                "ordering": ["position", "id"],
            },
        ),
        migrations.CreateModel(
            name="ToolBinding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tools",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=200),
                        blank=True,
                        help_text="The tools that the agent may call. NULL is all of them, and empty is none.",
                        null=True,
                        size=None,
                    ),
                ),
                (
                    "approve",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=200),
                        blank=True,
                        db_default=[],
                        default=list,
                        help_text="The tools whose calls wait for approval.",
                        size=None,
                    ),
                ),
                ("position", models.PositiveIntegerField(db_default=0)),
            ],
            options={
                "verbose_name": "agent's tool binding",
                "ordering": ["position", "id"],
            },
        ),
        migrations.CreateModel(
            name="PushRecord",
            fields=[
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="agents.agent",
                    ),
                ),
                (
                    "fingerprints",
                    models.JSONField(default=dict, help_text="Of each key's value, as pushed."),
                ),
                (
                    "bases",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        default=list,
                        help_text="The ETags of documents from which only pushes have led here, newest first.",
                        size=None,
                    ),
                ),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="allowedfunction",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'database function', changed.id, coalesce(changed.name, ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="e0ea53121a18ce5c98f7974c18d89202fbaa461a",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_ddb53",
                    table="agents_allowedfunction",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddField(
            model_name="prompt",
            name="author",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="prompt",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="agents",
                to="agents.prompt",
            ),
        ),
        migrations.AddField(
            model_name="publication",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="publications",
                to="agents.agent",
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="agent",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="revisions",
                to="agents.agent",
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="prompt",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="revisions",
                to="agents.prompt",
            ),
        ),
        migrations.AddField(
            model_name="skill",
            name="organization",
            field=models.ForeignKey(
                blank=True,
                help_text="Its authors may edit this too.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="accounts.organization",
            ),
        ),
        migrations.AddField(
            model_name="skill",
            name="owner",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="skilllink",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="skill_links",
                to="agents.agent",
            ),
        ),
        migrations.AddField(
            model_name="skilllink",
            name="skill",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="links", to="agents.skill"
            ),
        ),
        migrations.AddField(
            model_name="subagentlink",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="sub_agent_links",
                to="agents.agent",
            ),
        ),
        migrations.AddField(
            model_name="subagentlink",
            name="sub_agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="parent_links",
                to="agents.agent",
            ),
        ),
        migrations.AddField(
            model_name="toolbinding",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="tool_bindings",
                to="agents.agent",
            ),
        ),
        migrations.AddField(
            model_name="toolbinding",
            name="approvers",
            field=models.ForeignKey(
                blank=True,
                help_text="Whose members decide. With none, the caller does.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="accounts.organization",
            ),
        ),
        migrations.AddField(
            model_name="toolbinding",
            name="server",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="bindings",
                to="tools.server",
            ),
        ),
        migrations.AddConstraint(
            model_name="prompt",
            constraint=models.UniqueConstraint(
                fields=("name", "version"), name="one_prompt_per_version"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="prompt",
            trigger=pgtrigger.compiler.Trigger(
                name="number",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n                    PERFORM pg_advisory_xact_lock(hashtext('agentconsole.configuration'));\n                    SELECT coalesce(max(version), 0) + 1 INTO NEW.version\n                    FROM agents_prompt WHERE name = NEW.name;\n                    RETURN NEW;\n                ",
                    hash="030976f074a11e4bbfc4e6ceae5d1435f6143797",
                    operation="INSERT",
                    pgid="pgtrigger_number_68b95",
                    table="agents_prompt",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="prompt",
            trigger=pgtrigger.compiler.Trigger(
                name="immutable",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."id" IS DISTINCT FROM (NEW."id") OR OLD."name" IS DISTINCT FROM (NEW."name") OR OLD."version" IS DISTINCT FROM (NEW."version") OR OLD."body" IS DISTINCT FROM (NEW."body") OR OLD."created_at" IS DISTINCT FROM (NEW."created_at"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="1dcec4f701d2e74a1cf23b8dd4bd55b519d572fa",
                    operation="UPDATE",
                    pgid="pgtrigger_immutable_e188f",
                    table="agents_prompt",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="prompt",
            trigger=pgtrigger.compiler.Trigger(
                name="kept",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot delete rows from % table', TG_TABLE_NAME;",
                    hash="726194c7c088ac8164c7688f4c69f6a707bfebfa",
                    operation="DELETE",
                    pgid="pgtrigger_kept_e2d42",
                    table="agents_prompt",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="prompt",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at,body}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'prompt', changed.id, coalesce(changed.name || ' v' || changed.version, ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="9543c5fda4a103a2655b4c01b4e3419c74c30769",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_f1f68",
                    table="agents_prompt",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="agent",
            index=django.contrib.postgres.indexes.GinIndex(fields=["tags"], name="agents_by_tag"),
        ),
        migrations.AddIndex(
            model_name="agent",
            index=models.Index(fields=["category", "name"], name="agents_by_category"),
        ),
        migrations.AddIndex(
            model_name="agent",
            index=models.Index(fields=["-is_default", "name"], name="agents_as_picked"),
        ),
        migrations.AddIndex(
            model_name="agent",
            index=models.Index(fields=["-is_default", "-id"], name="agents_newest_first"),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.CheckConstraint(
                condition=models.Q(("visibility__in", ["private", "org", "public"])),
                name="agents_agent_known_visibility",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.CheckConstraint(
                condition=models.Q(("organization", None), ("visibility", "org"), _negated=True),
                name="agents_agent_shared_with_an_organization",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "category__in",
                        [
                            "assistant",
                            "tool_user",
                            "router",
                            "classifier",
                            "extractor",
                            "summarizer",
                            "judge",
                        ],
                    )
                ),
                name="agents_agent_known_category",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.CheckConstraint(
                condition=models.Q(("audience__in", ["user", "system"])),
                name="agents_agent_known_audience",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.CheckConstraint(
                condition=models.Q(("retrieval_mode__in", ["auto", "tool", "both", "off"])),
                name="agents_agent_known_retrieval_mode",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_default", True)),
                fields=("is_default",),
                name="one_default_agent",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("category", "extractor"), ("output_schema_json", ""), _negated=True
                ),
                name="extractor_has_a_contract",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("extracts_doctype", ""), ("extracts_origin", "")),
                    models.Q(
                        ("category", "extractor"),
                        ("extracts_doctype__gt", ""),
                        ("extracts_origin__gt", ""),
                    ),
                    _connector="OR",
                ),
                name="only_an_extractor_extracts",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(
                condition=models.Q(("archived_at", None), ("extracts_origin__gt", "")),
                fields=("extracts_origin", "extracts_doctype"),
                name="one_extractor_per_doctype",
                violation_error_code="unique",
                violation_error_message="Another agent already extracts this origin and doctype.",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("action_kind", ""), ("action_server", None), ("action_target", "")),
                    models.Q(
                        ("action_target__gt", ""),
                        ("output_schema_json__gt", ""),
                        models.Q(
                            models.Q(("action_kind", "tool"), ("action_server__isnull", False)),
                            models.Q(
                                ("action_kind__in", ["handler", "pg_function"]),
                                ("action_server", None),
                            ),
                            _connector="OR",
                        ),
                    ),
                    _connector="OR",
                ),
                name="action_is_whole_and_has_a_contract",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("output_schema_json", ""),
                    core.fields.IsJsonObject("output_schema_json"),
                    _connector="OR",
                ),
                name="contract_is_an_object",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="agent",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'agent', changed.id, coalesce(changed.name, ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="f1f95b7091b6f6a6a5726be14369034e52e10467",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_2c6cc",
                    table="agents_agent",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="agent",
            trigger=pgtrigger.compiler.Trigger(
                name="record_publication",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."published" IS DISTINCT FROM (NEW."published"))',
                    func="\n                    INSERT INTO agents_publication (agent_id, revision, author, reason, created_at)\n                    VALUES (NEW.id, NEW.published, coalesce(current_setting('agentconsole.actor', true), ''), coalesce(current_setting('agentconsole.reason', true), ''), clock_timestamp());\n                    RETURN NULL;\n                ",
                    hash="a57f07295d937cca9c07650d43b07717734aacd5",
                    operation="UPDATE",
                    pgid="pgtrigger_record_publication_ff8cf",
                    table="agents_agent",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(
                fields=("agent", "number"), name="one_revision_per_number"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="revision",
            trigger=pgtrigger.compiler.Trigger(
                name="immutable",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n                    IF EXISTS (SELECT FROM agents_agent WHERE id = OLD.agent_id) THEN\n                        RAISE EXCEPTION 'A revision cannot be changed or deleted';\n                    END IF;\n                    RETURN OLD;\n                ",
                    hash="4c443d00fdc1b00ecfc5bbeffcbdf1f998cffd18",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_immutable_09f66",
                    table="agents_revision",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="skill",
            constraint=models.CheckConstraint(
                condition=models.Q(("visibility__in", ["private", "org", "public"])),
                name="agents_skill_known_visibility",
            ),
        ),
        migrations.AddConstraint(
            model_name="skill",
            constraint=models.CheckConstraint(
                condition=models.Q(("organization", None), ("visibility", "org"), _negated=True),
                name="agents_skill_shared_with_an_organization",
            ),
        ),
        migrations.AddConstraint(
            model_name="skill",
            constraint=models.UniqueConstraint(
                condition=models.Q(("archived_at", None)),
                fields=("name",),
                name="agents_skill_unique_name",
                violation_error_code="unique",
                violation_error_message="A skill with this name already exists.",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="skill",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'skill', changed.id, coalesce(changed.name, ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="d884654af8054964451c063183247d5bc661f289",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_66222",
                    table="agents_skill",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="skilllink",
            constraint=models.CheckConstraint(
                condition=models.Q(("load__in", ["always", "match", "on_request"])),
                name="agents_skilllink_known_load",
            ),
        ),
        migrations.AddConstraint(
            model_name="skilllink",
            constraint=models.UniqueConstraint(
                fields=("agent", "skill"), name="one_link_per_skill"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="skilllink",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'skill link', changed.id, coalesce(concat_ws(' to ',\n                    (SELECT name FROM agents_skill WHERE id = changed.skill_id),\n                    (SELECT name FROM agents_agent WHERE id = changed.agent_id)), ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="e769dce1d3fcc4a3c3278528cbe50665011a65a5",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_a3aa1",
                    table="agents_skilllink",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="subagentlink",
            constraint=models.UniqueConstraint(
                fields=("agent", "sub_agent"), name="one_link_per_sub_agent"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="subagentlink",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'sub-agent link', changed.id, coalesce(concat_ws(' to ',\n                    (SELECT name FROM agents_agent WHERE id = changed.sub_agent_id),\n                    (SELECT name FROM agents_agent WHERE id = changed.agent_id)), ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="ff6286cd6b3a868b4dd5ff29197cd64fdcf9a048",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_199ff",
                    table="agents_subagentlink",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="toolbinding",
            constraint=models.UniqueConstraint(
                fields=("agent", "server"), name="one_binding_per_server"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="toolbinding",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'tool binding', changed.id, coalesce(concat_ws(' to ',\n                    (SELECT name FROM tools_server WHERE id = changed.server_id),\n                    (SELECT name FROM agents_agent WHERE id = changed.agent_id)), ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="f15f175dc2d5929745a7c4e07959af69d4c3737a",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_f4fe9",
                    table="agents_toolbinding",
                    when="AFTER",
                ),
            ),
        ),
    ]
