"""One order from the evidence of words and of meaning.

Scores are fused rather than ranks, so that a match far ahead of the rest stays ahead.
"""

from collections import defaultdict
from collections.abc import Mapping

from knowledge.search.candidates import WordMatch

FEEDBACK_CHUNKS = 3


def fuse(words: Mapping[int, WordMatch], *distances: Mapping[int, float]) -> list[int]:
    """Words count for half, and the measures of distance share the other half.

    Embeddings blur part numbers and scripts that they do not know, so holding all of the query's
    literal terms counts for as much again.
    """
    scores: dict[int, float] = defaultdict(float)
    best = max((match.score for match in words.values()), default=0)
    for chunk_id, match in words.items():
        scores[chunk_id] = match.score / best / 2 + match.literal_share**2
    for measure in distances:
        nearest, farthest = min(measure.values(), default=0), max(measure.values(), default=0)
        for chunk_id, distance in measure.items():
            closeness = (farthest - distance) / ((farthest - nearest) or 1)
            scores[chunk_id] += closeness / 2 / len(distances)
    return sorted(scores, key=lambda chunk_id: (-scores[chunk_id], chunk_id))
