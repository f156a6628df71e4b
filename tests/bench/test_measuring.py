"""The benchmarks' own arithmetic, and that they still fit the product."""

import asyncio
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bench import report
from bench.processes import cpu_seconds, serving
from bench.turns.contenders import behind_openai_route
from bench.turns.load import BadTurn, Contender, Tally, Workload, drive, drive_for, is_whole
from bench.turns.measures import FIRST_WORD, PACED_CPU, SHORT_CPU
from bench.turns.ours import OURS, agentconsole
from bench.turns.plot import plot
from bench.turns.stress import STRESS_P99, Outcome
from bench.turns.targets import missed, ratios_in


@pytest.mark.parametrize(
    ("stream", "counts"),
    [
        (b"w0 w1 w2 ", True),
        (b'"w0 " "w1 w2 " "w0 w1 w2 "', True),
        (b"", False),
        (b"w0 w1 ", False),
        (b"w0 w2 w1 ", False),
        (b"w0 w1 w1 w2 ", False),
    ],
)
def test_a_turn_counts_only_with_every_word_in_order(stream, counts):
    assert is_whole(stream, 3) == counts


@pytest.mark.parametrize(
    ("last", "finished"), [('{"finish_reason":"stop"}', 1), ('{"error":1}', 0)]
)
async def test_nor_does_it_count_if_it_fails_after_its_last_word(last, finished):
    async def answer(request):
        return web.Response(text=f"data: w0 w1 \n\ndata: {last}\n\n")

    async with RawTestServer(answer) as server:
        contender = behind_openai_route("ours", 0, f"http://127.0.0.1:{server.port}", "token")
        tally = await drive_for(None, contender, Workload(2, delay_ms=0, streams=1, turns=1))
    assert (tally.finished, len(tally.failures)) == (finished, 1 - finished)


def test_the_ratio_is_of_our_median_to_the_best_other():
    column = {"ours": [1, 2, 90], "slow": [1, 8, 9], "quick": [4, 4, 4]}
    assert report.comparison({"CPU": column}, "ours").endswith("| ours ÷ the best peer | 0.50 |")


@pytest.mark.parametrize(
    ("title", "agno", "pydantic_ai", "most"),
    [
        (PACED_CPU, 120, 100, 50),
        (SHORT_CPU, 20, 100, 16),
        (SHORT_CPU, 100, 20, 25),
        (FIRST_WORD, 10, 12, 15),
        (STRESS_P99, 100, 140, 25),
    ],
)
def test_each_target_is_missed_just_past_its_bound(title, agno, pydantic_ai, most):
    def misses(ours):
        column = {OURS: [ours], "Agno": [agno], "pydantic-ai": [pydantic_ai]}
        return len(missed(ratios_in({title: column})))

    assert (misses(most), misses(most + 0.1)) == (0, 1)


def test_turns_that_were_never_begun_do_not_raise_the_p99():
    outcome = Outcome.of(Tally(seconds=[9.0, 150.0, 7.0], finished=2), turns=200)
    assert (outcome.unfinished, outcome.p99_seconds) == (198, 7.0)


def test_the_plot_is_to_scale_and_marks_what_did_not_finish():
    stressed = {OURS: Outcome(9, 9, 0, 25), "Agno": Outcome(9, 2, 1, 100)}
    svg = ElementTree.fromstring(plot({STRESS_P99: {OURS: [25], "Agno": [100]}}, stressed))
    ours, agno = (float(bar.get("width")) for bar in svg.findall("{*}g/{*}rect"))
    assert ours / agno == 0.25
    assert {"25.0", "≥ 100.0", "7 unfinished"} <= set(svg.itertext())


def test_the_cpu_of_a_child_that_has_ended_still_counts():
    spin = "import time\nwhile time.process_time() < 0.2: pass"
    command = ["sh", "-c", '"$0" -c "$1"; echo done; read line', sys.executable, spin]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        assert cpu_seconds([parent.pid]) > 0.15


@pytest.mark.full
def test_the_turn_benchmark_drives_the_product_and_stops_at_a_refusal(product):
    workload = Workload(words=3, delay_ms=0, streams=2, turns=4)
    endless = Workload(words=3, delay_ms=60_000, streams=2, turns=4)
    with serving([sys.executable, "-m", "bench.scripted_model"]) as (url, _):
        ours = agentconsole(product, f"{url}/v1", [workload.model, endless.model])
        assert asyncio.run(drive(ours, workload)).finished == 4
        cut_off = asyncio.run(drive_for(1, ours, endless))
    assert (cut_off.finished, len(cut_off.seconds), cut_off.failures) == (0, 2, [])
    [budget] = [b for b in product.api("GET", "/budgets")["results"] if b["user"] == "budgeted"]
    assert float(budget["spent_usd"]) > 0
    lost = Contender(ours.name, ours.pids, lambda _: ours.request("absent"))
    with pytest.raises(BadTurn, match="answered 404"):
        asyncio.run(drive(lost, workload))
