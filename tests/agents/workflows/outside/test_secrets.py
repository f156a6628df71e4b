import base64
import html
import json
from urllib.parse import quote

import pytest
from django.core.serializers import serialize
from starlette.responses import PlainTextResponse, RedirectResponse

from agents.workflows.models import Attempt, NamedSecret, StepRun, WorkflowRun
from agents.workflows.secrets.sending import Credential
from core.accounts.models import AuditEntry
from core.jobs.models import Job
from core.vault.models import Secret
from tests.support.console import errors_of, submit, words

VALUE = "k3y/with+odd<chars>"
PATH = "/secrets/shop"


@pytest.mark.parametrize(
    "spell",
    [
        str,
        str.upper,
        html.escape,
        lambda text: quote(text, safe=""),
        json.dumps,
        lambda text: base64.b64encode(text.encode()).decode(),
    ],
)
def test_an_echo_is_hidden_however_it_is_spelled(spell):
    hidden = Credential("Authorization", f"Token {VALUE}").hidden_in(
        {spell(VALUE): [spell(VALUE), 1]}
    )
    ((key, (text, number)),) = hidden.items()
    assert (key.strip('"='), text.strip('"='), number) == ("[secret]", "[secret]", 1)


def test_an_admin_binds_it_and_nobody_reads_it(admin, author):
    row = {
        "name": "shop",
        "value": VALUE,
        "origins": ["HTTPS://Shop.example.com/", "http://b.example"],
    }
    author.refused(403, "POST", "/secrets", row)
    faults = [("value", "short"), ("origins", []), ("origins", ["https://a.example/v1"])]
    for key, value in [*faults, ("origins", ["a.example"]), ("header", "X Key")]:
        assert key in admin.refused(400, "POST", "/secrets", row | {key: value})
    shown = admin.api("POST", "/secrets", row)
    assert shown["origins"] == ["https://shop.example.com:443", "http://b.example:80"]
    assert author.listed("/secrets") == [] and "value" not in shown
    assert admin.api("PUT", PATH, shown) == shown

    assert admin.api("PATCH", PATH, {"origins": ["http://b.example"]})["configured"]
    assert "value: Give it again" in admin.refused(400, "PATCH", PATH, {"origins": row["origins"]})
    NamedSecret.objects.update(origins=["http://c.example:80"])
    assert not admin.api("GET", PATH)["configured"]

    page = f"/admin/workflows/namedsecret/{shown['id']}/change/"
    form = {"name": "shop", "origins": "http://c.example,\r\n\r\nhttp://d.example"}
    assert "Give it again" in errors_of(submit(admin, page, **form))["value"][0]
    assert "k3y" not in submit(admin, page, **form, value=VALUE).content.decode()
    listed = words(admin.browser.get("/admin/workflows/namedsecret/"))
    assert "http://c.example:80, http://d.example:80 Every author ready" in listed
    admin.api("DELETE", PATH)
    assert not Secret.objects.exists()


def test_it_goes_only_to_its_origins_and_never_comes_back(
    admin, author, outsider, new_service, run_step, caplog
):
    shop, other = new_service(), new_service()
    row = {"name": "shop", "value": VALUE, "origins": [shop.url], "organizations": ["meridian"]}
    admin.api("POST", "/secrets", row)

    def refusal(person, **http):
        return person.refused(400, "PUT", "/workflows/one", {"steps": [{"id": "a", "http": http}]})

    assert "no secret “shop”" in refusal(outsider, url=shop.url, secret="shop")
    assert "never templated" in refusal(author, url=shop.url, secret="{{run.name}}")
    assert "No admin has bound" in refusal(author, url=other.url, secret="shop")

    step = run_step(author, shop.url, http={"url": "{{run}}", "secret": "shop"})
    assert shop.received[0]["headers"]["authorization"] == f"Bearer {VALUE}"
    assert step["result"]["body"]["headers"]["authorization"] == "[secret]"
    assert run_step(author, other.url)["error"]["code"] == "secret_not_bound"

    shop.answers += [RedirectResponse(f"{other.url}/?key={VALUE}")]
    assert run_step(author, shop.url)["error"]["code"] == "http_refused"
    shop.answers += [PlainTextResponse(f"{'.' * 485} {VALUE} is wrong", 401)]
    step = run_step(author, shop.url)
    assert step["attempts"] == 1 and "[secret]" in step["error"]["message"]

    author.user.organizations.clear()
    assert run_step(author, shop.url)["error"]["code"] == "unknown_secret"
    assert (len(shop.received), other.received) == (3, [])
    tables = (WorkflowRun, StepRun, Attempt, Job, AuditEntry)
    stored = "".join(serialize("json", table.objects.all()) for table in tables)
    assert "k3y" not in stored + caplog.text
