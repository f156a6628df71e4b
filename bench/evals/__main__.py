import argparse
import sys
import time

from bench.processes import cpu_seconds, serving
from bench.product import Product
from bench.report import machine, progress, table

SECONDS_PER_THOUSAND = 60
POLL_SECONDS = 0.5
VERDICT = '@script [{"text": "{\\"score\\": 1, \\"reason\\": \\"Right.\\"}"}]'


def prepare(product: Product, model_url: str) -> None:
    provider = {"name": "instant", "kind": "openai-compatible", "base_url": f"{model_url}/v1"}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "instant", "api_name": "plain"})
    for name, prompt in {"desk": "Be brief.", "judge": VERDICT}.items():
        document = {"description": prompt, "model": "instant:plain"}
        product.api("PUT", f"/agents/{name}/document", document)


def measure(product: Product, name: str, judge: str | None, count: int) -> tuple[float, float]:
    """The seconds from the request to the finished run, and the worker's CPU seconds."""
    product.api("POST", "/suites", {"name": name, "agent": "desk", "judge": judge})
    cases = [{"input": f"Question {n}", "expected": {"answer": "ok"}} for n in range(count)]
    product.api("POST", f"/suites/{name}/cases", cases)
    worker = [product.service("worker").pid]
    began, cpu = time.perf_counter(), cpu_seconds(worker)
    run = product.api("POST", f"/suites/{name}/runs", {})
    while run["status"] in ("queued", "running"):
        time.sleep(POLL_SECONDS)
        run = product.api("GET", f"/eval-runs/{run['id']}")
    if (run["scores"]["answer"]["mean"], run["scores"]["answer"]["scored"]) != (1, count):
        sys.exit(f"Not every case was answered and scored: {run}")
    return time.perf_counter() - began, cpu_seconds(worker) - cpu


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.evals")
    parser.add_argument("--cases", type=int, default=1000)
    count = parser.parse_args().cases
    if count < 1000:
        parser.error("--cases must be at least 1000")
    with serving([sys.executable, "-m", "bench.scripted_model"]) as (url, _), Product() as product:
        prepare(product.start(), url)
        progress(f"Running {count:,} cases, twice")
        figures = {
            "Built-in judge": measure(product, "plain", None, count),
            "An agent as judge": measure(product, "judged", "judge", count),
        }
    rows = [[name, f"{s:.0f}", f"{1000 * cpu / count:.0f}"] for name, (s, cpu) in figures.items()]
    print(table(["", f"{count:,} cases, s", "Worker's CPU for each case, ms"], rows))
    print(f"\n{machine()}")
    return figures["Built-in judge"][0] > SECONDS_PER_THOUSAND * count / 1000


sys.exit(main())
