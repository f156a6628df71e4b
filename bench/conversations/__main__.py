import sys

import httpx2

from bench.processes import cpu_seconds, serving, until
from bench.product import Product
from bench.report import machine, progress, table

EARLY, LATE = 50, 1000
AROUND = 22  # turns on each side, so that several summaries are counted
MAX_RATIO = 1.5


class Talk:
    def __init__(self, product: Product, client: httpx2.Client) -> None:
        self.product, self.client, self.turns = product, client, 0
        self.conversation = product.api("POST", "/conversations", {})["id"]
        client.headers["Authorization"] = f"Bearer {product.token}"
        client.headers["X-Conversation-Id"] = self.conversation

    def go_on_to(self, turn: int) -> None:
        """Returns once the summaries that these turns asked for are written too."""
        while self.turns < turn:
            self.turns += 1
            said = {"role": "user", "content": f"Turn {self.turns}. " + "Tell me more. " * 20}
            body = {"model": "talker", "messages": [said]}
            self.client.post("/v1/chat/completions", json=body).raise_for_status()
        until(lambda: not any(self._jobs(status) for status in ("queued", "running")))

    def cpu_ms_around(self, turn: int) -> float:
        progress(f"Talking until turn {turn:,}")
        self.go_on_to(turn - AROUND)
        pids = [self.product.process.pid]
        before = cpu_seconds(pids)
        self.go_on_to(turn + AROUND)
        return 1000 * (cpu_seconds(pids) - before) / (2 * AROUND)

    def _jobs(self, status: str) -> bool:
        return bool(self.product.api("GET", f"/jobs?kind=summarize&status={status}")["results"])


def main() -> int:
    with (
        serving([sys.executable, "-m", "bench.scripted_model"]) as (url, _),
        Product() as product,
        httpx2.Client(base_url=product.url, trust_env=False, timeout=60) as client,
    ):
        product.start()
        provider = {"name": "scripted", "kind": "openai-compatible", "base_url": f"{url}/v1"}
        product.api("POST", "/providers", provider)
        product.api("POST", "/models", {"provider": "scripted", "api_name": "plain"})
        agent = {"description": "Be brief.", "model": "scripted:plain"}
        product.api("PUT", "/agents/talker/document", agent)
        talk = Talk(product, client)
        early, late = talk.cpu_ms_around(EARLY), talk.cpu_ms_around(LATE)
        if not product.api("GET", f"/conversations/{talk.conversation}/summary")["text"]:
            sys.exit("No summary was written.")
    heads = [f"Turn {EARLY}, CPU ms", f"Turn {LATE:,}, CPU ms", "Ratio"]
    print(table(heads, [[f"{early:.1f}", f"{late:.1f}", f"{late / early:.2f}"]]))
    print(f"\n{machine()}")
    return late / early > MAX_RATIO


sys.exit(main())
