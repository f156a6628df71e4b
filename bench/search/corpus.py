"""A seeded collection: Zipf words, and vectors in clusters around the local model's own."""

import asyncio
import json
from dataclasses import dataclass

import numpy as np

from providers import gateway, local
from providers.budget import RunBudget
from providers.calls import Connection, Endpoint

WORDS_PER_CHUNK = 180
CHUNKS_PER_DOCUMENT = 20
CHUNKS_PER_TOPIC = 200
FOLDERS = 100
NOISE = 0.8  # as a share of the centre's length

_CONNECTION = Connection("bench", "local")


@dataclass(frozen=True)
class Corpus:
    vocabulary: list[str]
    words: np.ndarray  # a row of indexes into the vocabulary for each chunk
    vectors: np.ndarray
    queries: list[str]

    @property
    def folder_of_chunk(self) -> np.ndarray:
        return np.arange(len(self.words)) // CHUNKS_PER_DOCUMENT % FOLDERS


def make_corpus(chunks: int, queries: int) -> Corpus:
    random = np.random.default_rng(1)
    vocabulary = _english_words()
    odds = 1 / np.arange(1, len(vocabulary) + 1)

    def zipf(*shape: int) -> np.ndarray:
        return random.choice(len(vocabulary), shape, p=odds / odds.sum())

    topics = [[vocabulary[n] for n in row] for row in zipf(chunks // CHUNKS_PER_TOPIC, 16)]
    centres = embed([" ".join(topic) for topic in topics])
    of_document = random.integers(len(topics), size=chunks // CHUNKS_PER_DOCUMENT)
    vectors = centres[of_document.repeat(CHUNKS_PER_DOCUMENT)]
    vectors += random.standard_normal(vectors.shape, np.float32) * (NOISE / len(centres[0]) ** 0.5)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    asked = [
        " ".join(topics[random.integers(len(topics))][: random.integers(3, 17)])
        for _ in range(queries)
    ]
    return Corpus(vocabulary, zipf(chunks, WORDS_PER_CHUNK), vectors, asked)


def embed(texts: list[str]) -> np.ndarray:
    endpoint = Endpoint(_CONNECTION, local.DEFAULT.api_name)
    return np.array(asyncio.run(gateway.embed(endpoint, texts, RunBudget(steps=1))), np.float32)


def _english_words() -> list[str]:
    """The whole words that the model's tokenizer knows, which it lists commonest first."""
    folder = local.InProcess(_CONNECTION).folder(local.DEFAULT.api_name)
    ids = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
    return [w for w in sorted(ids, key=ids.get) if w.isascii() and w.isalpha() and len(w) > 1]
