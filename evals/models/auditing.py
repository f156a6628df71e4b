"""Puts changes to a suite's cases, and the loss of its runs, into the suite's own history."""

import pgtrigger

from core.accounts.models.audit import ACTOR


def audited_on_suite(
    label: str, operation: pgtrigger.Operation, *, compared: str = ""
) -> pgtrigger.Trigger:
    """One entry for each statement, so that an import does not bury the log.

    It has ids alone: a case may quote a conversation, and nothing leaves the log again.
    An update counts only where it alters one of the `compared` columns.
    """
    tables = {"new": "touched"} if operation is pgtrigger.Insert else {"old": "touched"}
    rows = "touched"
    if operation is pgtrigger.Update:
        tables["new"] = "became"
        columns = f"SELECT id, suite_id, {compared}"
        rows = f"({columns} FROM touched EXCEPT {columns} FROM became)"
    return pgtrigger.Trigger(
        name=label,
        level=pgtrigger.Statement,
        when=pgtrigger.After,
        operation=operation,
        referencing=pgtrigger.Referencing(**tables),
        func=f"""
            INSERT INTO accounts_auditentry (actor, action, kind, subject_id, subject, changes)
            SELECT {ACTOR}, 'update', 'suite', suite.id, suite.name, jsonb_build_object(
                '{label}', jsonb_build_array(NULL, jsonb_agg(changed.id ORDER BY changed.id)))
            FROM {rows} changed JOIN evals_suite suite ON suite.id = changed.suite_id
            GROUP BY suite.id;
            RETURN NULL;
        """,
    )
