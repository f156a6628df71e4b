import argparse
import statistics
import sys

from bench import report, startup
from bench.processes import serving
from bench.product import Product
from bench.startup.measuring import BIN_UP, MEMORY, READY, add_agent, measure

MOST_SECONDS, MOST_MEGABYTES = 10, 600


def measure_stages(rounds: int) -> dict[str, list[dict[str, float]]]:
    model = serving([sys.executable, "-m", "bench.scripted_model"])
    with model as (url, _), Product() as product:
        product.start(program=[BIN_UP])
        stages = {"Empty": [measure(product, []) for _ in range(rounds)]}
        add_agent(product, "openai", f"{url}/v1")
        stages["With OpenAI"] = [measure(product, ["openai"]) for _ in range(rounds)]
        add_agent(product, "anthropic", url)
        both = ["openai", "anthropic"]
        stages["With Anthropic too"] = [measure(product, both) for _ in range(rounds)]
    return stages


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.startup", description=startup.__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be 1 or more")

    stages = measure_stages(rounds)
    figures = {
        title: [[start[title] for start in starts] for starts in stages.values()]
        for title in stages["Empty"][0]
    }
    rows = [[title, *map(report.spread, columns)] for title, columns in figures.items()]
    print(report.table(["Median (least to most)", *stages], rows), report.machine(), sep="\n\n")
    if max(map(statistics.median, figures[READY])) >= MOST_SECONDS:
        sys.exit("It took too long to be ready.")
    if max(map(statistics.median, figures[MEMORY])) >= MOST_MEGABYTES:
        sys.exit("It holds too much memory.")


main()
