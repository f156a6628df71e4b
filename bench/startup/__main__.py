import argparse
import statistics
import sys
import time

from bench import report, startup
from bench.processes import memory_bytes
from bench.product import Product

SERVICES = ("web", "worker", "indexer", "beat", "postgres", "redis")
MOST_SECONDS, MOST_MEGABYTES = 10, 600
SETTLING_SECONDS = 20  # the workers are still loading when the web server is ready
READY, MEMORY = "To ready, s", "Idle memory, MB"


def megabytes(pid: int) -> float:
    return memory_bytes([pid]) / 1e6


def restart(product: Product) -> dict[str, float]:
    product.stop()
    began = time.perf_counter()
    product.start()
    seconds = time.perf_counter() - began
    time.sleep(SETTLING_SECONDS)
    shares = {f"of which {name}": megabytes(product.service(name).pid) for name in SERVICES}
    return {READY: seconds, MEMORY: megabytes(product.process.pid), **shares}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.startup", description=startup.__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be 1 or more")

    with Product() as product:
        product.start()
        starts = [restart(product) for _ in range(rounds)]
    figures = {title: [start[title] for start in starts] for title in starts[0]}
    rows = [[title, report.spread(values)] for title, values in figures.items()]
    print(report.table(["", "Median (least to most)"], rows), report.machine(), sep="\n\n")
    if statistics.median(figures[READY]) >= MOST_SECONDS:
        sys.exit("It took too long to be ready.")
    if statistics.median(figures[MEMORY]) >= MOST_MEGABYTES:
        sys.exit("It holds too much memory.")


main()
