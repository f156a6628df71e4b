"""Every fenced example in the manual, as table.py treats it."""

import re
import subprocess

import pytest

from tests.manual.examples.full import Reader
from tests.manual.examples.quick import Scene
from tests.manual.examples.scene import furnish
from tests.manual.examples.table import TREATMENTS
from tests.manual.examples.treatments import Full, NotRun, Quick, ReadBy
from tests.manual.pages import ROOT, WRITTEN, blocks
from tests.support.product import Product, migrated

OTHER_MACHINES = re.compile(r"https://(\w+\.)?example\.(com|org)")


def treated(kind=object):
    for page, treatments in TREATMENTS.items():
        for phrase, treatment in (
            treatments if type(treatments) is dict else {"": treatments}
        ).items():
            found = [each for each in blocks(ROOT / page) if phrase in each.text]
            assert not phrase or len(found) == 1, f"{len(found)} examples in {page} have {phrase!r}"
            yield from ((each, treatment) for each in found if isinstance(treatment, kind))


def test_every_example_has_one_treatment():
    written = [each.place for page in WRITTEN for each in blocks(page)]
    assert sorted(each.place for each, _ in treated()) == sorted(written), "See table.py."


def test_the_tests_that_stand_in_for_an_example_exist():
    named = re.findall(
        r"tests/[\w/]+(?:\.py)?", str([each for _, each in treated(NotRun | ReadBy)])
    )
    assert named and [test for test in named if not (ROOT / test).exists()] == []


def test_a_script_that_is_not_run_can_still_be_parsed():
    for example, _ in treated(NotRun):
        if example.language == "sh":
            subprocess.run(["bash", "-n"], input=example.text, text=True, check=True)


def test_the_product_takes_each_document_and_request(
    admin, studio, scripted, embedding_model, receiver, monkeypatch, subtests
):
    furnish(admin.api, scripted)
    scene = Scene(admin, studio, monkeypatch, receiver.url.removesuffix("/hook"))
    for example, treatment in treated(Quick):
        with subtests.test(example.place):
            treatment.check(scene, OTHER_MACHINES.sub(scene.elsewhere, example.text))


@pytest.mark.full
@pytest.mark.timeout(900)
def test_each_command_works_on_an_installation(scripted, receiver, tmp_path, subtests):
    with Product() as product:
        furnish(migrated(product).start().api, scripted)
        reader = Reader(product, tmp_path, receiver)
        for example, treatment in treated(Full):
            with subtests.test(example.place):
                treatment.check(reader, example.text)
        assert "Traceback" not in product.output
