"""Pages for rows that hold a write-only secret, which is sealed for the row's address."""

from collections.abc import Callable
from typing import Any, ClassVar

from django import forms
from django.contrib import messages
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminPasswordWidget, UnfoldBooleanWidget

from core.console.access import caller_of
from core.console.forms import RowForm
from core.console.writing import RowsAdmin
from core.vault.sealing import unseal_many


class SecretField(forms.CharField):
    """Never sent back to the browser, and never filled in with a saved password."""

    def __init__(self, **options: Any) -> None:
        widget = UnfoldAdminPasswordWidget({"autocomplete": "new-password"})
        super().__init__(widget=widget, required=False, **options)


class SecretForm(RowForm):
    secret_field: ClassVar[str]
    address_fields: ClassVar[tuple[str, ...]]

    remove_secret = forms.BooleanField(required=False, widget=UnfoldBooleanWidget)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        secret = self.fields[self.secret_field]
        self.noun = str(secret.label).lower()
        self.fields["remove_secret"].label = f"Remove the {self.noun}"
        if not (self.instance.pk and self.instance.has_secret):
            return
        secret.widget.attrs["placeholder"] = "Saved. Leave this empty to keep it."
        warning = f"Saving this change clears the {self.noun}, unless you paste it again below."
        for name in self.fields.keys() & self.address_fields:
            attributes = {"data-stored": self.initial[name], "data-warn-on-change": warning}
            self.fields[name].widget.attrs.update(attributes)

    @property
    def secret(self) -> str | None:
        return self.cleaned_data.get(self.secret_field) or None

    def full_clean(self) -> None:
        super().full_clean()
        if self.errors and self.secret:
            self.add_error(self.secret_field, "Paste it again: it is never sent back to a page.")


class SecretsAdmin(RowsAdmin):
    """Each row that it shows knows whether it `has_secret`: one that is saved, and opens."""

    secret_ref: ClassVar[str]  # the row's attribute that gives its SecretRef
    set_secret: ClassVar[Callable[..., None]]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        self._look_for_secrets(changelist.result_list)
        return changelist

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        row = super().get_object(request, object_id, from_field)
        self._look_for_secrets([row])
        return row

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if form.secret or form.cleaned_data["remove_secret"]:
            type(self).set_secret(caller_of(request), obj, form.secret)
        elif change and obj.has_secret and getattr(obj, self.secret_ref).id is None:
            reason = "it goes only to the address that it was saved for"
            messages.warning(request, f"The {form.noun} is cleared: {reason}. Paste it again.")

    def _look_for_secrets(self, rows: Any) -> None:
        opened = unseal_many(getattr(row, self.secret_ref) for row in rows)
        for row in rows:
            row.has_secret = opened[getattr(row, self.secret_ref)] is not None
