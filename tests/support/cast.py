"""The standing cast, and a world of rows for them to act in.

`author` and `teammate` write for the organization meridian, which `member` belongs to as well.
`outsider` is an author in another one.
"""

import json
from functools import cached_property
from itertools import count

import pytest
from django.test import Client

from core.accounts.models import Organization, Token, User
from core.accounts.services import issue_token


class Person:
    def __init__(self, username, role, *organizations):
        self.user = User.objects.create(username=username, role=role, password="!")
        self.user.organizations.set(
            Organization.objects.get_or_create(name=name)[0] for name in organizations
        )

    @property
    def caller(self):
        return User.objects.get(id=self.user.id).caller

    @cached_property
    def token(self):
        return issue_token(self.caller, Token(name="tests"))

    @cached_property
    def browser(self):
        client = Client()
        client.force_login(self.user)
        return client

    def send(self, method, path, body=None, *, raw=None, content_type="application/json"):
        """The response from `/api/v1` + `path`, whatever its status."""
        data = raw if raw is not None else "" if body is None else json.dumps(body)
        headers = {"Authorization": f"Bearer {self.token}"}
        return Client().generic(method, f"/api/v1{path}", data, content_type, headers=headers)

    def api(self, method, path, body=None, **options):
        """The JSON from `/api/v1` + `path`, or None if there is none. It must succeed."""
        response = self.send(method, path, body, **options)
        assert response.status_code < 300, f"{method} {path}: {response.content.decode()}"
        return response.json() if response.content else None

    def listed(self, path, key="name"):
        return [row[key] for row in self.api("GET", path)["results"]]

    def refused(self, status, method, path, body=None, **options):
        """The message of a request that must fail with `status`."""
        response = self.send(method, path, body, **options)
        assert response.status_code == status, f"{method} {path}: {response.content.decode()}"
        assert set(response.json()["error"]) == {"code", "message"}
        return response.json()["error"]["message"]


class World:
    """Makes rows through the API, with providers that point at the scripted model."""

    key = "provider-secret-7c1e"

    def __init__(self, admin, scripted):
        self.admin, self.scripted, self._numbers = admin, scripted, count(1)

    def model(self, api_name="plain", kind="openai-compatible", *, row=None, **fields):
        """A model on a provider of its own, as `provider:api_name`. `kind` is the provider's."""
        name = f"provider{next(self._numbers)}"
        provider = {"name": name, "kind": kind, "base_url": self.scripted.base_url(kind)}
        self.admin.api("POST", "/providers", provider)
        self.admin.api("PUT", f"/providers/{name}/key", {"api_key": self.key})
        model = {"provider": name, "api_name": api_name, **fields, **(row or {})}
        self.admin.api("POST", "/models", model)
        return f"{name}:{api_name}"

    def server(self, url, name=None, **fields):
        name = name or f"server{next(self._numbers)}"
        return self.admin.api("POST", "/servers", {"name": name, "url": url, **fields})["name"]

    def agent(self, description="Be brief.", *, name=None, by=None, **keys):
        name = name or f"agent{next(self._numbers)}"
        keys["model"] = keys.get("model") or self.model()
        return self.edit(name, by=by, description=description, **keys)["name"]

    def edit(self, name, *, by=None, **keys):
        return (by or self.admin).api("PUT", f"/agents/{name}/document", keys)


# Revisions are written at commit, so every test that has people in it really commits.


@pytest.fixture
def admin(transactional_db):
    return Person("admin", "admin")


@pytest.fixture
def author(transactional_db):
    return Person("author", "author", "meridian")


@pytest.fixture
def teammate(transactional_db):
    return Person("teammate", "author", "meridian")


@pytest.fixture
def outsider(transactional_db):
    return Person("outsider", "author", "elsewhere")


@pytest.fixture
def member(transactional_db):
    return Person("member", "member", "meridian")


@pytest.fixture
def world(admin, scripted):
    return World(admin, scripted)
