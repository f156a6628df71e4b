import pytest

from core.accounts.models import AuditEntry

TEXTS = ["Crème BRÛLÉE", "100% sure", "snake_case", "back\\slash", "Plain"]


@pytest.mark.parametrize("column", ["subject", "changes"])
def test_a_search_ignores_case_and_takes_every_sign_as_it_is(db, column):
    for text in TEXTS:
        AuditEntry.objects.create(action="read", kind="note", subject=text, changes={"k": text})
    notes = AuditEntry.objects.filter(kind="note").order_by("id")
    for word in ("pLAIN", "me br", "brûlée", "È", "%", "_", "\\", "e", "nowhere"):
        found = notes.filter(**{f"{column}__icontains": word}).values_list("subject", flat=True)
        assert list(found) == [text for text in TEXTS if word.lower() in text.lower()]
