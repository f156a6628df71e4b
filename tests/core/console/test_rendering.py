import pytest
from django import forms

from core.console.rendering import LongFormRenderer


@pytest.mark.parametrize(
    "kind", [forms.TextInput, forms.NumberInput, forms.CheckboxInput, forms.HiddenInput]
)
def test_an_input_is_drawn_exactly_as_django_draws_it(kind):
    widget = kind({"placeholder": '"<&', "min": 0, "required": True, "disabled": False})
    renderer = LongFormRenderer()
    for value in (None, "", 0, 1500.5, True, False, '"><script>'):
        assert widget.render("a", value, renderer=renderer) == widget.render("a", value)
