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
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("scope", models.CharField(db_index=True, max_length=500, verbose_name="folder")),
                ("source", models.CharField(max_length=255, verbose_name="name")),
                (
                    "url",
                    models.CharField(
                        blank=True, help_text="Where it is refreshed from.", max_length=2000
                    ),
                ),
                (
                    "url_may_be_private",
                    models.BooleanField(default=False, help_text="An admin entered it."),
                ),
                ("origin", models.CharField(blank=True, max_length=100)),
                ("doctype", models.CharField(blank=True, max_length=100)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "deleted_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="The row stays for as long as a run cites it.",
                        null=True,
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Folder",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.CharField(max_length=500, unique=True)),
                (
                    "is_closed",
                    models.BooleanField(
                        default=False,
                        help_text="Only its readers and admins get anything at or below it.",
                    ),
                ),
                (
                    "chunking",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="Keys of the chunking policy, for it and all below.",
                    ),
                ),
            ],
            options={
                "ordering": ["path"],
            },
        ),
        migrations.CreateModel(
            name="Original",
            fields=[
                (
                    "checksum",
                    models.CharField(
                        help_text="SHA-256, in hex.",
                        max_length=64,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("file", models.FileField(max_length=200, upload_to="")),
                ("size_bytes", models.PositiveBigIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="FolderReader",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "folder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="knowledge.folder",
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.organization",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="folder",
            name="readers",
            field=models.ManyToManyField(
                blank=True,
                related_name="+",
                through="knowledge.FolderReader",
                to="accounts.organization",
            ),
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "chunking",
                    models.JSONField(default=dict, help_text="The keys that this upload set."),
                ),
                (
                    "policy",
                    models.JSONField(default=dict, help_text="Those keys, over its folders' keys."),
                ),
                (
                    "fetched_name",
                    models.TextField(
                        blank=True, help_text="For a URL: a name that tells its type."
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("indexing", "Indexing"),
                            ("ready", "Ready"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                ("error", models.JSONField(blank=True, null=True)),
                ("warnings", models.JSONField(blank=True, default=list)),
                ("text", models.TextField(blank=True, help_text="As it was extracted.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "retired_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When it was replaced, or its document deleted.",
                        null=True,
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="knowledge.document",
                    ),
                ),
                (
                    "original",
                    models.ForeignKey(
                        help_text="Empty until a URL is fetched, or once retired.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="knowledge.original",
                    ),
                ),
                (
                    "uploader",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-number"],
            },
        ),
        migrations.AddField(
            model_name="document",
            name="newest",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="knowledge.version",
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="serving",
            field=models.OneToOneField(
                help_text="The version that searches find: the newest that became ready.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="knowledge.version",
            ),
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(help_text="From 0, with no gap.")),
                ("text", models.TextField()),
                (
                    "heading",
                    models.TextField(
                        blank=True, help_text="The headings above it, outermost first."
                    ),
                ),
                (
                    "page",
                    models.PositiveIntegerField(
                        blank=True, help_text="Or slide, from 1.", null=True
                    ),
                ),
                ("sheet", models.TextField(blank=True)),
                (
                    "start",
                    models.PositiveIntegerField(help_text="Where it lies in the version's text."),
                ),
                ("end", models.PositiveIntegerField()),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="knowledge.version",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.AddConstraint(
            model_name="folderreader",
            constraint=models.UniqueConstraint(
                fields=("folder", "organization"), name="one_reader_each"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="folderreader",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'folder reader', changed.id, coalesce(concat_ws(' to ',\n                    (SELECT path FROM knowledge_folder WHERE id = changed.folder_id),\n                    (SELECT name FROM accounts_organization WHERE id = changed.organization_id)), ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="5b2b7ba09a947c0400331e86bcbec05d7924890b",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_babc1",
                    table="knowledge_folderreader",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="folder",
            trigger=pgtrigger.compiler.Trigger(
                name="audit",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE changed record; changes jsonb;",
                    func="\n            changed := coalesce(NEW, OLD);\n            SELECT jsonb_object_agg(key, CASE\n                WHEN key = ANY('{}') THEN '[\"hidden\", \"hidden\"]'\n                ELSE jsonb_build_array(was.value, became.value) END)\n            INTO changes\n            FROM jsonb_each(to_jsonb(OLD)) was\n            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)\n            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')\n                AND key <> ALL('{id,created_at}');\n            IF changes IS NOT NULL THEN\n                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)\n                VALUES (\n                    coalesce(current_setting('agentconsole.actor', true), ''),\n                    CASE WHEN TG_OP = 'INSERT' THEN 'create'\n                        WHEN changes #>> '{archived_at,1}' IS NOT NULL THEN 'delete'\n                        ELSE lower(TG_OP) END,\n                    'folder', changed.id, coalesce(changed.path, ''), changes);\n            END IF;\n            RETURN NULL;\n        ",
                    hash="8e649b149794c0a9943ef2bcc7659f19f0eb73e3",
                    operation="INSERT OR UPDATE OR DELETE",
                    pgid="pgtrigger_audit_879eb",
                    table="knowledge_folder",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(
                condition=models.Q(("status__in", ["queued", "indexing", "failed"])),
                fields=["status"],
                name="unready_versions",
            ),
        ),
        migrations.AddIndex(
            model_name="version",
            index=models.Index(
                condition=models.Q(("retired_at", None), _negated=True),
                fields=["retired_at"],
                name="retired_versions",
            ),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["queued", "indexing", "ready", "failed"])),
                name="knowledge_version_known_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(
                fields=("document", "number"), name="one_version_per_number"
            ),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(
                condition=models.Q(("deleted_at", None)),
                fields=["created_at"],
                name="documents_by_age",
            ),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(
                condition=models.Q(("deleted_at", None), _negated=True),
                fields=["deleted_at"],
                name="deleted_documents",
            ),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(
                condition=models.Q(("deleted_at", None)),
                fields=("scope", "source"),
                name="one_document_per_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="chunk",
            constraint=models.UniqueConstraint(
                fields=("version", "position"), name="one_chunk_per_position"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="chunk",
            trigger=pgtrigger.compiler.Trigger(
                name="immutable",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="02e4a35483046e4d475f35bddc04eb37acb74c27",
                    operation="UPDATE",
                    pgid="pgtrigger_immutable_55518",
                    table="knowledge_chunk",
                    when="BEFORE",
                ),
            ),
        ),
    ]
