"""The examples of docs/contributing.md, each with the one registration that the guide asks for."""

import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

from agents.workflows.kinds import step_kinds
from evals.scoring.outcome import Outcome
from evals.scoring.scorers import SCORERS, score
from evals.shapes import Expected
from knowledge.chunking.blocks import Grid, Heading
from knowledge.readers import formats
from knowledge.readers.source import Source
from providers.wire import WIRES

GUIDE = (Path(__file__).parents[1] / "docs/contributing.md").read_text()


@pytest.fixture
def example(monkeypatch):
    def load(name):
        (source,) = re.findall(rf"# {name.replace('.', '/')}\.py\n(.*?)```", GUIDE, re.DOTALL)
        monkeypatch.setitem(sys.modules, name, module := ModuleType(name))
        exec(source, vars(module))
        return module

    return load


def test_a_provider(example, monkeypatch, scripted, world, admin, door):
    monkeypatch.setitem(WIRES, "plain", example("providers.wire.plain").Plain)
    model = world.model()
    provider = f"/providers/{model.partition(':')[0]}"
    admin.api("PATCH", provider, {"kind": "plain"})
    admin.api("PUT", f"{provider}/key", {"api_key": "a-key"})
    assert door.run(admin, world.agent(model=model), "hello")["text"] == "ok"
    assert "stream_options" not in scripted.requests()[0]["body"]


def test_a_file_reader(example, monkeypatch):
    example("knowledge.readers.formats.ini")
    monkeypatch.setitem(formats._BY_SUFFIX, "inf", formats.Format("ini", "settings file", "inf"))
    blocks = formats.read(Source("pump.inf", b"[Pump]\nbar = 4\n"))
    assert list(blocks) == [Heading(1, "Pump"), Grid([("Key", "Value"), ("bar", "4")])]


def test_a_scorer(example, monkeypatch):
    scorer = example("evals.scoring.naming").names_its_sources
    monkeypatch.setitem(SCORERS, "sources", [*SCORERS["sources"], scorer])
    expected, shown = Expected(sources=["pumps.md"]), [("/specs", "pumps.md")]
    assert score(expected, Outcome("See pumps.md.", sources=shown))["sources"].score == 1
    assert score(expected, Outcome("Four bar.", sources=shown))["sources"].score == 0


def test_a_kind_of_step(example, monkeypatch, studio):
    monkeypatch.setattr("agents.workflows.kinds._KINDS", dict(step_kinds()))
    example("agents.workflows.steps.count")
    run = studio.run({"id": "size", "count": "{{run.text}}"}, text="one two three")
    assert run["steps"]["size"]["result"] == {"words": 3}
