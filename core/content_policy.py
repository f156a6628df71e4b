"""What a browser may load and run: the Content-Security-Policy of every response."""

from collections.abc import Callable, Mapping

from django.http import HttpRequest
from django.http.response import HttpResponseBase

View = Callable[[HttpRequest], HttpResponseBase]

HEADER = "Content-Security-Policy"

_PAGE = {
    "default-src": "'none'",
    "script-src": "'self'",
    "style-src": "'self'",
    "font-src": "'self'",
    "img-src": "'self' data:",  # icons in style sheets, and pictures that tools return
    "connect-src": "'self'",  # which covers WebSockets
    "object-src": "'none'",
    "base-uri": "'none'",
    # Browsers hold a form's redirects to this too, so signing in elsewhere starts from a link,
    # and connecting an account from a page that refreshes.
    "form-action": "'self'",
    "frame-ancestors": "'none'",
}
_THEME = {
    # Unfold's Alpine.js compiles the expressions in its attributes.
    "script-src": "'self' 'unsafe-eval'",
    # Unfold writes its colours in a <style>, its htmx adds another, and Alpine sets attributes,
    # which no hash or nonce can allow.
    "style-src": "'self' 'unsafe-inline'",
}


def _written(directives: Mapping[str, str]) -> str:
    return "; ".join(f"{name} {sources}" for name, sources in directives.items())


FOR_PAGES = _written(_PAGE)
FOR_THEMED_PAGES = _written(_PAGE | _THEME)
FOR_FILES = "sandbox; default-src 'none'; frame-ancestors 'none'"


def add_policy(respond: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = respond(request)
        media_type = response.get("Content-Type", "").partition(";")[0]
        if media_type == "text/html" and "Content-Disposition" not in response:
            response[HEADER] = getattr(request, "content_policy", FOR_PAGES)
        elif media_type != "application/pdf":  # browsers' PDF viewers do not start in a sandbox
            response[HEADER] = FOR_FILES
        return response

    return middleware


def allow_theme(request: HttpRequest) -> None:
    """Unfold calls this for each page in its frame, which staff also see outside /admin/."""
    request.content_policy = FOR_THEMED_PAGES  # type: ignore[attr-defined]
