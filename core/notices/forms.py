from django import forms

from core.console.secrets import SecretField


class ChannelsForm(forms.Form):
    aliases = {"webhook.url": "url", "webhook.secret": "secret"}

    email = forms.BooleanField(required=False)
    url = forms.CharField(
        label="Address",
        required=False,
        widget=forms.URLInput({"placeholder": "https://"}),
        help_text="Leave it empty for no webhook.",
    )
    secret = SecretField(
        label="Signing secret",
        help_text="Leave it empty to keep the saved one, or to have one made for a new address.",
    )
