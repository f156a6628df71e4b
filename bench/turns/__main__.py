import argparse
import asyncio
import contextlib
import statistics
import sys
import time
from dataclasses import replace

from bench import report, turns
from bench.processes import cpu_seconds, serving
from bench.product import Product
from bench.turns.contenders import OURS, PEERS, agentconsole
from bench.turns.crowd import CROWD, crowd_table
from bench.turns.load import Contender, Workload, drive

PACED = Workload(words=200, delay_ms=10, streams=20, turns=40)
SHORT = Workload(words=20, delay_ms=0, streams=10, turns=100)
ALONE = replace(SHORT, streams=1, turns=30)
TARGET = "Paced turn, CPU ms"


def cpu_ms_per_turn(contender: Contender, workload: Workload) -> float:
    before = cpu_seconds(contender.pids)
    asyncio.run(drive(contender, workload))
    time.sleep(0.5)  # work put off until after the reply still counts
    return 1000 * (cpu_seconds(contender.pids) - before) / workload.turns


def first_word_ms(contender: Contender, workload: Workload) -> float:
    return 1000 * statistics.median(asyncio.run(drive(contender, workload)).first_word_seconds)


MEASURES = {
    TARGET: (cpu_ms_per_turn, PACED),
    "Short turn, CPU ms": (cpu_ms_per_turn, SHORT),
    "First word, ms": (first_word_ms, ALONE),
}


def compare(contenders: list[Contender], rounds: int) -> dict[str, dict[str, list[float]]]:
    """They take turns, and another goes first each round, so that a busy spell hits all alike."""
    for contender in contenders:
        first_word_ms(contender, replace(ALONE, turns=1))  # alone, since it may create tables
        first_word_ms(contender, replace(SHORT, turns=20))
    figures: dict[str, dict[str, list[float]]] = {
        title: {contender.name: [] for contender in contenders} for title in MEASURES
    }
    for number in range(rounds):
        report.progress(f"Round {number + 1} of {rounds}")
        first = number % len(contenders)
        for title, (measure, workload) in MEASURES.items():
            for contender in contenders[first:] + contenders[:first]:
                figures[title][contender.name].append(measure(contender, workload))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.turns", description=turns.__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be 1 or more")

    models = [PACED.model, SHORT.model, CROWD.model]
    with contextlib.ExitStack() as running:
        report.progress("Starting the servers. The first run installs the peers.")
        url, _ = running.enter_context(serving([sys.executable, "-m", "bench.scripted_model"]))
        product = running.enter_context(Product()).start()
        ours = agentconsole(product, f"{url}/v1", models)
        peers = [running.enter_context(start(f"{url}/v1", models)) for start in PEERS]
        figures = compare([ours, *peers], rounds)
        print(report.comparison(figures, OURS), end="\n\n", flush=True)
        print(asyncio.run(crowd_table(product, ours)), report.machine(), sep="\n\n")
    if report.ratio_to_best(figures[TARGET], OURS) > 1:
        sys.exit("A paced turn took more CPU than in the best peer.")


main()
