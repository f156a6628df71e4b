"""Embedding models that run in this process: a provider of kind `local` that has no address."""

import asyncio
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from providers import errors
from providers.calls import Connection
from providers.wire.base import BatchLimit, ListedModel

if TYPE_CHECKING:
    from fastembed import TextEmbedding

# ONNX Runtime and the Hub's client report on their use, unless these are set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


@dataclass(frozen=True, slots=True)
class LocalModel:
    """A repository on Hugging Face that holds a mean-pooled sentence model as ONNX."""

    api_name: str
    label: str
    dimensions: int
    window_tokens: int


DEFAULT = LocalModel("Xenova/all-MiniLM-L6-v2", "MiniLM (English)", 384, 256)
MODELS = {model.api_name: model for model in [DEFAULT]}

cache_folder: Path | None = None  # the app sets it, since the loop must not import Django

_WEIGHTS = "onnx/model.onnx"
_FILES = [_WEIGHTS, "config.json", "tokenizer.json", "tokenizer_config.json"]
_loading = threading.Lock()
# Not the event loop's own threads: a loop that closes would wait for a download.
_threads = ThreadPoolExecutor(thread_name_prefix="embedding")


def runs_in_process(connection: Connection) -> bool:
    return connection.kind == "local" and not connection.base_url


def is_on_disk(api_name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    if api_name not in MODELS:
        return False
    return isinstance(try_to_load_from_cache(api_name, _WEIGHTS, cache_folder), str)


class InProcess:
    """Stands where a Wire does, for listing and embedding."""

    embedding_batch = BatchLimit(texts=32, tokens=16_000)

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    async def list_models(self) -> list[ListedModel]:
        return [ListedModel(each.api_name, each.label, "embedding") for each in MODELS.values()]

    async def embed(self, api_name: str, texts: Sequence[str]) -> tuple[list[list[float]], int]:
        return await asyncio.wrap_future(_threads.submit(self._embed, api_name, texts)), 0

    def model(self, api_name: str) -> LocalModel:
        if api_name not in MODELS:
            advice = f"has no address, and by itself runs only {', '.join(MODELS)}."
            raise errors.unusable(self.connection, advice)
        return MODELS[api_name]

    def folder(self, api_name: str) -> Path:
        """Where the model's files are. They are fetched if need be."""
        model = self.model(api_name)
        try:
            with _loading:
                return _fetched(model)
        except Exception as error:  # the hub's client raises those of several libraries
            advice = f"could not fetch {api_name} from Hugging Face."
            raise errors.not_fetched(self.connection, advice, str(error)) from error

    def _embed(self, api_name: str, texts: Sequence[str]) -> list[list[float]]:
        folder = self.folder(api_name)
        try:
            with _loading:
                loaded = _loaded(MODELS[api_name], folder)
        except Exception as error:  # ONNX Runtime's errors share no other base
            advice = f"could not load {api_name}. Delete {folder.parents[1]} and restart."
            raise errors.unusable(self.connection, advice, str(error)) from error
        # One at a time: on a CPU a batch is no faster, and is padded to its longest text.
        return [vector.tolist() for vector in loaded.embed(list(texts), batch_size=1)]


@cache
def _fetched(model: LocalModel) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for name in _FILES:
        path = try_to_load_from_cache(model.api_name, name, cache_folder)
        if not isinstance(path, str):
            path = hf_hub_download(model.api_name, name, cache_dir=cache_folder)
    return Path(str(path)).parent


@cache
def _loaded(model: LocalModel, folder: Path) -> "TextEmbedding":
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if model.api_name not in {known["model"] for known in TextEmbedding.list_supported_models()}:
        source = ModelSource(hf=model.api_name)
        TextEmbedding.add_custom_model(
            model.api_name, PoolingType.MEAN, True, source, model.dimensions, _WEIGHTS
        )
    return TextEmbedding(
        model.api_name,
        cache_dir=str(folder.parent),
        specific_model_path=str(folder),
        threads=max(1, min(4, (os.cpu_count() or 1) // 2)),  # the other cores are for chat
    )
