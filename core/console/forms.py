"""Forms only parse and present. Rules live in the services and the database."""

from typing import Any, ClassVar

from django import forms
from unfold.widgets import UnfoldAdminPasswordWidget, UnfoldBooleanWidget

from core.accounts.caller import Caller
from core.errors import AppError


def show_refusal(form: forms.BaseForm, error: AppError) -> None:
    """Beside the field that the service named, if the form has it."""
    if error.field in form.fields:
        form.add_error(error.field, error.reason)
    else:
        form.add_error(None, error.message)


class RowForm(forms.ModelForm[Any]):
    """Offers only the rows that its caller may see. `RowsAdmin` sets both attributes."""

    caller: ClassVar[Caller]
    refusal: ClassVar[AppError | None] = None

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name, field in self.fields.items():
            if isinstance(field, forms.ModelChoiceField):
                field.queryset = self.choices_among(field.queryset, name)

    def choices_among(self, rows: Any, name: str) -> Any:
        # What is stored stays on offer, even if this person could not have chosen it.
        stored = getattr(self.instance, f"{name}_id", None)
        return rows.visible_to(self.caller) | rows.filter(pk=stored)

    def full_clean(self) -> None:
        super().full_clean()
        if self.refusal:
            show_refusal(self, self.refusal)


class RowsField(forms.ModelMultipleChoiceField[Any]):
    def __init__(self, queryset: Any, **options: Any) -> None:
        widget = forms.CheckboxSelectMultiple({"class": "ac-choices"})
        super().__init__(queryset, widget=widget, required=False, **options)


class SecretField(forms.CharField):
    """Never sent back to the browser, and never filled in with a saved password."""

    def __init__(self, **options: Any) -> None:
        widget = UnfoldAdminPasswordWidget({"autocomplete": "new-password"})
        super().__init__(widget=widget, required=False, **options)


class SecretForm(RowForm):
    """For a row with a write-only secret, which is sealed for the row's address."""

    secret_field: ClassVar[str]
    address_fields: ClassVar[tuple[str, ...]]

    remove_secret = forms.BooleanField(required=False, widget=UnfoldBooleanWidget)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.had_secret = self.has_secret()
        if self.secret_field not in self.fields:  # the page is read-only
            return
        secret = self.fields[self.secret_field]
        noun = str(secret.label).lower()
        self.fields["remove_secret"].label = f"Remove the {noun}"
        if self.had_secret:
            secret.widget.attrs["placeholder"] = "Saved. Leave this empty to keep it."
            for name in self.address_fields:
                self.fields[name].widget.attrs["data-stored"] = self.initial[name]
                self.fields[name].widget.attrs["data-warn-on-change"] = (
                    f"Saving this change clears the {noun}. Paste the {noun} again to keep one."
                )

    def has_secret(self) -> bool:
        raise NotImplementedError

    @property
    def secret(self) -> str | None:
        return self.cleaned_data.get(self.secret_field) or None

    @property
    def changes_secret(self) -> bool:
        return bool(self.secret or self.cleaned_data.get("remove_secret"))

    @property
    def lost_secret(self) -> bool:
        """Once saved: whether a new address has cleared it."""
        return self.had_secret and not self.changes_secret and not self.has_secret()

    def full_clean(self) -> None:
        super().full_clean()
        if self.errors and self.secret and self.secret_field not in self.errors:
            self.add_error(self.secret_field, "Paste it again: it is never sent back to a page.")
