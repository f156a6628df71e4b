"""The buttons with which an admin helps a person in."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from core.accounts.models import User
from core.accounts.signin import links
from core.accounts.signin.addresses import public_url
from core.console import RowsAdmin, caller_of, row_view


class HelpsPeopleIn(RowsAdmin):
    row_views: Any = ("invite", "reset_password")

    @row_view("POST")
    def invite(self, request: HttpRequest, person: User) -> HttpResponse:
        return self._issue(request, person, links.INVITATION, f"An invitation for {person}")

    @row_view("POST")
    def reset_password(self, request: HttpRequest, person: User) -> HttpResponse:
        return self._issue(request, person, links.RESET, f"A password reset for {person}")

    def _issue(
        self, request: HttpRequest, person: User, occasion: links.Occasion, heading: str
    ) -> HttpResponse:
        link = links.issue_link(caller_of(request), person, occasion)
        shown = {"secret": public_url(request, link.path), "reload_to": self.url_of(person)}
        return self.page(request, "signin/issued.html", person, heading=heading, link=link, **shown)
