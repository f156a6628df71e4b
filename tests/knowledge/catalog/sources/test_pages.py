from decimal import Decimal

import pytest
from lxml import html

from knowledge.catalog.models import Grant, Source
from tests.support.console import submit, words
from tests.support.sources import as_file, held

WASTE = "ID;Cost;Region\n1;1,50;<b>london</b>\n2;2,00;north\n"


def inputs_of(response, form="//div[@id='content']//form[@method='post']"):
    """What a browser would send of the page's own form, or of a part of one."""
    page = html.fromstring(response.text if form else f"<form>{response.text}</form>")
    for template in page.xpath("//template"):
        template.drop_tree()
    return dict((page.xpath(form)[0] if form else page).form_values())


@pytest.fixture
def ops(author):
    added = {"name": "ops", "timezone": "Europe/London", "week_start": "sunday"}
    assert "None yet" in words(submit(author, "/admin/catalog/source/add/", **added))
    page = f"/admin/catalog/source/{Source.objects.get().pk}"
    preview = submit(author, f"{page}/preview/", file=as_file(WASTE, "waste.csv"))
    assert "&lt;b&gt;london" in preview.text
    chosen = {"field-1-name": "value", "field-1-kind": "money", "field-1-currency": "gbp"}
    draft = inputs_of(preview, form=None) | chosen
    assert submit(author, f"{page}/upload/", file=as_file(WASTE, "waste.csv"), **draft).json()[
        "next"
    ]
    return page


def test_a_drafted_dataset_takes_more_rows_and_shows_what_is_wrong(author, ops):
    assert Source.objects.get().catalog.first_weekday == 6
    assert held("ops", "waste")[0] == ("1", Decimal("1.5"), "<b>london</b>")
    bad = submit(author, f"{ops}/preview/?dataset=waste", file=as_file("id,cost,region\n3,x,y"))
    assert "2costxIt is not a number" in words(bad) and "data-sound" not in bad.text
    more = as_file("id,cost,region\n3,1,y")
    submit(author, f"{ops}/upload/?dataset=waste", file=more, replace="on")
    assert "1 row" in words(author.browser.get(f"{ops}/change/"))
    submit(author, f"{ops}/remove-dataset/?name=waste", post="yes")
    assert Source.objects.get().catalog.datasets == ()


@pytest.mark.full
def test_the_dataset_form_keeps_what_it_shows_and_asks_before_a_loss(author, ops):
    source = author.api("GET", "/sources/ops")
    source["datasets"][0] |= {
        "partitions": {"region": "region"},
        "defaults": [{"field": "region", "op": "notIn", "values": ["a, b", 'c"']}],
        "embeddings": [{"name": "places", "fields": ["region"], "version": 2}],
    }
    source = author.api("PUT", "/sources/ops", source)
    path = f"{ops}/dataset/?name=waste"
    form = inputs_of(author.browser.get(path))
    submit(author, path, **form)
    assert author.api("GET", "/sources/ops") == source

    assert "needs `values`" in words(submit(author, path, **form | {"fields-2-kind": "enum"}))
    form |= {"name": "losses", "fields-0-name": "ref", "key": "ref", "fields-1-DELETE": "on"}
    assert "waste.value has values" in words(submit(author, path, **form))
    submit(author, path, **form, discard="waste.value")
    assert held("ops", "losses")[1] == ("2", "north")
    assert Source.objects.get().catalog.datasets[0].needs == "waste"

    yaml = inputs_of(author.browser.get(f"{ops}/document/"))
    yaml["text"] += "description: Ours.\n"
    assert "saved" in words(submit(author, f"{ops}/document/", **yaml))
    assert "has changed since" in words(submit(author, f"{ops}/document/", **yaml))


@pytest.mark.full
def test_a_grant_is_given_and_revoked_and_its_holder_edits_nothing(author, outsider, ops):
    source = author.api("GET", "/sources/ops")
    source["datasets"][0]["partitions"] = {"region": "region"}
    source["datasets"].append({"name": "salaries", "fields": [{"name": "id", "kind": "id"}]})
    author.api("PUT", "/sources/ops", source)
    assert "no grant" in words(author.browser.get(f"{ops}/grant/?user=a%00", follow=True))
    assert "no person" in words(submit(author, f"{ops}/grant/", username="nobody"))
    terms = {"chosen": "waste", "in-region": 'north, "a, b"', "expires_at": "2999-01-01T00:00"}
    submit(author, f"{ops}/grant/", username="outsider", **terms)
    path = f"{ops}/grant/?user=outsider"
    submit(author, path, **inputs_of(author.browser.get(path)))
    grant = author.api("GET", "/sources/ops/grants/outsider")
    assert (grant["capabilities"], grant["partitions"]) == (
        ["waste"],
        {"region": ["north", "a, b"]},
    )
    assert grant["expires_at"].startswith("2999-01-01")

    seen = words(outsider.browser.get(f"{ops}/change/"))
    assert "waste" in seen and "salaries" not in seen
    for view in ("dataset", "remove-dataset", "tables", "document", "upload", "grant", "connect"):
        assert outsider.browser.get(f"{ops}/{view}/").status_code == 403
    submit(author, path, revoke="")
    assert not Grant.objects.filter(user=outsider.user).exists()
