"""The audit log. Triggers write it, so no door can change configuration without a record."""

from collections.abc import Sequence
from typing import Self

import pgtrigger
from django.db import models
from django.db.models.functions import Cast, Now

from core.accounts.caller import Caller

# Who `core.writes.configuring` said is acting. It is empty in a plain SQL session.
ACTOR = "coalesce(current_setting('agentconsole.actor', true), '')"
REASON = "coalesce(current_setting('agentconsole.reason', true), '')"


class AuditQuerySet(models.QuerySet["AuditEntry"]):
    def visible_to(self, caller: Caller) -> Self:
        return self if caller.is_admin else self.none()

    def searchable(self) -> Self:
        """Adds `searched`. A search reads every entry, and one text is quicker than four."""
        columns = ("subject", "actor", "kind", "changes")
        texts = (Cast(column, models.TextField()) for column in columns)
        lines = models.Func(*texts, arg_joiner=" || chr(10) || ", template="(%(expressions)s)")
        return self.alias(searched=lines)


class AuditEntry(models.Model):
    class Action(models.TextChoices):
        CREATE = "create"
        UPDATE = "update"
        DELETE = "delete"
        READ = "read"

    created_at = models.DateTimeField("when", db_default=Now())
    actor = models.TextField(blank=True, help_text="Empty for plain SQL and the command line.")
    action = models.TextField(choices=Action)
    kind = models.TextField()
    subject_id = models.TextField()
    subject = models.TextField()
    changes = models.JSONField(default=dict, help_text="Each column, as [before, after].")

    objects = AuditQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "audit log entries"
        indexes = [models.Index(fields=["kind", "subject_id"], name="audit_by_subject")]
        triggers = [
            pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete),
            pgtrigger.Trigger(
                name="never_emptied",
                level=pgtrigger.Statement,
                when=pgtrigger.Before,
                operation=pgtrigger.Truncate,
                func="RAISE EXCEPTION 'Cannot empty the audit log';",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.action} {self.kind} {self.subject}"


def audited(
    kind: str,
    *,
    subject: str = "changed.name",
    masked: Sequence[str] = (),
    ignored: Sequence[str] = (),
) -> pgtrigger.Trigger:
    """Logs each change to a table's rows.

    `subject` is SQL over `changed` that names the row. A `masked` column is logged as having
    changed, without its values. Archiving a row is logged as deleting it.
    """
    left_out = "{" + ",".join(["id", "created_at", *ignored]) + "}"
    hidden = "{" + ",".join(masked) + "}"
    return pgtrigger.Trigger(
        name="audit",
        when=pgtrigger.After,
        operation=pgtrigger.Insert | pgtrigger.Update | pgtrigger.Delete,
        declare=[("changed", "record"), ("changes", "jsonb")],
        func=f"""
            changed := coalesce(NEW, OLD);
            SELECT jsonb_object_agg(key, CASE
                WHEN key = ANY('{hidden}') THEN '["hidden", "hidden"]'
                ELSE jsonb_build_array(was.value, became.value) END)
            INTO changes
            FROM jsonb_each(to_jsonb(OLD)) was
            FULL JOIN jsonb_each(to_jsonb(NEW)) became USING (key)
            WHERE coalesce(was.value, 'null') <> coalesce(became.value, 'null')
                AND key <> ALL('{left_out}');
            IF changes IS NOT NULL THEN
                INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)
                VALUES (
                    {ACTOR},
                    CASE WHEN TG_OP = 'INSERT' THEN 'create'
                        WHEN changes #>> '{{archived_at,1}}' IS NOT NULL THEN 'delete'
                        ELSE lower(TG_OP) END,
                    '{kind}', changed.id, coalesce({subject}, ''), changes);
            END IF;
            RETURN NULL;
        """,
    )
