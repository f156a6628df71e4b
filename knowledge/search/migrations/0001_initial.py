import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
import pgvector.django
import pgvector.django.halfvec
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("knowledge", "0001_initial"),
        ("providers", "0001_initial"),
    ]

    operations = [
        pgvector.django.VectorExtension(),
        migrations.CreateModel(
            name="Listing",
            fields=[
                (
                    "version",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="knowledge.version",
                    ),
                ),
                ("scope", models.CharField(db_index=True, max_length=500)),
                ("chunks", models.PositiveIntegerField()),
                ("length", models.PositiveBigIntegerField(help_text="In terms.")),
            ],
        ),
        migrations.CreateModel(
            name="Posting",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "term",
                        "chunk_id",
                        "version",
                        "frequency",
                        "length",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("term", models.BigIntegerField(help_text="A hash of it.")),
                ("chunk_id", models.BigIntegerField()),
                ("frequency", models.IntegerField()),
                ("length", models.IntegerField(help_text="The chunk's, in terms.")),
                (
                    "version",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="search.listing",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Space",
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
                        choices=[("active", "Active"), ("next", "Next")], max_length=16, unique=True
                    ),
                ),
                (
                    "dimensions",
                    models.PositiveIntegerField(
                        help_text="Empty until it has a vector.", null=True
                    ),
                ),
                ("error", models.JSONField(help_text="Why filling it was given up.", null=True)),
                (
                    "model",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="space",
                        to="providers.languagemodel",
                    ),
                ),
            ],
            options={
                "verbose_name": "search index",
                "verbose_name_plural": "search indexes",
                "ordering": ["role"],
            },
        ),
        migrations.CreateModel(
            name="Vector",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "chunk",
                        "space",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("version_id", models.BigIntegerField(db_index=True)),
                ("embedding", pgvector.django.halfvec.HalfVectorField()),
                (
                    "chunk",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="vectors",
                        to="knowledge.chunk",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="vectors",
                        to="search.space",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.CheckConstraint(
                condition=models.Q(("role__in", ["active", "next"])), name="search_space_known_role"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="space",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'embedding model', changed.id, coalesce((SELECT api_name FROM providers_model WHERE id = changed.model_id), ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="7f8f44121790d45c97d4fff78fe198462e9ae4e8",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_8076a",
                    table="search_space",
                    when="AFTER",
                ),
            ),
        ),
    ]
