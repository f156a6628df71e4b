"""Messages that tell the scripted model what to do."""

import json
from typing import Any

WORD_MS = 60
ORDERED = "It is ordered."


def script(*steps: dict[str, Any]) -> str:
    return f"@script {json.dumps(steps)}"


def saying(answer: str) -> dict[str, Any]:
    return {"text": answer, "delay_ms": WORD_MS}


def ordering(order: str, answer: str = ORDERED) -> str:
    return script({"calls": [["place_order", {"order": order}]]}, saying(answer))
