import uuid

import django.db.models.deletion
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0002_time_zone_and_locale"),
        ("agents", "0001_initial"),
        ("knowledge", "0001_initial"),
        ("tools", "0001_initial"),
        ("vault", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "parent_step",
                    models.PositiveIntegerField(
                        blank=True, help_text="The parent's call that began it.", null=True
                    ),
                ),
                ("agent_name", models.TextField()),
                ("revision", models.PositiveIntegerField()),
                ("prompt_version", models.PositiveIntegerField()),
                ("provider", models.TextField()),
                ("model", models.TextField(help_text="The api_name that answered.")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("interrupted", "Interrupted"),
                        ],
                        default="running",
                        max_length=16,
                    ),
                ),
                ("text", models.TextField(blank=True)),
                (
                    "has_output",
                    models.BooleanField(default=False, help_text="Its text is JSON, and valid."),
                ),
                ("error", models.JSONField(blank=True, null=True)),
                ("notes", models.JSONField(blank=True, default=list)),
                ("context_json", models.TextField()),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("cache_read_tokens", models.PositiveBigIntegerField(default=0)),
                ("cache_write_tokens", models.PositiveBigIntegerField(default=0)),
                ("reasoning_tokens", models.PositiveBigIntegerField(default=0)),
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
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "lease_expires_at",
                    models.DateTimeField(
                        help_text="The process that runs it keeps moving this. Past it, that process is gone. Empty while a job has yet to pick it up, and for a child, which lives by its root's.",
                        null=True,
                    ),
                ),
                ("cancel_requested", models.BooleanField(default=False)),
                (
                    "leg",
                    models.PositiveIntegerField(
                        default=0, help_text="How often it went on after waiting."
                    ),
                ),
                (
                    "checkpoint",
                    models.JSONField(
                        blank=True,
                        help_text="What it needs to go on, besides its context and steps.",
                        null=True,
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="runs",
                        to="agents.agent",
                    ),
                ),
            ],
            options={
                "ordering": ["-started_at"],
            },
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("title", models.CharField(max_length=80)),
                (
                    "has_attachments",
                    models.BooleanField(
                        default=False,
                        help_text="Or once had. Where it is false, a turn need not look for any.",
                    ),
                ),
                (
                    "is_unattended",
                    models.BooleanField(
                        default=False,
                        help_text="A job began it. It is in no list, and is read through its runs.",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        help_text="The last one to answer.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="agents.agent",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        blank=True,
                        help_text="It holds this one's text, so only readers of that folder see its runs.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="knowledge.document",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-updated_at"],
            },
        ),
        migrations.CreateModel(
            name="FiredAction",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="action",
                        serialize=False,
                        to="runs.run",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("tool", "A tool"),
                            ("handler", "A Python handler"),
                            ("pg_function", "A PostgreSQL function"),
                        ],
                        max_length=16,
                    ),
                ),
                ("target", models.TextField(help_text="For a tool, `server.tool`.")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("interrupted", "Interrupted"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                ("result", models.TextField(blank=True)),
                ("error", models.JSONField(blank=True, null=True)),
                ("retries", models.PositiveIntegerField(default=0, help_text="By people.")),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Start",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="runs.run",
                    ),
                ),
                ("idempotency_key", models.CharField(blank=True, max_length=255)),
                (
                    "fingerprint",
                    models.TextField(help_text="Of the request. Keyed, since that holds a secret."),
                ),
                (
                    "token_id",
                    models.BigIntegerField(
                        help_text="Of the token that asked, if one did.", null=True
                    ),
                ),
                (
                    "pin",
                    models.TextField(
                        blank=True, help_text="What followed the agent's name, such as @draft."
                    ),
                ),
                ("instructions", models.TextField(blank=True)),
                ("use_tools", models.BooleanField()),
                ("locale", models.TextField(blank=True)),
                ("timezone", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="runs.run",
                    ),
                ),
                ("url", models.TextField()),
                ("allow_private", models.BooleanField(help_text="An admin entered the address.")),
                (
                    "awaits_end",
                    models.BooleanField(
                        default=True, help_text="Until a job is queued to send it."
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="conversation",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="runs",
                to="runs.conversation",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="parent",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="children",
                to="runs.run",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="root",
            field=models.ForeignKey(
                blank=True,
                help_text="The top of its tree. Empty for the top itself.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="descendants",
                to="runs.run",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
                verbose_name="caller",
            ),
        ),
        migrations.CreateModel(
            name="Citation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "chunk",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="citations",
                        to="knowledge.chunk",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Approval",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "step",
                    models.PositiveIntegerField(
                        help_text="The call, among the steps of `calling_run`."
                    ),
                ),
                (
                    "root_step",
                    models.PositiveIntegerField(
                        help_text="The root's call that it is, or lies under."
                    ),
                ),
                ("agent_name", models.TextField()),
                ("server", models.TextField()),
                ("tool", models.TextField()),
                ("arguments_json", models.TextField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("denied", "Denied"),
                            ("expired", "Expired"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("decided_by", models.TextField(blank=True, help_text="A username.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                ("decided_at", models.DateTimeField(blank=True, null=True)),
                (
                    "approver",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "approvers",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="accounts.organization",
                    ),
                ),
                (
                    "calling_run",
                    models.ForeignKey(
                        db_index=False,
                        help_text="The one that made the call: the root, or a sub-agent's.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        help_text="The root of the tree that waits.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="approvals",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("user", "User"), ("assistant", "Assistant")], max_length=16
                    ),
                ),
                ("text", models.TextField(blank=True)),
                (
                    "replay",
                    models.JSONField(
                        blank=True,
                        help_text="How later turns are shown this answer, where that is more than its text.",
                        null=True,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="runs.conversation",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        help_text="Empty for history that a client sent along.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="messages",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("size_bytes", models.PositiveBigIntegerField()),
                ("image", models.BinaryField(default=b"")),
                (
                    "media_type",
                    models.CharField(blank=True, help_text="Of the image.", max_length=32),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "document",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="knowledge.document",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attachments",
                        to="runs.conversation",
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        help_text="The one that it went with. Empty until the next is sent.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="attachments",
                        to="runs.message",
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="StoredStep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("data", models.JSONField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stored_steps",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "db_table": "runs_step",
                "ordering": ["number"],
            },
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                fields=["owner", "is_unattended", "-updated_at"], name="conversations_by_owner"
            ),
        ),
        migrations.AddField(
            model_name="firedaction",
            name="server",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="tools.server",
            ),
        ),
        migrations.AddField(
            model_name="start",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="webhook",
            name="secret",
            field=models.OneToOneField(
                blank=True,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="vault.secret",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["-started_at"], name="runs_by_time"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["agent", "-started_at"], name="runs_by_agent"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("status", "running")), fields=["id"], name="running_runs"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        ["running", "waiting", "succeeded", "failed", "cancelled", "interrupted"],
                    )
                ),
                name="runs_run_known_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("parent", None), ("status__in", ["running", "waiting"])),
                fields=("conversation",),
                name="one_turn_at_a_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="citation",
            constraint=models.UniqueConstraint(fields=("run", "chunk"), name="one_citation_each"),
        ),
        migrations.AddIndex(
            model_name="approval",
            index=models.Index(fields=["-created_at"], name="approvals_by_time"),
        ),
        migrations.AddIndex(
            model_name="approval",
            index=models.Index(
                condition=models.Q(("status", "pending")),
                fields=["expires_at"],
                name="pending_approvals",
            ),
        ),
        migrations.AddConstraint(
            model_name="approval",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("status__in", ["pending", "approved", "denied", "expired", "withdrawn"])
                ),
                name="runs_approval_known_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="approval",
            constraint=models.UniqueConstraint(
                fields=("calling_run", "step"), name="one_approval_per_call"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["conversation", "id"], name="messages_in_order"),
        ),
        migrations.AddConstraint(
            model_name="storedstep",
            constraint=models.UniqueConstraint(
                fields=("run", "number"), name="one_step_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="firedaction",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("status__in", ["queued", "running", "succeeded", "failed", "interrupted"])
                ),
                name="runs_firedaction_known_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="firedaction",
            constraint=models.CheckConstraint(
                condition=models.Q(("kind__in", ["tool", "handler", "pg_function"])),
                name="runs_firedaction_known_kind",
            ),
        ),
        migrations.AddConstraint(
            model_name="start",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_key", ""), _negated=True),
                fields=("user", "idempotency_key"),
                name="one_start_per_idempotency_key",
            ),
        ),
        migrations.AddIndex(
            model_name="webhook",
            index=models.Index(
                condition=models.Q(("awaits_end", True)),
                fields=["run"],
                name="webhooks_awaiting_an_end",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="webhook",
            trigger=pgtrigger.compiler.Trigger(
                name="forget_secret",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n            IF TG_OP = 'UPDATE' AND NEW.secret_id = OLD.secret_id AND (NEW.url IS DISTINCT FROM OLD.url) THEN\n                NEW.secret_id := NULL;\n            END IF;\n            IF NEW.secret_id IS DISTINCT FROM OLD.secret_id THEN\n                DELETE FROM vault_secret WHERE id = OLD.secret_id;\n            END IF;\n            RETURN COALESCE(NEW, OLD);\n        ",
                    hash="86bf8722af89e6f32bc7aed6645d1d8394ece826",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_forget_secret_0e437",
                    table="runs_webhook",
                    when="BEFORE",
                ),
            ),
        ),
    ]
