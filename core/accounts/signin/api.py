from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from core.accounts.models import User
from core.accounts.signin import links, two_step
from core.accounts.signin.addresses import public_url
from core.api.serializers import StrictSerializer
from core.api.views import ReadOnlyRows


class PasswordLinkSerializer(StrictSerializer):
    url = serializers.URLField(help_text="Shown this once.")
    expires_at = serializers.DateTimeField()
    mailed = serializers.BooleanField()
    mail_problem = serializers.CharField(help_text="Why it was not mailed.")


class WaysIn(ReadOnlyRows[User]):
    queryset = User.objects.all()
    lookup_field = "username"

    @extend_schema(request=None, responses={201: PasswordLinkSerializer})
    def invite(self, request: Request, username: str) -> Response:
        """A link at which this person chooses a password, within a week. Mailed if it can be."""
        return self._issue(links.INVITATION)

    @extend_schema(request=None, responses={201: PasswordLinkSerializer})
    def reset_password(self, request: Request, username: str) -> Response:
        """A link at which this person chooses a password, within a day. Mailed if it can be."""
        return self._issue(links.RESET)

    @extend_schema(request=None, responses={204: None})
    def remove_authenticator(self, request: Request, username: str) -> Response:
        """Turns off two-step sign-in for someone else, who has lost their authenticator."""
        two_step.remove_authenticator(self.caller, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    def _issue(self, occasion: links.Occasion) -> Response:
        link = links.issue_link(self.caller, self.get_object(), occasion)
        shown = {
            "url": public_url(self.request, link.path),
            "expires_at": link.expires_at,
            "mailed": not link.mail_problem,
            "mail_problem": link.mail_problem,
        }
        return Response(PasswordLinkSerializer(shown).data, status=status.HTTP_201_CREATED)


urlpatterns = [
    path("users/<str:username>/invitation", WaysIn.as_view({"post": "invite"})),
    path("users/<str:username>/password-reset", WaysIn.as_view({"post": "reset_password"})),
    path("users/<str:username>/authenticator", WaysIn.as_view({"delete": "remove_authenticator"})),
]
