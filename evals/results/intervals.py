"""A 95% interval for the mean of paired differences.

It is Student's t, with two imaginary cases added: one that rose as far as a case can, and one that
fell as far. Without them, three cases that moved alike would show no spread, and so would seem to
prove anything.
"""

import statistics
from collections.abc import Sequence
from math import sqrt

FEWEST_CASES = 6  # five coins fall alike once in 16 throws, which is more often than 5%

_Z = statistics.NormalDist().inv_cdf(0.975)
_FIRST_QUANTILES = {1: 12.7062, 2: 4.3027, 3: 3.1824, 4: 2.7764, 5: 2.5706}


def paired_interval(
    differences: Sequence[float], bound: float | None = None
) -> tuple[float, float] | None:
    """None for fewer than two. With no `bound` on a difference, the largest seen stands in."""
    if len(differences) < 2:
        return None
    reach = max(map(abs, differences)) if bound is None else bound
    padded = [*differences, reach, -reach]
    centre = statistics.fmean(padded)
    margin = t_quantile(len(differences) - 1) * statistics.stdev(padded) / sqrt(len(padded))
    low, high = centre - margin, centre + margin
    return (low, high) if bound is None else (max(low, -bound), min(high, bound))


def t_quantile(freedom: int) -> float:
    """At 97.5%. The series in powers of 1 / freedom is too rough for the first few."""
    z = _Z
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    series: float = sum(term / freedom**power for power, term in enumerate(terms))
    return _FIRST_QUANTILES.get(freedom, series)
