from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from core.errors import AppError


class Refused(AppError):
    """An error that the installation answered with. `body` is the whole of it."""

    def __init__(self, body: dict[str, Any], status: int = 500) -> None:
        super().__init__(body["message"], code=body.get("code"))
        self.body, self.status = body, status


class Client:
    """Paths start at the installation's root. Every failure is an AppError."""

    def __init__(self, http: httpx2.Client) -> None:
        self._http = http

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx2.Response]:
        try:
            with self._http.stream(method, path, **options) as response:
                if not response.is_success:
                    raise _failure_of(response)
                yield response
        except httpx2.HTTPError as error:
            raise AppError(f"No answer from {self._http.base_url}: {error}") from error

    def request(self, method: str, path: str, **options: Any) -> httpx2.Response:
        with self.stream(method, path, **options) as response:
            if response.read() and "json" not in response.headers.get("Content-Type", ""):
                raise _failure_of(response)
            return response

    def rows(self, path: str, **filters: str) -> Iterator[dict[str, Any]]:
        """Every row of a list, page after page."""
        query = httpx2.QueryParams(filters).set("limit", 500)
        while True:
            page = self.request("GET", path, params=query).json()
            yield from page["results"]
            if not page["next"]:
                return
            # Behind a proxy, `next` may name a scheme or a host that the token must not go to.
            query = httpx2.URL(page["next"]).params


def _failure_of(response: httpx2.Response) -> AppError:
    response.read()
    try:
        return Refused(response.json()["error"], response.status_code)
    except (ValueError, LookupError, TypeError):
        where = (
            f", pointing to {response.headers['Location']}"
            if response.has_redirect_location
            else ""
        )
        return AppError(
            f"{response.url} answered {response.status_code}{where}, and not as agentconsole does."
        )
