"""What the buttons of an eval run and of a replay send."""

from typing import Any

from django import forms

from core.errors import Invalid


class CapForm(forms.Form):
    max_cost_usd = forms.DecimalField(
        label="Spending cap, $",
        required=False,
        max_digits=16,
        decimal_places=6,
        widget=forms.NumberInput({"placeholder": "None"}),
    )


def cleaned(form: forms.Form) -> dict[str, Any]:
    for field in form:
        if field.errors:
            raise Invalid(str(field.errors[0]), field=str(field.label))
    return form.cleaned_data
