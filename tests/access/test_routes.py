"""Every route has a rule, and every rule a route."""

from django.urls import get_resolver, path
from django.views.decorators.http import require_POST

from tests.access.routes import every_route
from tests.access.table import RULES

RULED = {rule.route for rule in RULES}


def lines(routes):
    return "".join(f"\n{verb} {address}" for verb, address in sorted(routes))


def test_every_route_has_a_rule():
    unruled = every_route() - RULED
    assert not unruled, f"Say in tests/access/table/ who may use:{lines(unruled)}"


def test_every_rule_has_a_route():
    gone = RULED - every_route()
    assert not gone, f"The product has no such routes:{lines(gone)}"


def test_a_new_route_would_be_noticed(monkeypatch):
    added = path("new/<int:id>", require_POST(lambda request, id: None))
    monkeypatch.setattr(get_resolver(), "url_patterns", [*get_resolver().url_patterns, added])
    assert ("POST", "/new/{}") in every_route() - RULED
