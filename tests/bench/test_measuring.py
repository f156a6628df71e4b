"""The benchmarks' own arithmetic, and that they still fit the product."""

import asyncio
import subprocess
import sys

import pytest

from bench import report
from bench.processes import cpu_seconds, serving
from bench.turns.contenders import agentconsole
from bench.turns.load import BadTurn, Contender, Workload, drive, is_whole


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


def test_the_ratio_is_of_our_median_to_the_best_other():
    column = {"ours": [1, 2, 90], "slow": [1, 8, 9], "quick": [4, 4, 4]}
    assert report.comparison({"CPU": column}, "ours").endswith("| ours ÷ the best peer | 0.50 |")


def test_the_cpu_of_a_child_that_has_ended_still_counts():
    spin = "import time\nwhile time.process_time() < 0.2: pass"
    command = ["sh", "-c", '"$0" -c "$1"; echo done; read line', sys.executable, spin]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        assert cpu_seconds([parent.pid]) > 0.15


@pytest.mark.full
def test_the_turn_benchmark_drives_the_product_and_stops_at_a_refusal(product):
    workload = Workload(words=3, delay_ms=0, streams=2, turns=4)
    with serving([sys.executable, "-m", "bench.scripted_model"]) as (url, _):
        ours = agentconsole(product, f"{url}/v1", [workload.model])
        assert len(asyncio.run(drive(ours, workload)).first_word_seconds) == 4
    lost = Contender(ours.name, ours.pids, lambda _: ours.request("absent"))
    with pytest.raises(BadTurn, match="answered 404"):
        asyncio.run(drive(lost, workload))
