import django.contrib.postgres.fields
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.comparison
import django.db.models.functions.text
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0002_time_zone_and_locale"),
        ("agents", "0002_revisions_by_trigger"),
        ("runs", "0006_conversation_copy_of"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Suite",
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
                ("description", models.TextField(blank=True)),
                (
                    "live_tools",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        blank=True,
                        default=list,
                        help_text="Tools that may write, and are really called all the same.",
                        size=None,
                    ),
                ),
                (
                    "concurrency",
                    models.PositiveSmallIntegerField(
                        default=8,
                        help_text="How many cases run at once.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(32),
                        ],
                    ),
                ),
                (
                    "max_cost_usd",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="In US dollars, for each run, judge included.",
                        max_digits=16,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="spending cap",
                    ),
                ),
                (
                    "dataset",
                    models.TextField(
                        blank=True,
                        help_text="A Langfuse dataset, whose items are taken as cases before each run.",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="suites",
                        to="agents.agent",
                    ),
                ),
                (
                    "judge",
                    models.ForeignKey(
                        blank=True,
                        help_text="Scores each answer. With none, an answer is compared with its reference.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="agents.agent",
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
            name="Case",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                ("input", models.JSONField()),
                ("expected", models.JSONField(blank=True, default=dict)),
                ("metadata", models.JSONField(blank=True, default=dict)),
                (
                    "external_id",
                    models.TextField(blank=True, help_text="Of its item, in a followed dataset."),
                ),
                (
                    "digest",
                    models.GeneratedField(
                        db_persist=True,
                        expression=django.db.models.functions.text.MD5(
                            django.db.models.functions.text.Concat(
                                django.db.models.functions.comparison.Cast(
                                    "input", models.TextField()
                                ),
                                django.db.models.functions.comparison.Cast(
                                    "expected", models.TextField()
                                ),
                            )
                        ),
                        output_field=models.TextField(),
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "source_run",
                    models.ForeignKey(
                        blank=True,
                        help_text="The real run that it was made from.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
                (
                    "suite",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cases",
                        to="evals.suite",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="EvalRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                ("revision", models.PositiveIntegerField()),
                (
                    "model",
                    models.TextField(blank=True, help_text="Tried in place of the revision's own."),
                ),
                ("judge_revision", models.PositiveIntegerField(null=True)),
                (
                    "live_tools",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                ("repeats", models.PositiveSmallIntegerField(default=1)),
                (
                    "only_cases",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(),
                        help_text="Empty: all of them.",
                        null=True,
                        size=None,
                    ),
                ),
                ("concurrency", models.PositiveSmallIntegerField(default=8)),
                (
                    "max_cost_usd",
                    models.DecimalField(
                        decimal_places=6, max_digits=16, null=True, verbose_name="spending cap"
                    ),
                ),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("finished", "Finished"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                    ),
                ),
                (
                    "done",
                    models.PositiveIntegerField(
                        default=0, help_text="The trials that have finished."
                    ),
                ),
                (
                    "total",
                    models.PositiveIntegerField(
                        default=0, help_text="0 until the cases are taken."
                    ),
                ),
                ("error", models.JSONField(null=True)),
                ("notes", models.JSONField(default=list)),
                (
                    "scores",
                    models.JSONField(
                        default=dict,
                        help_text="For each measure: mean, stderr, scored and unscored.",
                    ),
                ),
                (
                    "cost_usd",
                    models.DecimalField(
                        decimal_places=12,
                        help_text="Empty if it is unknown.",
                        max_digits=22,
                        null=True,
                        verbose_name="cost",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents.agent",
                    ),
                ),
                (
                    "judge",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="agents.agent",
                    ),
                ),
                (
                    "started_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "suite",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="evals.suite",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="CaseResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                ("input", models.JSONField()),
                ("expected", models.JSONField(blank=True, default=dict)),
                ("metadata", models.JSONField(blank=True, default=dict)),
                (
                    "external_id",
                    models.TextField(blank=True, help_text="Of its item, in a followed dataset."),
                ),
                (
                    "digest",
                    models.GeneratedField(
                        db_persist=True,
                        expression=django.db.models.functions.text.MD5(
                            django.db.models.functions.text.Concat(
                                django.db.models.functions.comparison.Cast(
                                    "input", models.TextField()
                                ),
                                django.db.models.functions.comparison.Cast(
                                    "expected", models.TextField()
                                ),
                            )
                        ),
                        output_field=models.TextField(),
                    ),
                ),
                (
                    "scores",
                    models.JSONField(
                        default=dict,
                        help_text="The mean of each measure, null where unscored: answer, tools, agents, sources, cost_usd and seconds. Empty until every repeat is done.",
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="results",
                        to="evals.case",
                    ),
                ),
                (
                    "eval_run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="evals.evalrun",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Replay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("revision", models.PositiveIntegerField()),
                (
                    "max_cost_usd",
                    models.DecimalField(
                        decimal_places=6, max_digits=16, null=True, verbose_name="spending cap"
                    ),
                ),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("finished", "Finished"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                    ),
                ),
                ("error", models.JSONField(null=True)),
                ("notes", models.JSONField(default=list)),
                ("total", models.PositiveIntegerField()),
                ("same", models.PositiveIntegerField(default=0)),
                ("changed", models.PositiveIntegerField(default=0)),
                ("diverged", models.PositiveIntegerField(default=0)),
                ("failed", models.PositiveIntegerField(default=0)),
                ("skipped", models.PositiveIntegerField(default=0)),
                (
                    "cost_usd",
                    models.DecimalField(
                        decimal_places=12,
                        help_text="Empty if it is unknown.",
                        max_digits=22,
                        null=True,
                        verbose_name="cost",
                    ),
                ),
                (
                    "cost_before_usd",
                    models.DecimalField(
                        decimal_places=12,
                        help_text="Empty if it is unknown.",
                        max_digits=22,
                        null=True,
                        verbose_name="cost",
                    ),
                ),
                (
                    "cost_after_usd",
                    models.DecimalField(
                        decimal_places=12,
                        help_text="Empty if it is unknown.",
                        max_digits=22,
                        null=True,
                        verbose_name="cost",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replays",
                        to="agents.agent",
                    ),
                ),
                (
                    "started_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="ReplayResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "outcome",
                    models.TextField(
                        choices=[
                            ("diverged", "Diverged"),
                            ("failed", "Failed"),
                            ("changed", "Changed"),
                            ("same", "Same"),
                            ("skipped", "Skipped"),
                            ("pending", "Pending"),
                        ],
                        default="pending",
                    ),
                ),
                ("why_skipped", models.JSONField(null=True)),
                (
                    "diverged_at",
                    models.PositiveIntegerField(
                        help_text="The step that the unrecorded call would have been.", null=True
                    ),
                ),
                (
                    "left_out",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.PositiveIntegerField(),
                        default=list,
                        help_text="The steps of the original whose calls were not made again.",
                        size=None,
                    ),
                ),
                (
                    "cost_before_usd",
                    models.DecimalField(
                        decimal_places=12,
                        help_text="Empty if it is unknown.",
                        max_digits=22,
                        null=True,
                        verbose_name="cost",
                    ),
                ),
                (
                    "cost_after_usd",
                    models.DecimalField(
                        decimal_places=12,
                        help_text="Empty if it is unknown.",
                        max_digits=22,
                        null=True,
                        verbose_name="cost",
                    ),
                ),
                (
                    "original",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
                (
                    "replay",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="evals.replay",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="SuitePushRecord",
            fields=[
                (
                    "suite",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="evals.suite",
                    ),
                ),
                ("fingerprints", models.JSONField(default=dict)),
                (
                    "bases",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Gate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "min_score",
                    models.FloatField(
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ]
                    ),
                ),
                (
                    "no_regressions",
                    models.BooleanField(
                        default=False,
                        help_text="Every case that the published revision passed must still pass.",
                    ),
                ),
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gate",
                        to="agents.agent",
                    ),
                ),
                (
                    "suite",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="gates",
                        to="evals.suite",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("repeat", models.PositiveSmallIntegerField()),
                ("text", models.TextField(blank=True, help_text="The agent's last answer.")),
                ("error", models.JSONField(help_text="Why the agent failed.", null=True)),
                (
                    "verdicts",
                    models.JSONField(default=dict, help_text="A `Verdict` for each score."),
                ),
                (
                    "cost_usd",
                    models.DecimalField(
                        decimal_places=12,
                        help_text="Empty if it is unknown.",
                        max_digits=22,
                        null=True,
                        verbose_name="cost",
                    ),
                ),
                (
                    "judge_cost_usd",
                    models.DecimalField(
                        decimal_places=12,
                        help_text="Empty if it is unknown.",
                        max_digits=22,
                        null=True,
                        verbose_name="cost",
                    ),
                ),
                ("seconds", models.FloatField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "judge_run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trials",
                        to="evals.caseresult",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddConstraint(
            model_name="replay",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["queued", "running", "finished", "failed"])),
                name="evals_replay_known_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="replayresult",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("outcome__in", ["diverged", "failed", "changed", "same", "skipped", "pending"])
                ),
                name="evals_replayresult_known_outcome",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="suite",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'suite', changed.id, coalesce(changed.name, ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="57b87e66f66f827baa23e215a5eec51ab9e7e445",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_0b9c5",
                    table="evals_suite",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="suite",
            trigger=pgtrigger.compiler.Trigger(
                name="forget_schedules",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE gone bigint;",
                    func="\n            FOR gone IN DELETE FROM schedules_schedule\n                WHERE subject_kind = 'suite' AND subject_id = OLD.id RETURNING id\n            LOOP\n                DELETE FROM schedules_firing WHERE schedule_id = gone;\n            END LOOP;\n            RETURN NULL;\n        ",
                    hash="823d9e7210f5099d01a449d91d087bb18827e7f2",
                    operation="DELETE",
                    pgid="pgtrigger_forget_schedules_79d3b",
                    table="evals_suite",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="gate",
            constraint=models.CheckConstraint(
                condition=models.Q(("min_score__range", (0, 1))), name="gate_score"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="gate",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'gate', changed.id, coalesce((SELECT name FROM agents_agent WHERE id = changed.agent_id), ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="ebca7b630251b329865b7f779b02999964cbea82",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_4bbbe",
                    table="evals_gate",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="evalrun",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["queued", "running", "finished", "failed"])),
                name="evals_evalrun_known_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.UniqueConstraint(
                fields=("result", "repeat"), name="one_trial_per_repeat"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="case",
            trigger=pgtrigger.compiler.Trigger(
                name="cases_added",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n            SELECT coalesce(current_setting('agentconsole.actor', true), ''), 'update', 'suite', suite.id, suite.name, jsonb_build_object(\n                'cases_added', jsonb_build_array(NULL, jsonb_agg(changed.id ORDER BY changed.id)))\n            FROM touched changed JOIN evals_suite suite ON suite.id = changed.suite_id\n            GROUP BY suite.id;\n            RETURN NULL;\n        ",
                    hash="952ca18f76506024f1804b40abe17586c8b976a1",
                    level="STATEMENT",
                    operation="INSERT",
                    pgid="pgtrigger_cases_added_13305",
                    referencing="REFERENCING NEW TABLE AS touched ",
                    table="evals_case",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="case",
            trigger=pgtrigger.compiler.Trigger(
                name="cases_edited",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n            SELECT coalesce(current_setting('agentconsole.actor', true), ''), 'update', 'suite', suite.id, suite.name, jsonb_build_object(\n                'cases_edited', jsonb_build_array(NULL, jsonb_agg(changed.id ORDER BY changed.id)))\n            FROM (SELECT id, suite_id, name, input, expected, metadata FROM touched EXCEPT SELECT id, suite_id, name, input, expected, metadata FROM became) changed JOIN evals_suite suite ON suite.id = changed.suite_id\n            GROUP BY suite.id;\n            RETURN NULL;\n        ",
                    hash="39a32cc71f2af31be3087efd25d097b955942406",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_cases_edited_010cb",
                    referencing="REFERENCING OLD TABLE AS touched  NEW TABLE AS became ",
                    table="evals_case",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="case",
            trigger=pgtrigger.compiler.Trigger(
                name="cases_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n            SELECT coalesce(current_setting('agentconsole.actor', true), ''), 'update', 'suite', suite.id, suite.name, jsonb_build_object(\n                'cases_deleted', jsonb_build_array(NULL, jsonb_agg(changed.id ORDER BY changed.id)))\n            FROM touched changed JOIN evals_suite suite ON suite.id = changed.suite_id\n            GROUP BY suite.id;\n            RETURN NULL;\n        ",
                    hash="bae36a14829fa82929455ca09d40c41cdc647e03",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_cases_deleted_16ac8",
                    referencing="REFERENCING OLD TABLE AS touched ",
                    table="evals_case",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="evalrun",
            trigger=pgtrigger.compiler.Trigger(
                name="runs_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n            SELECT coalesce(current_setting('agentconsole.actor', true), ''), 'update', 'suite', suite.id, suite.name, jsonb_build_object(\n                'runs_deleted', jsonb_build_array(NULL, jsonb_agg(changed.id ORDER BY changed.id)))\n            FROM touched changed JOIN evals_suite suite ON suite.id = changed.suite_id\n            GROUP BY suite.id;\n            RETURN NULL;\n        ",
                    hash="68f8e4cc9553f7f83f0b99ab7b9a79a605149518",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_runs_deleted_23adc",
                    referencing="REFERENCING OLD TABLE AS touched ",
                    table="evals_evalrun",
                    when="AFTER",
                ),
            ),
        ),
    ]
