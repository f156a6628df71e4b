"""A dataset's item as a case. Langfuse lets its input and its expected output be any JSON."""

import json
from typing import Any, NamedTuple, Self

from core.errors import Invalid
from core.text import storable_json
from core.tracing.langfuse import Item
from evals.shapes import CaseShape, Expected
from evals.suites.services import check_case, parse_case

_EXPECTED_KEYS = {key: key for key in Expected.model_fields} | {
    f"expected_{key}": key for key in ("answer", "tools", "agents", "sources")
}


class Origin(NamedTuple):
    """As text it is a case's `external_id`, which an eval run copies with the case."""

    backend_id: int
    dataset_id: str
    item_id: str

    def __str__(self) -> str:
        return "/".join(map(str, self))

    @classmethod
    def parse(cls, external_id: str) -> Self:
        backend_id, dataset_id, item_id = external_id.split("/", 2)
        return cls(int(backend_id), dataset_id, item_id)


def case_of(item: Item) -> CaseShape:
    metadata = {} if item.metadata is None else item.metadata
    written = {
        "input": _input_of(item.input),
        "expected": _expected_of(item.expected_output),
        "metadata": metadata if isinstance(metadata, dict) else {"metadata": metadata},
    }
    try:
        check_case(case := parse_case(storable_json(written)))
    except Invalid as error:
        problem = f"The dataset's item {item.id} cannot be a case. {error.message}"
        raise Invalid(problem, code="bad_dataset_item") from None
    return case


def _input_of(value: Any) -> Any:
    value = _unwrapped(value)
    if isinstance(value, list) and all(map(_is_message, value)):
        # The agent has a prompt of its own.
        said = [each for each in value if each["role"] not in ("system", "developer")]
        return [{"role": each["role"], "text": each["content"]} for each in said]
    return _text_of(value)


def _expected_of(value: Any) -> dict[str, Any]:
    if isinstance(value, dict) and value.keys() <= _EXPECTED_KEYS.keys():
        expected = {_EXPECTED_KEYS[key]: each for key, each in value.items() if each is not None}
        return _answer(expected.pop("answer", None)) | expected
    return _answer(value["content"] if _is_message(value) else _unwrapped(value))


def _answer(value: Any) -> dict[str, str]:
    return {"answer": text} if (text := _text_of(value)) else {}


def _unwrapped(value: Any) -> Any:
    """Such as {"question": …} or {"messages": […]}."""
    return next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value and isinstance(value.get("content"), str)


def _text_of(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
