from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, QueryDict

View = Callable[[HttpRequest], HttpResponse]


def drop_nul_from_query(view: View) -> View:
    """Filters and searches go to PostgreSQL, which cannot compare with NUL."""

    def middleware(request: HttpRequest) -> HttpResponse:
        query = request.META.get("QUERY_STRING", "")
        if "%00" in query:
            request.META["QUERY_STRING"] = query.replace("%00", "")
            request.GET = QueryDict(request.META["QUERY_STRING"])
        return view(request)

    return middleware
