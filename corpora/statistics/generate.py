#!/usr/bin/env python3
"""Writes answers.json: seeded samples, and what SciPy's tests say of them."""

import json
import random
from pathlib import Path

import scipy
from scipy import stats


def rank_case(rng: random.Random, m: int, n: int, shift: int) -> list[object]:
    """Small samples have no ties and are tested exactly. Large ones have many."""
    is_small = m * n <= 2500

    def draw(count: int) -> list[int]:
        return rng.sample(range(0, 2000, 2), count) if is_small else rng.choices(range(0, 2000, 50), k=count)

    first, second = sorted(draw(m)), sorted(value + shift + is_small for value in draw(n))
    result = stats.mannwhitneyu(second, first, method="exact" if is_small else "asymptotic")
    return [first, second, float(result.statistic), float(result.pvalue)]


def fisher_case(a: int, m: int, b: int, n: int) -> list[object]:
    result = stats.fisher_exact([[a, m - a], [b, n - b]], alternative="less" if a / m < b / n else "greater")
    return [[a, m, b, n], min(1.0, 2 * float(result.pvalue))]


def main() -> None:
    rng = random.Random(1)
    sizes = [(3, 4), (8, 8), (5, 60), (50, 50), (51, 50), (120, 40)]
    tables = [(1, 4, 3, 4), (0, 10, 10, 10), (9, 200, 40, 110), (70, 90, 5, 50), (5, 50, 5, 50), (10_000, 10**6, 10_600, 10**6)]
    answers = {
        "source": f"SciPy {scipy.__version__}: stats.mannwhitneyu, stats.fisher_exact and stats.t",
        "rank": [rank_case(rng, m, n, shift) for m, n in sizes for shift in (0, 500, 2000)],
        "fisher": [fisher_case(*table) for table in tables],
        "student": [[t, freedom, 2 * float(stats.t.sf(t, freedom))] for freedom in (8, 34, 186) for t in (0.5, 2, 4, 6)],
    }
    Path(__file__).with_name("answers.json").write_text(json.dumps(answers).replace("], [[", "],\n[[") + "\n")


if __name__ == "__main__":
    main()
