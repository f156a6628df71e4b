from decimal import Decimal

import django.contrib.postgres.fields
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.datetime
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0002_time_zone_and_locale"),
        ("providers", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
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
                (
                    "author",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "prompt version",
                "ordering": ["-id"],
            },
        ),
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
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64),
                        blank=True,
                        default=list,
                        size=50,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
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
                (
                    "prompt",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="agents",
                        to="agents.prompt",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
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
                ("created_at", models.DateTimeField()),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="revisions",
                        to="agents.agent",
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="revisions",
                        to="agents.prompt",
                    ),
                ),
            ],
            options={
                "ordering": ["-number"],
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
                ("position", models.PositiveIntegerField(db_default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tool_bindings",
                        to="agents.agent",
                    ),
                ),
            ],
            options={
                "verbose_name": "agent's tool binding",
                "ordering": ["position", "id"],
            },
        ),
    ]
